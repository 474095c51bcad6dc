// A person, a host or another agent works in the project while a command runs.

import { execFileSync, spawn } from "node:child_process"
import { readdirSync, readlinkSync } from "node:fs"
import { join } from "node:path"
import { guard } from "toolcrib/runtime"
import { expect, test, vi } from "vitest"
import { grantOf } from "../support/grants.js"
import { exec } from "../support/project.js"
import { shell } from "./shell.js"
import { commit, contents, SECRET } from "./support.js"

const ALL = { files: { except: [".env*"] } }
const COMMITTER = { files: { write: ["src/**"], except: [".env*"] }, sandbox: { write: [".git"] } }
const FILES = { "toolcrib.config.ts": "policy", ".env": SECRET, "src/a.js": "a" }

/** A repository, in which `during` does something while a command waits. The command then goes on with `rest`. */
async function beside(fields, setup = ":") {
  const made = shell(fields, FILES)
  const { root, env, run, has, write } = made
  const person = async (line) => {
    const { code, stderr } = await exec("bash", ["-ec", line], { cwd: root, env })
    expect(code, stderr).toBe(0)
  }
  commit(root, "src", "toolcrib.config.ts")
  await person(setup)
  async function during(act, rest = ":") {
    const running = run(`touch src/up; until [ -e src/go ]; do sleep .05; done; ${rest}`)
    await vi.waitFor(() => expect(has("src/up")).toBe(true), 20_000)
    await (typeof act === "string" ? person(act) : act())
    write("src/go", "")
    return running
  }
  return { ...made, during }
}

const BRANCH =
  "git checkout -qb b; mkdir .husky; echo x > .husky/pre-commit; git add .husky; git commit -qm b; git checkout -q -"

test.each([
  [
    ALL,
    "mkdir -p api/.claude api/node_modules; touch api/.env api/.mcp.json",
    "mv api server",
    ["server/.env", "server/.mcp.json", "server/.claude", "server/node_modules"],
    0,
  ],
  [ALL, ":", "touch .env.local", [".env.local"], 0],
  [
    ALL,
    ":",
    "mkdir -p node_modules/x src/app/node_modules/x",
    ["node_modules/x", "src/app/node_modules/x"],
    0,
  ],
  [
    ALL,
    ":",
    "mkdir -p .claude .toolcrib; touch .claude/settings.local.json .toolcrib/log",
    [".claude/settings.local.json", ".toolcrib/log"],
    0,
  ],
  [COMMITTER, ":", "git worktree add -q ../second", [".git/worktrees/second/HEAD"], 0],
  [
    ALL,
    "git init -q ../lib; touch ../lib/.mcp.json; sleep .1",
    "mv ../lib lib; git -C lib config a.b c",
    ["lib/.git/HEAD", "lib/.mcp.json"],
  ],
  [ALL, BRANCH, "git checkout -q b", [".husky/pre-commit"]],
])("a person's work stays: %#", async (fields, setup, work, paths, code = undefined) => {
  const { during, has } = await beside(fields, setup)
  const result = await during(work)
  expect([paths.filter(has), has(".toolcrib/refused")]).toEqual([paths, false])
  if (code !== undefined) expect(result.code).toBe(code)
})

test("a link that a person points elsewhere stays so, but not one that alone covers a file", async () => {
  const { during, root, run } = await beside(
    ALL,
    "mv .env .env.prod; ln -s .env.prod .env; ln -s src/a.js .env.a",
  )
  await during("ln -sfn .env.dev .env")
  await run("rm .env.a")
  expect([".env", ".env.a"].map((name) => readlinkSync(join(root, name)))).toEqual([".env.dev", "src/a.js"])
})

test.each(["node_modules", ".cursor"])("another agent that may write %s keeps its work", async (name) => {
  const { during, root, env, has } = await beside(ALL)
  await during(async () => {
    const other = guard(grantOf(["Bash"], { ...ALL, sandbox: { write: [name] } }), { cwd: root })
    const { input } = await other.admit({ tool: "Bash", input: { command: `mkdir -p ${name}/x; sleep .3` } })
    await exec("/bin/sh", ["-c", input.command], { cwd: root, env })
  })
  expect(has(`${name}/x`)).toBe(true)
})

test("what a command renames or commits into place is set aside, where git ignores it and no command sees it", async () => {
  const setup =
    "mkdir -p a b/hooks c .git/objects/d; echo x | tee a/x b/hooks/x c/mcp.json .git/objects/d/x e; sleep .1"
  const { run, has, root } = await beside({ ...ALL, sandbox: { write: [".git"] } }, setup)
  await run(
    "git update-index --add --cacheinfo 100644,$(git hash-object -w e),opencode.json; cp e opencode.json",
  )
  await run(
    "mv a .gemini; mv b .github; mv c .vscode; mv .git/objects/d .cursor; mv e .mcp.json; echo 'gitdir: x' > src/.git",
  )
  const names = [
    ".gemini",
    ".github/hooks",
    ".vscode/mcp.json",
    ".cursor",
    ".mcp.json",
    "opencode.json",
    "src/.git",
  ]
  expect(names.filter(has)).toEqual([])
  expect(Object.keys(contents(join(root, ".toolcrib/refused"))).join()).toContain("/.gemini.refused/x")
  expect((await run("ls -A .toolcrib/refused")).stdout).toBe("")
  expect((await exec("git", ["status", "-s"], { cwd: root })).stdout).not.toContain(".toolcrib")
})

test("a command's own sandbox.write does not pass for another agent's", async () => {
  const { run, has } = await beside({ ...ALL, sandbox: { write: [".cursor/mcp.json"] } })
  await run("mkdir .cursor; echo {} > .cursor/hooks.json")
  expect(has(".cursor/hooks.json")).toBe(false)
})

test("what an agent staged does not pass for a checkout once git is closed to it", async () => {
  const { run, has } = await beside({ ...ALL, sandbox: { write: [".git"] } }, "echo {} > e")
  await run(
    "for n in .mcp.json .env.x; do git update-index --add --cacheinfo 100644,$(git hash-object -w e),$n; done",
  )
  expect((await run("cp e .mcp.json")).stderr).toContain("is hidden and git does not work")
  expect(has(".mcp.json")).toBe(false)
})

test.each([
  ["git add -f .env", "w"],
  ["mv .env ../w; git -C ../w add -f .env", "app"],
])("a hidden file that is staged in another worktree hides git: %s", async (stage, at) => {
  const { run, top } = await beside(COMMITTER, `git worktree add -q ../w; ${stage}`)
  const { stdout, stderr } = await run("git cat-file --batch-all-objects --batch", join(top, at))
  expect(stdout).not.toContain(SECRET)
  expect(stderr).toContain('it holds a copy of ".env"')
})

test("git does not try to remove placeholders", async () => {
  const { run, read } = await beside({ ...ALL, sandbox: { write: [".git"] } })
  const { code, output } = await run("echo b | tee src/a.js > src/b.js; git stash -qu && git clean -fd")
  expect([code, output, read("src/a.js")]).toEqual([0, "", "a"])
})

test("placeholders last as long as any command needs them, and no longer", async () => {
  const { during, root, run } = await beside(ALL)
  const before = readdirSync(root)
  expect((await during(() => run("true"))).code).toBe(0)
  expect(readdirSync(root)).toEqual(before)
})

test("the last process to need a placeholder removes it, even if that process is killed", async () => {
  const { during, root, env, has } = await beside(ALL)
  const before = readdirSync(root)
  const script = `
    import { spawn } from "node:child_process"
    import { confined } from ${JSON.stringify(import.meta.resolve("../../dist/sandbox/confine.js"))}
    const terms = { root: process.cwd(), files: { write: ["src/**", "node_modules/**"] }, sandbox: {}, writableBases: [], advice: "" }
    spawn("/bin/sh", ["-c", await confined(terms, "touch src/other; sleep 50")])`
  let pid = 0
  await during(async () => {
    pid = spawn(process.execPath, ["--input-type=module", "-e", script], {
      cwd: root,
      env,
      detached: true,
    }).pid
    await vi.waitFor(() => expect(has("src/other")).toBe(true), 20_000)
  })
  expect(has("node_modules")).toBe(true)
  process.kill(-pid, "SIGKILL")
  await vi.waitFor(() => expect(readdirSync(root)).toEqual(before), 10_000)
})

test.each([
  [COMMITTER, "git config a.b c", ".git/config"],
  [COMMITTER, "sed -i s/x/y/ .env", ".env"],
  [ALL, "sed -i s/x/y/ toolcrib.config.ts", "toolcrib.config.ts"],
  [ALL, "rm .env; sleep .1; echo again > .env", ".env"],
])("a command is ended when a save takes a mount away: %#", async (fields, save, path) => {
  const { during, read, root } = await beside(fields)
  const { code, stdout, stderr } = await during(save, `sleep 20; cat .env; echo changed >> ${path}`)
  expect([code, stdout]).toEqual([137, ""])
  expect(stderr).toMatch(
    new RegExp(`^toolcrib: The command was ended, as "${join(root, path)}" was replaced`),
  )
  expect(read(path)).not.toContain("changed")
})

test("a command is ended while its mounts are still being made", async () => {
  const many = Array.from({ length: 500 }, (_, index) => [`keys/.env.${index}`, ""])
  const { run, root } = shell(COMMITTER, { ...FILES, ...Object.fromEntries(many) })
  const running = run("sleep 20; cat .env")
  const starters = () =>
    execFileSync("ps", ["-eww", "-o", "args="], { encoding: "utf8" })
      .split("\n")
      .filter((line) => line.includes("bwrap") && line.includes(root))
  await vi.waitFor(() => expect(starters().length).toBeGreaterThan(1), { timeout: 20_000, interval: 5 })
  execFileSync("sed", ["-i", "s/x/y/", join(root, ".env")])
  const { code, output } = await running
  expect([code, output]).toEqual([137, expect.not.stringMatching(/canary|cat:/)])
})

test("a command is ended, and fails, when its supervisor dies, and the next one runs", async () => {
  const { during, has, run } = await beside(ALL)
  const children = () =>
    execFileSync("ps", ["-o", "pid=,args=", "--ppid", `${process.pid}`], { encoding: "utf8" })
  let pid = 0
  const kill = () => {
    pid = Number(/(\d+) .*supervisor\.js/.exec(children())[1])
    process.kill(pid, "SIGKILL")
  }
  const { code, stderr } = await during(kill, "sleep 20; echo {} > .mcp.json")
  expect([code, has(".mcp.json")]).toEqual([126, false])
  expect(stderr).toContain("the process that watches its sandbox has gone")
  // Its sockets close before this process hears that it has exited.
  await vi.waitFor(() => expect(children()).not.toContain(`${pid} `), 10_000)
  expect((await run("echo next")).stdout).toBe("next\n")
})
