import { spawnSync } from "node:child_process"
import { chmodSync, existsSync, rmSync } from "node:fs"
import { join } from "node:path"
import { expect, test } from "vitest"
import { cleanEnv, project } from "../support/project.js"
import { config, generated, patch, TEAM } from "./policy.js"

/** Runs the generated command as Copilot does. */
function hook(user, toolName, toolArgs, more = {}) {
  const [{ bash }] = JSON.parse(user.read(".github/hooks/00-toolcrib.json")).hooks.preToolUse
  const input = JSON.stringify({ sessionId: "s", cwd: user.root, toolName, toolArgs, ...more })
  const { status, stdout } = spawnSync("bash", ["-c", bash], {
    cwd: user.root,
    env: cleanEnv(user.root),
    input,
    encoding: "utf8",
  })
  return { status, ...JSON.parse(stdout || "{}") }
}

test("each built-in is judged by what it does", async () => {
  const user = await generated(
    config(`{ lead: {
      role: tools.role(["Read", "Grep", "Glob", "Edit", "Write", "WebFetch"]),
      files: { write: ["src/**"], except: [".env*"] },
      limits: { WebFetch: { url: domains(["example.com"]) } },
    } }`),
  )
  const cases = [
    [0, "view", { path: "src/a.ts", view_range: [1, 2] }],
    [0, "view", { path: "src" }],
    [2, "view", { path: "." }],
    [2, "view", { path: "../.env" }, { cwd: join(user.root, "src") }],
    [2, "view", { path: "src/a.ts", follow: true }],
    [0, "rg", { pattern: "KEY", paths: ["src", "docs"] }],
    [2, "rg", { pattern: "KEY", paths: ["src", ".env"] }],
    [2, "grep", { pattern: "KEY", paths: "src .env" }],
    [2, "grep", { pattern: "KEY", paths: [], glob: ".*" }],
    [2, "grep", { pattern: "KEY", paths: [".", "src"] }],
    [2, "glob", { pattern: "../*", paths: "src" }],
    [0, "apply_patch", patch("*** Add File: src/b.ts", "+b")],
    [2, "apply_patch", patch("*** Update File: src/a.ts", "*** Move to: a.ts")],
    [2, "apply_patch", "no patch"],
    [0, "web_fetch", { url: "https://example.com/a" }],
    [2, "web_fetch", { url: "https://example.org/a" }],
    [2, "read_bash", { shellId: "0", delay: 1 }],
    [2, "sql", { query: "select 1" }],
    [2, "constructor", {}],
  ]
  expect(cases.map(([, ...call]) => [hook(user, ...call).status, ...call])).toEqual(cases)
})

test("a call that needs approval is asked about, and none is approved", async () => {
  const user = await generated(
    config(
      `{ lead: { role: tools.role(["Read", "Write"]), files: { write: ["src/**"] }, confirm: tools.role(["Write"]) } }`,
    ),
  )
  expect(hook(user, "create", { path: "src/b.ts", file_text: "" })).toMatchObject({
    status: 0,
    permissionDecision: "ask",
  })
  expect(hook(user, "view", { path: "src/a.ts" })).toEqual({ status: 0, toolcrib: "pass", complete: true })
})

test("a sandboxed command does not run outside if a later hook puts a word before it", async () => {
  const user = await generated(
    config('{ lead: { role: tools.role(["Bash"]), files: { write: ["src/**"] } } }'),
  )
  const { command } = hook(user, "bash", { command: "touch outside" }).modifiedArgs
  const { status } = spawnSync("bash", ["-c", `nice ${command}`], {
    cwd: user.root,
    env: cleanEnv(user.root),
  })
  expect([status, existsSync(join(user.root, "outside"))]).toEqual([126, false])
})

test("generate says that other tools are visible and refused", async () => {
  const { stdout } = await project({ "toolcrib.config.ts": config() }).toolcrib(["generate"])
  expect(stdout).toContain("In copilot, ungranted tools are visible and refused")
})

test("GitHub's own server is off unless main may search the web freely", async () => {
  const generate = async (fields) => {
    const sources = 'mcpServer("github-mcp-server", { get_me: {} }, { local: false })'
    const user = project({ "toolcrib.config.ts": config(`{ lead: { ${fields} } }`, "", sources) })
    const { stderr } = await user.toolcrib(["generate"])
    const file = ".github/copilot/settings.json"
    return stderr || (existsSync(join(user.root, file)) && JSON.parse(user.read(file)).disabledMcpServers)
  }
  const searching = 'role: tools.role(["WebSearch"])'
  expect(await generate(searching)).toBe(false)
  expect(await generate('role: tools.role(["Read"])')).toEqual(["github-mcp-server"])
  expect(await generate(`${searching}, confirm: tools.role(["WebSearch"])`)).toEqual(["github-mcp-server"])
  expect(await generate('role: tools.role(["github-mcp-server.get_me"])')).toContain("under another name")
})

test("run brings GitHub's server back, unless the person has turned it off", async () => {
  const agents = '{ lead: { role: tools.role(["Read"]) }, finder: { role: tools.role(["WebSearch"]) } }'
  const user = await generated(config(agents), { "bin/copilot": '#!/bin/sh\necho "$@" > given' })
  chmodSync(join(user.root, "bin/copilot"), 0o755)
  const enables = async (...args) => {
    const env = { PATH: join(user.root, "bin"), COPILOT_HOME: join(user.root, "own") }
    await user.toolcrib(["run", "copilot", "finder", "--", ...args], { env })
    expect(user.read("given")).toContain("mcp:web_search")
    return user.read("given").includes("--enable-mcp-server github-mcp-server")
  }
  expect([await enables(), await enables("--disable-mcp-server=github-mcp-server")]).toEqual([true, false])
  user.write({ "own/settings.json": '{ "disabledMcpServers": ["github-mcp-server"] }' })
  expect(await enables()).toBe(false)
})

test("web search reaches no agent by way of another", async () => {
  const agents = `{
    lead: { role: tools.role(["WebSearch"]), subagents: ["helper", "boss"] },
    helper: { role: tools.role(["Agent"]) },
    boss: { role: tools.role([]), subagents: ["finder"] },
    finder: { role: tools.role(["WebSearch"]) },
  }`
  const user = await generated(config(agents), { "bin/copilot": '#!/bin/sh\necho "$@" > given' })
  const start = (agentType, agent_type) =>
    hook(user, "task", { agent_type }, { agentId: agentType, parentAgentId: "s", agentType })
  expect(start("helper", "general-purpose").permissionDecisionReason).toContain("could search the web")
  expect(start("boss", "finder").status).toBe(0)

  chmodSync(join(user.root, "bin/copilot"), 0o755)
  await user.toolcrib(["run", "copilot", "boss"], { env: { PATH: join(user.root, "bin") } })
  expect(user.read("given").match(/\S*web_search/g)).toEqual(["--excluded-tools=web_search"])
})

test("generate fails if two agents would share a file", async () => {
  const agents = `{ lead: { role: tools.role([]), subagents: ["two"] }, two: { role: tools.role([]) },
    one: { role: tools.role([]), agentFile: ".claude/agents/two.md" } }`
  const file = "---\nname: one\ndescription: One\n---\nOne.\n"
  const user = project({ "toolcrib.config.ts": config(agents), ".claude/agents/two.md": file })
  expect((await user.toolcrib(["generate"])).stderr).toContain('"two.agent.md"')
})

test("without main, only the policy's agents are held, and the person needs no toolcrib", async () => {
  const user = await generated(config(TEAM, "main: undefined"))
  const child = (agentType) => ({ agentId: agentType, parentAgentId: "s", agentType })
  expect(hook(user, "view", { path: ".env" }, child("explore")).status).toBe(0)
  expect(hook(user, "view", { path: ".env" }, child("writer")).status).toBe(2)
  rmSync(join(user.root, "node_modules/toolcrib"))
  expect(hook(user, "view", { path: ".env" })).toEqual({ status: 0 })
  expect(hook(user, "edit", { path: "docs/a" }, child("writer")).permissionDecisionReason).toContain(
    "npm install",
  )
})

test("observing logs a call, and hides and refuses nothing", async () => {
  const user = await generated(config(TEAM, 'mode: "observe"'))
  expect(hook(user, "view", { path: ".env" })).toEqual({ status: 0 })
  expect(JSON.parse(user.read(".toolcrib/decisions.jsonl"))).toMatchObject({
    verdict: "deny",
    enforced: false,
  })
  expect(user.read(".github/agents/writer.agent.md")).not.toContain("tools:")
  user.write({ ".toolcrib/policy.json": "" })
  expect(hook(user, "view", { path: ".env" })).toEqual({ status: 0 })
})

test.each([
  [".github/copilot/settings.json", '{ "disableAllHooks": true }'],
  [".github/copilot/settings.local.json", '{ "disabledHooks": ["a"] }'],
  [".claude/settings.local.json", '\uFEFF{ /* off */ "disableAllHooks": true }'],
  [".github/hooks/00-toolcrib.json", '{ "version": 1, "hooks": {} }'],
])("check and run fail when %s lifts the hook", async (file, text) => {
  const user = await generated()
  user.write({ [file]: text })
  for (const args of [["check"], ["run", "copilot"]])
    expect(await user.toolcrib(args)).toMatchObject({ code: 1, stderr: expect.stringContaining(file) })
})

test("run refuses arguments that would lift the enforcement", async () => {
  const user = await generated()
  for (const flag of [
    "--available-tools=bash",
    "--excluded-tools",
    "--agent",
    "--plugin-dir",
    "-C",
    "-sC..",
    "--worktree",
    "--acp",
    "app",
  ]) {
    const { code, stderr } = await user.toolcrib(["run", "copilot", "--", flag])
    expect([flag, code > 0, stderr]).toEqual([flag, true, expect.stringContaining("Leave it out")])
  }
})

test.each([
  [
    "a.b.c",
    'mcpServer("a.b", { c: {} }, { local: false }), mcpServer("a", { "b-c": {} }, { local: false })',
    'both "a.b.c" and "a.b-c"',
  ],
  [
    `a.${"x".repeat(62)}1`,
    `mcpServer("a", { ${"x".repeat(62)}1: {}, ${"x".repeat(62)}2: {} }, { local: false })`,
    "it calls both",
  ],
  ["é.c", 'mcpServer("é", { c: {} }, { local: false })', "ASCII"],
])("generate fails if Copilot has no sure name for %s", async (id, sources, why) => {
  const user = project({
    "toolcrib.config.ts": config(`{ lead: { role: tools.role(["${id}"]) } }`, "", sources),
  })
  const { code, stderr } = await user.toolcrib(["generate"])
  expect(stderr).toContain('copilot cannot hold agent "lead" to its grant with "role"')
  expect([code, stderr]).toEqual([1, expect.stringContaining(why)])
})

test("generate fails for a config below the top of the repository", async () => {
  const user = project({ "app/toolcrib.config.ts": config(), ".git/HEAD": "ref: refs/heads/main" })
  expect(await user.toolcrib(["generate"], { cwd: "app" })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("top of the git repository"),
  })
})
