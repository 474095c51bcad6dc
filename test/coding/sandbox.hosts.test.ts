import { spawn } from "node:child_process"
import { readdirSync } from "node:fs"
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
  return { user, host, run, notes, left: () => readdirSync(TMPDIR) }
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

test("a command runs again after its supervisor was killed", async () => {
  const { user, run, notes } = await hosted()
  await run("a", "true")
  process.kill(JSON.parse(user.read(notes()[0])).pid, "SIGKILL")
  await expect
    .poll(async () => (await run("a", "cat README.md .env")).stdout, { timeout: 10_000 })
    .toBe("readme")
})
