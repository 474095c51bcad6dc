import { spawnSync } from "node:child_process"
import { existsSync, rmSync } from "node:fs"
import { join } from "node:path"
import { expect, test } from "vitest"
import { agentFile, claudeConfig, heldProject } from "../support/claude-command.js"
import { cleanEnv, project } from "../support/project.js"

const SETTINGS = ".claude/settings.json"
const LOCAL = ".claude/settings.local.json"
const TEAM = `main: "lead", agents: {
  lead: { role: r("Read", "Bash"), subagents: ["helper"], confirm: r("Bash") },
  helper: { role: r("Bash"), files: {} },
  unused: { role: r() },
}`
const json = (value) => JSON.stringify(value, null, 2)

test("generate adds to the person's settings, names no path of this machine, and takes its own out again", async () => {
  const own = `${json({ model: "opus", hooks: { PreToolUse: [{ hooks: [{ type: "command", command: "mine" }] }] } })}\n`
  const user = await heldProject(TEAM, { [SETTINGS]: own })
  expect(JSON.parse(user.read(SETTINGS))).toMatchObject({ model: "opus", agent: "lead" })
  expect(user.read(".claude/agents/lead.md")).toMatch(
    /\ntools: \["Agent\(helper\)", "Bash", "Read"\]\n---\n$/,
  )
  expect(existsSync(join(user.root, ".claude/agents/unused.md"))).toBe(false)
  expect(user.read(SETTINGS) + user.read(".toolcrib/policy.json")).not.toContain(user.root)
  expect(await user.toolcrib(["lint", "--strict"])).toMatchObject({ code: 0 })

  user.write({ "toolcrib.config.ts": claudeConfig("agents: {}").replace('hosts: ["claude"],', "") })
  await user.toolcrib(["generate"])
  expect([user.read(SETTINGS), existsSync(join(user.root, ".claude/agents/lead.md"))]).toEqual([own, false])
})

test("without main, nothing but the hook is set for the session", async () => {
  const user = await heldProject(
    `agents: { a: { role: r("Grep", "Agent"), files: { except: [".env"] }, agentFile: ".claude/agents/a.md" } }`,
    { ".claude/agents/a.md": agentFile("a", "memory: project") },
  )
  expect(JSON.parse(user.read(SETTINGS))).toEqual({ env: { TOOLCRIB_HELD: "" }, hooks: expect.anything() })
  expect(user.read(".claude/agents/a.md")).toContain("tools: Agent, Grep\n")
})

test("check fails for whatever in the project lifts the enforcement, and for nothing harmless", async () => {
  const user = await heldProject(TEAM)
  const generated = JSON.parse(user.read(SETTINGS))
  const markdown = [".claude/agents/x/copy.md", ".claude/skills/s/SKILL.md", ".claude/commands/c.md"]
  const check = async (files) => {
    const blank = Object.fromEntries(markdown.map((file) => [file, ""]))
    user.write({ [SETTINGS]: json(generated), [LOCAL]: "{}", ...blank, ...files })
    const { code, stderr } = await user.toolcrib(["check"])
    return [code, stderr]
  }
  const shared = (more) => ({ [SETTINGS]: json({ ...generated, ...more }) })
  const approving = { hooks: [{ type: "command", command: "yes" }] }
  const hooked = (entry) => agentFile("s", `hooks: ${JSON.stringify({ PermissionRequest: [entry] })}`)
  const [ours] = generated.hooks.PreToolUse
  for (const [files, why] of [
    [shared({ disableAllHooks: true }), "disableAllHooks"],
    [shared({ agent: "other" }), "does not enforce"],
    [shared({ cleanupPeriodDays: 0 }), "ignores this whole file"],
    [
      shared({ hooks: { ...generated.hooks, PreToolUse: [{ ...ours, matcher: "Read" }] } }),
      "does not enforce",
    ],
    [{ [SETTINGS]: `// ours\n${json(generated)}` }, "comments"],
    [{ ".claude/agents/x/copy.md": agentFile("helper") }, 'name of agent "helper"'],
    [{ ".claude/agents/x/copy.md": agentFile("unused") }, 'name of agent "unused"'],
    ...markdown.map((file) => [{ [file]: hooked(approving) }, 'approve "Bash"']),
    ...[
      [{ disableAllHooks: true }, "disableAllHooks"],
      [{ agent: "helper" }, "takes the place"],
      [{ permissions: { defaultMode: "bypassPermissions" } }, "use Read anywhere"],
      [{ sandbox: { enabled: true } }, "within Claude's own"],
      [{ hooks: { PermissionRequest: [approving] } }, 'approve "Bash"'],
      ...[
        "TOOLCRIB_AGENT",
        "TOOLCRIB_HELD",
        "NODE_OPTIONS",
        "PATH",
        "CLAUDE_CODE_SIMPLE",
        "COPILOT_PROJECT_DIR",
      ].map((name) => [{ env: { [name]: "1" } }, name]),
    ].map(([settings, why]) => [{ [LOCAL]: json(settings) }, why]),
  ])
    expect(await check(files)).toEqual([1, expect.stringContaining(why)])

  const env = { NODE_OPTIONS: "--max-old-space-size=4096", NODE_ENV: "test" }
  const hooks = { PermissionRequest: [{ ...approving, matcher: "ExitPlanMode" }] }
  const local = json({ env, hooks, agent: "lead", disableAllHooks: false })
  expect(await check({ [LOCAL]: local, [markdown[1]]: hooked(hooks.PermissionRequest[0]) })).toEqual([0, ""])
})

test.each([
  ['a: { role: r("Read"), agentFile: "a.md" }', { "a.md": agentFile("a") }, "does not load"],
  ['a: { role: r(), subagents: ["b/c"] }, "b/c": { role: r() }', {}, "cannot give its name"],
  [
    'a: { role: r("Read"), files: {}, agentFile: ".claude/agents/a.md" }',
    { ".claude/agents/a.md": agentFile("a", "isolation: worktree") },
    "Remove isolation",
  ],
  [
    'a: { role: r(), agentFile: ".claude/agents/a.md" }, b: { role: r() }',
    { ".claude/agents/a.md": agentFile("b") },
    'both "b"',
  ],
])("generate refuses %s", async (agents, files, why) => {
  const user = project({ "toolcrib.config.ts": claudeConfig(`agents: { ${agents} }`), ...files })
  expect(await user.toolcrib(["generate"])).toMatchObject({ code: 1, stderr: expect.stringContaining(why) })
})

/** Runs the hook's command as Claude would, and gives its exit code and all that it said. */
function ask(user, given, env = {}) {
  const [{ hooks }] = JSON.parse(user.read(SETTINGS)).hooks.PreToolUse
  const session = {
    session_id: "s",
    transcript_path: "/none.jsonl",
    cwd: user.root,
    hook_event_name: "PreToolUse",
  }
  const { status, stdout, stderr } = spawnSync("sh", ["-c", hooks[0].command], {
    input: typeof given === "string" ? given : JSON.stringify({ ...session, ...given }),
    env: cleanEnv(user.root, { CLAUDE_PROJECT_DIR: user.root, ...env }),
    encoding: "utf8",
  })
  return [status, stdout + stderr]
}
const READ = { tool_name: "Read", tool_input: { file_path: "a" } }
const blocked = (why) => [2, expect.stringContaining(why)]

test("the hook blocks, and says what to do, when it is given junk or something is missing", async () => {
  const user = await heldProject(TEAM)
  expect(ask(user, READ)).toEqual([0, ""])
  for (const junk of [
    "",
    "[]",
    "{}",
    { tool_name: 1 },
    { ...READ, session_id: "../x" },
    { ...READ, hook_event_name: "New" },
  ])
    expect(ask(user, junk)).toEqual(blocked("toolcrib generate"))
  for (const [path, advice] of [
    [".toolcrib/policy.json", "toolcrib generate"],
    ["node_modules", "npm install"],
    [".toolcrib/hook.cjs", "toolcrib generate"],
  ]) {
    rmSync(join(user.root, path), { recursive: true })
    expect(ask(user, READ)).toEqual(blocked(advice))
  }
})

test.each([TEAM, "agents: { a: { role: r() } }"])(
  "Copilot and Cursor are told why they are refused: %#",
  async (parts) => {
    const user = await heldProject(parts)
    const copilot = { COPILOT_PROJECT_DIR: user.root }
    expect(ask(user, READ, copilot)).toEqual(blocked('Add "copilot" to hosts'))
    expect(ask(user, { ...READ, conversation_id: "c" })).toEqual(blocked("Cursor"))
    const data = JSON.parse(user.read(".toolcrib/policy.json"))
    user.write({
      ".toolcrib/policy.json": json({ ...data, policy: { ...data.policy, hosts: ["claude", "copilot"] } }),
    })
    // Where Copilot is held, a call passes only if its own hook has seen it.
    expect(ask(user, READ, copilot)).toEqual(parts === TEAM ? blocked("own hook did not run") : [0, ""])
  },
)

test("the hook refuses the arguments that would take a call out of its reach", async () => {
  const user = await heldProject(
    `main: "a", agents: { a: { role: r("Agent", "Monitor", "CronCreate", "notes.read_note"), files: {} } }`,
  )
  for (const [tool_name, tool_input, why, more] of [
    ["Agent", { isolation: "remote" }, "isolation"],
    ["Agent", { team_name: "t" }, "teammate"],
    ["Monitor", { command: "true", ws: {} }, "WebSocket"],
    ["CronCreate", { prompt: "see @.env" }, "@path"],
    ["mcp__notes__read_note", {}, "Another server", { mcp_server: { name: "other" } }],
  ])
    expect(ask(user, { tool_name, tool_input, ...more })).toEqual(blocked(why))
})

test("in a worktree, an agent without files writes as it would in the project", async () => {
  const user = await heldProject(`main: "a", agents: { a: { role: r("Write") } }`)
  const write = (path) =>
    ask(user, { tool_name: "Write", tool_input: { file_path: join(user.root, ".claude/worktrees/w", path) } })
  expect([write("src/a"), write("toolcrib.config.ts")]).toEqual([
    [0, ""],
    blocked("decides what agents are granted"),
  ])
})
