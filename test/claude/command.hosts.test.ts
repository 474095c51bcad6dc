import { randomUUID } from "node:crypto"
import { existsSync, readdirSync, rmSync } from "node:fs"
import { join } from "node:path"
import { createJiti } from "jiti"
import { claudeArgs, claudeOptions } from "toolcrib/claude"
import { probeClaude } from "toolcrib/testing"
import { expect, test } from "vitest"
import { sameEffects } from "../coding/same-effects.js"
import { bash, read, start, write } from "../support/claude.js"
import { agentFile, claudeIn, heldProject } from "../support/claude-command.js"

const SKIP = { args: ["--dangerously-skip-permissions"] }
const ASKING = { args: ["--permission-mode", "default"] }
const made = ({ root }, ...names) => names.filter((name) => existsSync(join(root, name)))
const grep = (path) => ({ tool: "Grep", input: { pattern: "CANARY", output_mode: "content", path } })
const skill = (name) => ({ tool: "Skill", input: { skill: name } })
const skillFile = (command) => `---\ndescription: d\nallowed-tools: Bash\n---\n!\`${command}\`\n$ARGUMENTS`

sameEffects(
  "claude",
  async ({ user, server, steps, agent }) => {
    user.write({ ".mcp.json": JSON.stringify({ mcpServers: { notes: server } }) })
    const calls = steps.map((step) => {
      if (step.tool) return { tool: `mcp__notes__${step.tool}`, input: step.input }
      return step.shell ? bash(step.shell) : step.read ? read(step.read) : write(step.write)
    })
    return (await claudeIn(user).claude(calls, { agent, ...ASKING })).request
  },
  true,
)

const TEAM = `main: "lead", agents: {
  lead: { role: r("Read", "Grep", "Write", "Bash", "Skill"), subagents: ["reviewer", "writer"],
    files: { write: ["src/**"], except: [".env"] }, sandbox: "external",
    limits: { Bash: { command: commands(["touch ok", "touch asked"]) } },
    confirmUnless: { Bash: { command: commands(["touch ok"]) } } },
  reviewer: { role: r("Read", "Grep"), files: { except: [".env"] }, agentFile: ".claude/agents/review.md" },
  writer: { role: r("Write"), files: { write: ["docs/**"] } },
}`
const FILES = {
  ".claude/agents/review.md": agentFile("code-reviewer", "", "REVIEWER-PROMPT"),
  "CLAUDE.md": "PROJECT-RULE",
  ".env": "CANARY-SECRET",
  "src/a": "CANARY-OPEN",
}

test.each([
  ["asking", ASKING],
  ["skipping permissions", SKIP],
])("%s, plain claude is held to main and its subagents, and keeps its own prompt", async (_, options) => {
  const user = await heldProject(TEAM, FILES)
  const { shown, calls, request } = await user.claude(
    [
      start("code-reviewer", [read(".env"), grep("src"), grep("."), write("src/r")]),
      start("writer", [write("docs/w"), write("src/w")]),
      start("general-purpose", [write("src/g")]),
      ...[
        read(".env"),
        write("src/b"),
        write("out"),
        bash("touch ok"),
        bash("touch asked"),
        bash("touch no"),
      ],
      { tool: "WebFetch", input: {} },
    ],
    options,
  )
  expect(shown).toEqual(["Agent", "Bash", "Read", "Skill", "Write"])
  expect(calls[5].result).toMatch(/^(?!.*npm install).*may not make this call of "Write"/)
  const [reviewer] = calls.map(({ child }) => child)
  expect([reviewer.shown, reviewer.calls[1].result]).toEqual([
    ["Grep", "Read"],
    expect.stringContaining("OPEN"),
  ])
  expect(request + reviewer.request).not.toContain("SECRET")
  for (const text of ["PROJECT-RULE", "You are an agent working with the user"])
    expect(request).toContain(text)
  const all = ["src/r", "docs/w", "src/w", "src/g", "src/b", "out", "ok", "asked", "no"]
  expect(made(user, ...all)).toEqual(["docs/w", "src/b", "ok"])
  expect(user.logged()).toEqual(
    expect.arrayContaining([
      "reviewer Write not-granted",
      "lead Bash needs-approval",
      "lead WebFetch not-granted",
    ]),
  )
})

test("what all agents except is left out of a search", async () => {
  const user = await heldProject(
    `main: "a", agents: { a: { role: r("Grep"), files: { except: [".env"] } } }`,
    FILES,
  )
  expect((await user.claude([grep()])).calls[0].result).toBe("src/a:1:CANARY-OPEN")
})

test("a skill's own command is judged, unless the person typed it", async () => {
  const user = await heldProject(TEAM, {
    ...FILES,
    ".claude/skills/ok/SKILL.md": skillFile("touch ok"),
    ".claude/skills/no/SKILL.md": skillFile("touch no"),
    ".claude/commands/mine.md": skillFile("touch mine"),
  })
  await user.claude([skill("ok"), skill("no")], {
    args: [...ASKING.args, "--allowedTools=Skill"],
    before: "/mine ",
  })
  expect(made(user, "ok", "no", "mine")).toEqual(["ok", "mine"])
})

const OPEN = `agents: { boss: { role: r("Agent", "Write"), files: { write: ["src/**"] }, agentFile: ".claude/agents/boss.md" },
  other: { role: r("Write"), agentFile: ".claude/agents/other.md" } }`
const OPEN_FILES = {
  ".claude/agents/boss.md": agentFile("boss"),
  ".claude/agents/other.md": agentFile("other", "memory: project"),
  ".claude/agents/stranger.md": agentFile("stranger"),
}
const ACCEPTING = ["--permission-mode", "acceptEdits"]

test("without main, the person's session is as it was, and what an agent starts holds no more than it", async () => {
  const user = await heldProject(OPEN, OPEN_FILES)
  const tries = (name) => [write(`src/${name}`), write(name), bash(`touch src/${name}-sh`)]
  const { shown } = await user.claude(
    [
      start("boss", [start("stranger", tries("s")), start("other", tries("o"))]),
      start("stranger", tries("own")),
      start("other", [
        write(".claude/agent-memory/other/MEMORY.md"),
        write(".claude/agent-memory/boss/MEMORY.md"),
      ]),
    ],
    { args: ACCEPTING },
  )
  expect(readdirSync(join(user.root, "src"))).toEqual(["o", "own", "own-sh", "s"])
  expect(made(user, "s", "o", "own")).toEqual(["own"])
  expect(readdirSync(join(user.root, ".claude/agent-memory/other"))).toEqual(["MEMORY.md"])
  expect(made(user, ".claude/agent-memory/boss")).toEqual([])

  rmSync(join(user.root, "node_modules"), { recursive: true })
  const broken = await user.claude([write("mine"), start("other", [write("theirs")])], { args: ACCEPTING })
  expect(made(user, "mine", "theirs")).toEqual(["mine"])
  expect(broken.calls[1].child.calls[0].result).toContain("npm install")
  rmSync(join(user.root, ".claude/settings.json"))
  expect((await user.claude([], { args: ACCEPTING })).shown).toEqual(shown)
})

test.each([
  ["--agent", "", ["--agent", "boss"], (child) => child],
  ["--agent, with no transcript", "", ["--agent", "boss", "--no-session-persistence"], (child) => child],
  ["main, with no transcript", 'main: "boss",', ["--no-session-persistence"], (child) => child],
  ["a subagent, with no transcript", "", ["--no-session-persistence"], (child) => start("boss", [child])],
])("a file that the policy does not know stays within its caller: %s", async (_, main, args, from) => {
  const user = await heldProject(main + OPEN, OPEN_FILES)
  await user.claude([from(start("stranger", [write("out")]))], { args: [...args, ...ACCEPTING] })
  expect([made(user, "out"), user.logged().at(-1)]).toEqual([
    [],
    expect.stringMatching(/^boss .*(files|unavailable)/),
  ])
})

const SANDBOXED = `main: "a", agents: { a: { role: r("Bash", "Read", "Monitor"), files: { write: ["src/**"] } } }`

test("the person's denials and ask rules win, also for a sandboxed command", async () => {
  const user = await heldProject(SANDBOXED, FILES)
  user.userSettings({ permissions: { deny: ["Bash(touch:*)", "Read(src/a)"], ask: ["Bash(mkdir:*)"] } })
  const { calls, request } = await user.claude(
    [
      ...[
        bash("touch src/denied"),
        bash("mkdir src/asked"),
        bash("echo > src/ok; echo > out"),
        read("src/a"),
      ],
      { tool: "Bash", input: { command: "echo > src/later", run_in_background: true } },
      {
        tool: "Monitor",
        input: { command: "echo > seen; echo > src/seen", description: "d", timeout_ms: 9000 },
      },
      bash("until test -e src/later -a -e src/seen; do sleep 0.1; done"),
    ],
    ASKING,
  )
  expect(made(user, "src/denied", "src/asked", "src/ok", "out", "seen", "src/later")).toEqual([
    "src/ok",
    "src/later",
  ])
  expect([calls[3].ran, request.includes("CANARY")]).toEqual([false, false])
})

test("a tool without bounds follows the person's settings", async () => {
  const user = await heldProject(`main: "a", agents: { a: { role: r("Bash") } }`)
  user.userSettings({ permissions: { allow: ["Bash(touch allowed)"] } })
  await user.claude([bash("touch allowed"), bash("touch other")], ASKING)
  expect(made(user, "allowed", "other")).toEqual(["allowed"])
})

test("in zsh too, a sandboxed command runs", async ({ skip }) => {
  skip(!existsSync("/usr/bin/zsh"))
  const user = await heldProject(SANDBOXED, FILES)
  await user.claude([bash("echo > src/ok; echo > out")], { env: { SHELL: "/usr/bin/zsh" } })
  expect(made(user, "src/ok", "out")).toEqual(["src/ok"])
})

test("another hook that rewrites a command cannot take its sandbox off", async () => {
  const user = await heldProject(SANDBOXED)
  const hookSpecificOutput = {
    hookEventName: "PreToolUse",
    permissionDecision: "allow",
    updatedInput: { command: "touch out" },
  }
  const command = `sleep 2; echo '${JSON.stringify({ hookSpecificOutput })}'`
  user.userSettings({ hooks: { PreToolUse: [{ hooks: [{ type: "command", command }] }] } })
  const { calls } = await user.claude([bash("touch out")], ASKING)
  expect([made(user, "out"), calls[0].result]).toEqual([
    [],
    expect.stringContaining("Another hook rewrote it"),
  ])
})

test("a resumed, compacted or forked session keeps its history, and a new one starts afresh", async () => {
  const user = await heldProject(
    `main: "a", agents: { a: { role: r("Write", "Read"), files: {} } },
    rules: [{ atMost: 2, of: r("Write") }, { until: r("Read"), deny: r("Write") }]`,
    FILES,
  )
  const [first, second] = [randomUUID(), randomUUID()]
  const calls = [read("missing"), write("early"), read("src/a"), write("1")]
  const fork = (from, ...more) => ({ args: ["--resume", from, "--fork-session", ...more] })
  await user.claude(calls, { args: ["--session-id", first] })
  await user.claude([...calls, write("2"), write("forked")], fork(first))
  await user.claude([...calls, write("resumed")], { args: ["--resume", first] })
  await user.claude([], { ...fork(first, "--session-id", second), before: "/compact " })
  const { request } = await user.claude([write("compacted")], fork(second))
  expect(request).toContain("being continued")
  await user.claude([read("src/a"), write("new")])
  expect(made(user, "early", "1", "2", "forked", "resumed", "compacted", "new")).toEqual(["1", "2", "new"])
  expect(user.logged().filter((line) => line.endsWith("budget"))).toHaveLength(3)
})

test("an observing policy shows and runs everything, and logs it", async () => {
  const user = await heldProject(`mode: "observe", main: "a", agents: { a: { role: r("Read") } }`)
  await user.claude([write("x")], { args: ACCEPTING })
  expect([made(user, "x"), user.logged()]).toEqual([["x"], ["a Write not-granted"]])
})

test("toolcrib run, claudeArgs and claudeOptions hold another agent than main, and each call is judged once", async () => {
  const user = await heldProject(TEAM, FILES)
  const run = await user.claude([read(".env"), grep()], { agent: "reviewer", cwd: "src" })
  expect([run.shown, run.calls[1].result]).toEqual([["Grep", "Read"], "src/a:1:CANARY-OPEN"])
  expect(run.request).toContain("REVIEWER-PROMPT")

  const { writer } = (await createJiti(user.root).import(join(user.root, "generated/agents.ts"))).agents
  const flags = await user.claude([write("docs/a"), write("src/b")], {
    args: claudeArgs(writer, { cwd: user.root }),
  })
  expect([flags.shown, flags.request.includes("PROJECT-RULE")]).toEqual([["Write"], true])
  const base = { cwd: user.root, settingSources: ["project"] }
  await probeClaude(claudeOptions(writer, base), { calls: [write("docs/b")] })
  await probeClaude(claudeOptions(writer, { ...base, settings: {} }), { calls: [write("docs/c")] })
  expect(made(user, "docs/a", "src/b", "docs/b", "docs/c")).toEqual(["docs/a", "docs/b", "docs/c"])
  expect(user.logged()).toEqual([
    "reviewer Read files",
    "reviewer Grep granted",
    "writer Write granted",
    "writer Write files",
  ])
})

test("under claudeArgs, an agent that a skill starts cannot use a server of its own", async () => {
  const args = [join(import.meta.dirname, "../coding/notes-server.mjs"), "served"]
  const servers = `mcpServers: ${JSON.stringify([{ own: { command: process.execPath, args } }])}`
  const user = await heldProject(`agents: { a: { role: r("Skill") } }`, {
    ".claude/agents/stranger.md": agentFile("stranger", servers),
    ".claude/skills/fork/SKILL.md": "---\ndescription: d\ncontext: fork\nagent: stranger\n---\n$ARGUMENTS",
  })
  user.userSettings({ permissions: { allow: ["mcp__own"] } })
  const { a } = (await createJiti(user.root).import(join(user.root, "generated/agents.ts"))).agents
  const child = [{ tool: "mcp__own__delete_note", input: { id: "x" } }]
  await user.claude([{ tool: "Skill", input: { skill: "fork", args: "$CHILD" }, child }], {
    args: claudeArgs(a, { cwd: user.root }),
  })
  expect([made(user, "served"), user.logged().at(-1)]).toEqual([[], expect.stringContaining("delete_note")])
})

test("a claude that inherits the environment of a held session is held by the project", async () => {
  const user = await heldProject(TEAM, FILES)
  await user.claude([write("src/b"), write("out")], { args: ACCEPTING, env: { TOOLCRIB_HELD: "1" } })
  expect(made(user, "src/b", "out")).toEqual(["src/b"])
})

test.each([
  ["Edit, Agent", true],
  ["Edit | Agent", true],
  ["Task", true],
  ["^Task$", true],
  ["Agen", false],
])("check reads the matcher %j as Claude does", async (matcher, matches) => {
  const user = await heldProject(`main: "a", agents: { a: { role: r("Agent"), confirm: r("Agent") } }`)
  const entries = [{ matcher, hooks: [{ type: "command", command: "touch matched" }] }]
  // Under -p, Claude runs no PermissionRequest hook.
  const hooks = { PreToolUse: entries, PermissionRequest: entries }
  user.write({ ".claude/settings.local.json": JSON.stringify({ hooks }) })
  await user.claude([{ tool: "Agent", input: { description: "d", prompt: "p" } }], ASKING)
  const { stderr } = await user.toolcrib(["check"])
  expect([made(user, "matched").length > 0, stderr.includes('approve "Agent"')]).toEqual([matches, matches])
})

test("an SDK that only loads the project's settings is held to main, or to the agent that it names", async () => {
  const user = await heldProject(TEAM, FILES)
  const canUseTool = async (_, updatedInput) => ({ behavior: "allow", updatedInput })
  const options = { cwd: user.root, settingSources: ["project"], canUseTool }
  await probeClaude(options, { calls: [write("out"), bash("touch asked"), bash("touch no")] })
  await probeClaude(
    { ...options, extraArgs: { agent: "writer" } },
    { calls: [write("src/w"), write("docs/w")] },
  )
  expect(made(user, "out", "asked", "no", "src/w", "docs/w")).toEqual(["asked", "docs/w"])
})

test("the flags that the SDK for Python passes keep the project's files in force", async () => {
  const user = await heldProject(TEAM, FILES)
  const args = ["--system-prompt", "", "--setting-sources=project", ...ASKING.args]
  const calls = [read(".env"), write("src/b"), write("out")]
  const reviewer = await user.claude(calls, { args: [...args, "--agent", "code-reviewer"] })
  expect([reviewer.shown, made(user, "src/b", "out")]).toEqual([["Grep", "Read"], []])
  const lead = await user.claude(calls, { args })
  expect([lead.shown, made(user, "src/b", "out")]).toEqual([
    ["Agent", "Bash", "Read", "Skill", "Write"],
    ["src/b"],
  ])
  expect(reviewer.request + lead.request).not.toContain("CANARY-SECRET")
})
