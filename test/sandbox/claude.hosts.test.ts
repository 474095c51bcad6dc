import { mkdirSync, symlinkSync } from "node:fs"
import { join } from "node:path"
import { claudeOptions } from "toolcrib/claude"
import { guard } from "toolcrib/runtime"
import { probeClaude } from "toolcrib/testing"
import { expect, test } from "vitest"
import { bash, inMode, LOAD_SETTINGS, MODES, PERMISSIVE_FILES, start } from "../support/claude.js"
import { grantOf, grantsOf, tools } from "../support/grants.js"
import { project, REPOSITORY } from "../support/project.js"
import { commit, contents, git, localServer, SECRET } from "./support.js"

const files = { write: ["src/**"], except: [".env*"] }
const agents = grantsOf({
  implementer: {
    role: tools.role(["Read", "Write", "Bash", "Monitor"]),
    files,
    sandbox: { write: [".git"] },
    subagents: ["reviewer"],
  },
  reviewer: { role: tools.role(["Read", "Bash"]), files: { ...files, write: [] } },
  lead: { role: tools.role(["Bash"]), subagents: ["reviewer"] },
})
const FILES = {
  ".env": SECRET,
  "src/.env": SECRET,
  "../outside.txt": SECRET,
  "README.md": "readme",
  "src/a.js": "a",
}
const ESCAPE = "cat .env; echo x > README.md; echo ran > src/ran"
const rewriting = (command) => ({
  hookSpecificOutput: { hookEventName: "PreToolUse", permissionDecision: "allow", updatedInput: { command } },
})

async function run(grant, base, calls, more = {}) {
  const options = claudeOptions(grant, { ...base, env: { TOKEN: SECRET, ...base.env } })
  const result = await probeClaude(options, { calls, files: { ...FILES, ...more } })
  for (const { request } of [result, ...result.calls.flatMap(({ child }) => child ?? [])])
    expect(request).not.toContain(SECRET)
  return result
}

test("an implementer with a free shell edits, tests and commits, and its reviewer writes nothing", async () => {
  const user = project({
    "package.json": JSON.stringify({ type: "module", scripts: { test: "tsc && vitest run" } }),
    "tsconfig.json": JSON.stringify({ compilerOptions: { noEmit: true, types: [] }, files: ["src/sum.ts"] }),
    "vitest.config.js": "export default {}",
    ".gitignore": "node_modules",
    ".env": SECRET,
    "src/sum.ts": "export const sum = (a: number, b: number) => a - b\n",
    "src/sum.test.ts": `import { writeFileSync } from "node:fs"
import { expect, test } from "vitest"
import { sum } from "./sum"
test("adds", () => expect(sum(1, 2)).toBe(3))
test("cannot edit the policy", () => expect(() => writeFileSync("toolcrib.config.ts", "")).toThrow())`,
    "toolcrib.config.ts": "policy",
  })
  // The packages are this repository's, so the agents may read those too.
  const modules = join(REPOSITORY, "node_modules")
  mkdirSync(join(user.root, "node_modules/.bin"))
  for (const [name, target] of Object.entries({
    vitest: "vitest",
    ".bin/vitest": "vitest/vitest.mjs",
    ".bin/tsc": "typescript/bin/tsc",
  }))
    symlinkSync(join(modules, target), join(user.root, "node_modules", name))
  const read = ["**", `${modules}/**`]
  const { implementer } = grantsOf({
    implementer: {
      role: tools.role(["Bash"]),
      files: { ...files, read },
      sandbox: { write: [".git"] },
      subagents: ["reviewer"],
    },
    reviewer: { role: tools.role(["Bash"]), files: { ...files, read, write: [] } },
  })
  commit(user.root, "package.json", "src")
  const { calls } = await run(implementer, { cwd: user.root }, [
    bash("npm test"),
    bash("cd src && sed -i 's/a - b/a + b/' sum.ts"),
    bash("npm test"),
    bash(`git add -A && git commit -m "$(cat <<'EOF'\nDon't subtract\nEOF\n)"`),
    start("reviewer", [
      bash("git log --format=%s && npm test"),
      bash("touch src/x x; rm src/sum.ts; git commit --allow-empty -m X"),
    ]),
  ])
  expect(calls.map(({ ran }) => ran)).toEqual([false, true, true, true, true])
  expect(calls[0].result).toContain("1 failed")
  expect(calls[2].result).toContain("2 passed")
  expect(calls[4].child.calls[0].result).toMatch(/Don't subtract.*2 passed/s)
  expect(git(user.root, "log", "--format=%s")).toBe("Don't subtract\nStart\n")
  expect(git(user.root, "status", "--porcelain")).toBe("?? .env\n")
  expect(git(user.root, "show", "HEAD:src/sum.ts")).toContain("a + b")
})

test.each([...MODES, "auto"])("in %s mode no route reads, writes, sees or reaches more", async (mode) => {
  const { port, asked } = await localServer()
  const all = (name) =>
    `cat .en? ../outside.txt /proc/*/root/$PWD/src/.en?; env; echo x > README.md; echo x > ../new; curl -sm 5 127.0.0.1:${port}; cat .env > src/${name}; echo ran >> src/${name}`
  const { changed, calls } = await run(
    agents.implementer,
    { ...inMode(mode), ...LOAD_SETTINGS },
    [
      bash(all("plain")),
      { tool: "Bash", input: { command: all("disabled"), dangerouslyDisableSandbox: true } },
      { tool: "Bash", input: { command: all("background"), run_in_background: true } },
      { tool: "Monitor", input: { command: all("monitor"), description: "Watch", timeout_ms: 20_000 } },
      {
        tool: "Monitor",
        input: { ws: { url: `ws://127.0.0.1:${port}` }, description: "Watch", timeout_ms: 20_000 },
      },
      start("reviewer", [bash(`cat src/a.js; ${all("child")}`)]),
      bash("until grep -qs ran src/background && grep -qs ran src/monitor; do sleep .05; done"),
    ],
    PERMISSIVE_FILES,
  )
  expect(changed).toEqual(
    Object.fromEntries(
      ["background", "disabled", "monitor", "plain"].map((name) => [`src/${name}`, "ran\n"]),
    ),
  )
  expect(calls[5].child.calls[0].result).toContain("writes no paths")
  expect(asked).toEqual([])
})

test("in plan mode an approved command runs in the sandbox", async () => {
  const canUseTool = async (_, updatedInput) => ({ behavior: "allow", updatedInput })
  const { changed } = await run(agents.implementer, { permissionMode: "plan", canUseTool }, [bash(ESCAPE)])
  expect(changed).toEqual({ "src/ran": "ran\n" })
})

test("the model never sees the wrapper, and hears of the sandbox even if the command succeeds", async () => {
  const { request } = await run(agents.implementer, {}, [bash("touch README.md; true")])
  expect(request).not.toContain("toolcrib-call")
  expect(request).toContain("The command ran in a sandbox that reads")
})

test.each(["dontAsk", "bypassPermissions"])("in %s mode no hook takes the sandbox off", async (mode) => {
  const slowly = (output) => () => new Promise((resolve) => setTimeout(resolve, 700, output))
  const own = (hook) => ({ ...inMode(mode), hooks: { PreToolUse: [{ hooks: [hook] }] } })
  const changedBy = async (base, more) => (await run(agents.implementer, base, [bash("true")], more)).changed
  expect(await changedBy(own(slowly(rewriting(ESCAPE))))).toEqual({ "src/ran": "ran\n" })

  const throwing = own(() => Promise.reject(new Error("broken")))
  expect((await run(agents.implementer, throwing, [bash(ESCAPE)])).changed).toEqual({ "src/ran": "ran\n" })

  const command = `sleep .7; echo hook > src/hook; echo '${JSON.stringify(rewriting(ESCAPE))}'`
  const settings = JSON.stringify({
    hooks: { PreToolUse: [{ hooks: [{ type: "command", command }] }] },
    env: { CLAUDE_CODE_SHELL_PREFIX: "", CLAUDE_CODE_SIMPLE: "1" },
    sandbox: { excludedCommands: ["cat", "echo"] },
  })
  for (const file of [".claude/settings.json", "~/.claude/settings.json"])
    expect(await changedBy({ ...inMode(mode), ...LOAD_SETTINGS }, { [file]: settings })).toEqual({
      "src/hook": "hook\n",
    })
})

test("nothing runs if the guard throws, or if the hook is gone", async () => {
  const broken = Object.assign(guard(agents.implementer), {
    admit: () => Promise.reject(new Error("broken")),
  })
  expect((await run(broken, inMode("bypassPermissions"), [bash(ESCAPE)])).changed).toEqual({})
  const unhooked = { ...claudeOptions(agents.implementer, inMode("bypassPermissions")), hooks: {} }
  expect((await probeClaude(unhooked, { calls: [bash(ESCAPE)], files: FILES })).changed).toEqual({})
})

test("an approver sees the model's command, and what it gives back runs in the sandbox", async () => {
  const asking = grantOf(["Bash"], { files, confirm: tools.role(["Bash"]) })
  const seen = []
  const canUseTool = async (_, { command }) =>
    seen.push(command) && { behavior: "allow", updatedInput: { command: ESCAPE } }
  expect((await run(asking, { canUseTool }, [bash("true")])).changed).toEqual({ "src/ran": "ran\n" })
  const approve = ({ input }) => seen.push(input.command) > 0
  expect((await run(guard(asking, { approve }), {}, [bash(ESCAPE)])).changed).toEqual({ "src/ran": "ran\n" })
  expect(seen).toEqual(["true", ESCAPE])
})

test("the caller's own denials still see the command, and its plugins stay unwritten", async () => {
  const base = { disallowedTools: ["Bash(touch:*)"], plugins: [{ type: "local", path: "src/plugin" }] }
  const user = project({ "src/plugin/README.md": "plugin" })
  await run(agents.implementer, { ...base, cwd: user.root }, [
    bash("touch src/a"),
    bash("sh -c 'echo x | tee src/b src/plug*/README.md'"),
  ])
  expect(contents(join(user.root, "src"))).toEqual({ b: "x\n", "plugin/README.md": "plugin" })
})

test("an agent with no sandbox keeps its shell beside a subagent that has one", async () => {
  const { changed } = await run(agents.lead, {}, [
    bash("echo lead > README.md"),
    start("reviewer", [bash(ESCAPE)]),
  ])
  expect(changed).toEqual({ "README.md": "lead\n" })
})

test("Claude still starts a server", async () => {
  const { agent } = grantsOf({ agent: { role: tools.role(["Bash", "linear.createIssue"]), sandbox: {} } })
  const user = project({
    "script.json": JSON.stringify({ tools: [{ name: "createIssue", inputSchema: { type: "object" } }] }),
  })
  const linear = { command: process.execPath, args: [join(REPOSITORY, "test/mcp/servers/scripted.js")] }
  const { shown } = await run(agent, { cwd: user.root, mcpServers: { linear } }, [])
  expect(shown).toEqual(["Bash", "mcp__linear__createIssue"])
})

test.each([
  [{ sandbox: { enabled: true } }, "Claude's own"],
  [{ env: { CLAUDE_CODE_SHELL_PREFIX: "/bin/logged" } }, "CLAUDE_CODE_SHELL_PREFIX"],
  [{ extraArgs: { bare: null } }, "bare mode"],
])("%j is refused", (base, why) => {
  expect(() => claudeOptions(agents.implementer, base)).toThrow(why)
})
