import { spawn } from "node:child_process"
import { readdirSync, readlinkSync, rmSync, symlinkSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { expect, onTestFinished, test } from "vitest"
import { LEDGERS_FOLDER } from "../../src/sinks/project-log.js"
import { cleanEnv, exec, project, temporaryFolder } from "../support/project.js"

const CONFIG = `
import { claudeCode, definePolicy, registry } from "toolcrib"
const tools = registry([claudeCode])
export default definePolicy({
  registry: tools,
  hosts: ["opencode"],
  agents: {
    a: { role: tools.role(["Bash"]), files: { write: [], except: [".env"] } },
    b: { role: tools.role(["Bash"]), files: { write: [] } },
    linked: { role: tools.role(["Bash"]), files: { write: [], except: ["current/key"] } },
    wide: { role: tools.role(["Bash"]), files: { read: ["**", "${tmpdir()}/**"], write: [] } },
  },
})`

/** A project, and a process that stands for a host. */
async function hosted() {
  const user = project({ "toolcrib.config.ts": CONFIG, "README.md": "readme", ".env": "secret" })
  await user.toolcrib(["generate"])
  const [TMPDIR, host] = [temporaryFolder(), spawn("sleep", ["600"])]
  onTestFinished(() => void host.kill())
  const run = (agent, command, pid = host.pid) =>
    exec(process.execPath, [".toolcrib/hook.cjs", "sandbox", `${pid}`, agent, command], {
      cwd: user.root,
      env: cleanEnv(user.root, { TMPDIR }),
    })
  const notes = () => readdirSync(join(user.root, LEDGERS_FOLDER)).map((name) => join(LEDGERS_FOLDER, name))
  return { user, host, run, notes, TMPDIR, left: () => readdirSync(TMPDIR) }
}

test("the hook's script runs a command in its agent's sandbox, and leaves nothing once the host has ended", async () => {
  const { host, run, notes, left } = await hosted()
  expect(await run("a", "cat README.md .env || exit 3")).toEqual({
    code: 3,
    stdout: "readme",
    stderr: expect.stringContaining("ran in a sandbox"),
  })
  expect(await run("c", "echo ran")).toMatchObject({ code: 126, stdout: "" })
  host.kill()
  await expect.poll(() => [...left(), ...notes()], { timeout: 10_000 }).toEqual([])
})

test("an agent's commands share a temporary folder within one host, and each sees the files of its own time", async () => {
  const { user, run } = await hosted()
  const read = async (agent, pid) => (await run(agent, "cat $TMPDIR/kept src/.env", pid)).stdout
  await run("a", "printf kept > $TMPDIR/kept")
  user.write({ "src/.env": "new" })
  expect([await read("a"), await read("b"), await read("a", 2 ** 22 + 1)]).toEqual(["kept", "new", ""])

  user.write({ "toolcrib.config.ts": CONFIG.replace('[".env"]', '["README.md"]') })
  await user.toolcrib(["generate"])
  expect((await run("a", "cat README.md .env")).stdout).toBe("secret")
})

test("commands that start side by side share one supervisor, whose files no other agent sees", async () => {
  const { run, TMPDIR } = await hosted()
  await Promise.all(["1", "2", "3"].map((name) => run("a", `echo canary > $TMPDIR/${name}`)))
  expect((await run("a", "cat $TMPDIR/[123]")).stdout).toBe("canary\n".repeat(3))
  expect((await run("wide", `ls ${TMPDIR}; cat ${TMPDIR}/*/*/*/*/tmp/[123]`)).stdout).toMatch(
    /^toolcrib-\d+\n$/,
  )
})

test("an exception follows a link that has changed, and git a name that was set", async () => {
  const { user, run } = await hosted()
  user.write({ "v1/key": "one", "v2/key": "two" })
  const readVia = async (target) => {
    rmSync(join(user.root, "current"), { force: true })
    symlinkSync(target, join(user.root, "current"))
    return (await run("linked", "cat v1/key v2/key; git config user.name")).stdout
  }
  expect([await readVia("v1"), await readVia("v2")]).toEqual(["two", "one"])
  user.write({ ".gitconfig": "[user]\nname = dummy" })
  expect(await readVia("v2")).toBe("onedummy\n")
})

/** The agent "linked" with these files, where app/current leads to app/v1, and .key through it. */
async function linked(files) {
  const { user, run } = await hosted()
  user.write({
    "toolcrib.config.ts": CONFIG.replace('write: [], except: ["current/key"]', files),
    "app/v1/key": "one",
  })
  await user.toolcrib(["generate"])
  symlinkSync("v1", join(user.root, "app/current"))
  symlinkSync("app/current/key", join(user.root, ".key"))
  return { user, run: (command) => run("linked", command) }
}

test.each(['except: ["app/current/key"]', 'write: ["**", "!app/current/key"]', 'except: [".key"]'])(
  "no command runs while it could remove a link on the way to what is denied: %s",
  async (files) => {
    const { user, run } = await linked(files)
    expect(await run("true")).toMatchObject({ code: 126, stderr: expect.stringContaining("remove the link") })
    rmSync(join(user.root, "app/current"))
    expect(await run("true")).toMatchObject({ code: 0 })
  },
)

test.each([
  ['write: ["**", "!app/v1/"]', 126],
  ['write: ["app/**", "!app/v1/"]', 126],
  ['write: ["app/v1/**"]', 0],
])("nor one on the way to a host's settings: %s", async (files, code) => {
  const { user, run } = await linked(files)
  user.write({ "app/v1/claude/settings.json": "{}" })
  symlinkSync("app/current/claude", join(user.root, ".claude"))
  expect(await run("true")).toMatchObject({ code, stderr: code ? expect.stringContaining(".claude") : "" })
})

test.each([
  'except: ["app/current"]',
  'except: ["app/current/key"], write: ["**", "!app/current"]',
  'except: ["app/current/key"], write: ["app/v1/**"]',
  'except: ["app/*/key", ".key"]',
])("what is denied through a link stays so: %s", async (files) => {
  const { run } = await linked(files)
  for (const command of ["rm app/current", "rm app/current; touch app/current", "mv app moved"]) {
    await run(command)
    expect((await run("echo ran; cat */v1/key")).stdout, command).toBe("ran\n")
  }
})

test.each([
  ["./shared/roles.ts", "shared", "lib"],
  ["#roles", "shared", "lib"],
  ["./roles.ts", "roles.ts", "lib/roles.ts"],
])("the link by which the config imports %s is put back", async (specifier, link, target) => {
  const { user, run } = await hosted()
  user.write({
    "toolcrib.config.ts": `import "${specifier}"\n${CONFIG.replace("files: { write: [] }", "files: {}")}`,
    "package.json": '{ "type": "module", "imports": { "#roles": "./shared/roles.ts" } }',
    "lib/roles.ts": "export {}",
  })
  symlinkSync(target, join(user.root, link))
  await user.toolcrib(["generate"])
  expect(await run("b", "touch lib/other")).toMatchObject({ code: 0, stderr: "" })
  for (const next of [
    "true",
    `touch ${link}`,
    `mkdir ${link}; touch ${link}/roles.ts`,
    `ln -s lib/other ${link}`,
  ]) {
    expect((await run("b", `rm ${link}; ${next}`)).stderr).toContain("put back")
    expect(readlinkSync(join(user.root, link)), next).toBe(target)
  }
})

test.each(["in the project", "outside it"])(
  "a link that one agent puts %s moves no absolute glob, its own or another's",
  async (where) => {
    const { user, run } = await hosted()
    const [secrets, names] = [temporaryFolder(), temporaryFolder()]
    const shared = where === "in the project" ? user.root : temporaryFolder()
    writeFileSync(join(secrets, "key"), "secret")
    symlinkSync(join(shared, "data"), join(names, "alias"))
    const read = JSON.stringify(["**", `${shared}/data/**`, `${names}/alias/**`])
    user.write({
      "toolcrib.config.ts": CONFIG.replace(
        "files: { write: [] }",
        `files: { read: ${read}, write: [] }`,
      ).replace(
        'files: { write: [], except: [".env"] }',
        `files: { read: ${read}, write: [] }, sandbox: { write: ["${shared}"] }`,
      ),
    })
    await user.toolcrib(["generate"])
    const cat = async (agent) =>
      (await run(agent, `cat ${names}/alias/key ${shared}/data/key ${secrets}/key`)).stdout

    expect(await run("a", `mkdir ${shared}/data; printf own > ${shared}/data/key`)).toMatchObject({ code: 0 })
    expect(await cat("b")).toBe("ownown")
    expect(await run("a", `rm -r ${shared}/data; ln -s ${secrets} ${shared}/data`)).toMatchObject({ code: 0 })
    expect([await cat("a"), await cat("b")]).toEqual(["", ""])
  },
)

test("no command runs if others can change the folder of its scripts", async () => {
  const { run, TMPDIR } = await hosted()
  symlinkSync(temporaryFolder(), join(TMPDIR, `toolcrib-${process.getuid()}`))
  expect(await run("a", "true")).toMatchObject({ code: 126, stderr: expect.stringContaining("set TMPDIR") })
})

test.each([
  ["was killed", ({ pid }) => process.kill(pid, "SIGKILL")],
  ["was told to stop", ({ pid }) => process.kill(pid, "SIGTERM")],
  ["lost its files", ({ script }) => rmSync(join(script, "../.."), { recursive: true })],
])("a command runs again after its supervisor %s", async (_, harm) => {
  const { user, run, notes } = await hosted()
  await run("a", "true")
  harm(JSON.parse(user.read(notes()[0])))
  await expect
    .poll(async () => (await run("a", "cat README.md .env")).stdout, { timeout: 10_000 })
    .toBe("readme")
})
