import { expect, test } from "vitest"
import { project } from "../support/project.js"
import { AGENT, agentFile, config, governed, lintOf, mcpJson, SETTINGS, synced } from "./support.js"

const SERVERS = {
  ".mcp.json": mcpJson("github", "notion", "db1", "Google Sheets", "a__b"),
  ...synced("notes", ["search", "get.one"], { retired: ["old"] }),
}

/** Front matter from line 4 on, then the place, severity, message and hint of its one finding. */
const WRONG = [
  ["allowed_tools: Read", '4:1 error wrong key "allowed_tools", so this agent has every tool', '"tools"'],
  ["allowed-tools:\n  - Read", "4:1 error wrong key", '"tools"'],
  ["Tools: Read", "4:1 error wrong key", '"tools"'],
  ["tools\u200b: Read", "4:1 error wrong key", '"tools"'],
  ["\u001b[31mtools: Read", "4:1 error wrong key", '"tools"'],
  ["tools:\u00a0Read", "4:1 error Claude does not load", "no-break spaces"],
  ["tool: Read", "4:1 error wrong key", '"tools"'],
  ["tools: Read\nallowedTools: Grep", '5:1 error wrong key "allowedTools", which Claude ignores', "Merge"],
  ["disallowed-tools: Bash\ntools: Edit", "4:1 error wrong key", '"disallowedTools"'],
  ["permission_mode: plan\ntools: Edit", "4:1 error wrong key", '"permissionMode"'],
  ["tools: Read\ntools: Grep", '4:1 error "tools" is set again', "Merge"],
  [
    "tools: Bash(git:*)",
    '4:8 error the scope of "Bash(git:*)" is ignored, so this agent has all of Bash',
    "settings",
  ],
  [
    "disallowedTools: Bash(rm:*)\ntools: Edit",
    '4:18 error the scope of "Bash(rm:*)" is ignored, so this agent loses all',
    "",
  ],
  ["tools: Read, grep", '4:14 error wrong case in "grep"', '"Grep"'],
  ["tools:\n  # not Raed\n  - Grep\n  - Raed", '7:5 error unknown tool "Raed"', '"Read"'],
  ["x: a: b\ntools:\n\t- Read\n\t- LS", '7:4 error retired tool "LS"', "Glob"],
  ["x: a: b\ntools: mcp__notes__*, LS", '5:23 error retired tool "LS"', "Glob"],
  ["tools: Read, DesignSync", '4:14 warning "DesignSync" is a built-in that is newer', "Remove it"],
  ["tools: MultiEdt", '4:8 error unknown tool "MultiEdt"', ""],
  ["tools: constructor", '4:8 error unknown tool "constructor"', ""],
  [
    "disallowedTools: bash\ntools: Edit",
    '4:18 error wrong case in "bash", so nothing is taken away',
    '"Bash"',
  ],
  ["tools: mcp__githb__x", '4:8 error unknown server "githb"', '"github"'],
  ["tools: mcp__GitHub", '4:8 error unknown server "GitHub"', '"github"'],
  ["tools: mcp__gtihub__*", '4:8 error unknown server "gtihub"', '"github"'],
  ["tools: mcp__notes__serch", '4:8 error server "notes" has no tool "serch"', '"mcp__notes__search"'],
  ["tools: mcp__notes__old", "4:8 error retired tool", "no longer"],
  ["tools: mcp__notes__get.one", "4:8 error unknown tool", '"mcp__notes__get_one"'],
  ["tools: mcp__github__", "4:8 error unknown tool", '"mcp__github"'],
  ["tools: notes.search", "4:8 error unknown tool", '"mcp__notes__search"'],
  ["tools: search", "4:8 error unknown tool", '"mcp__notes__search"'],
  ["tools: mcp__github__get_*", "4:8 error the pattern", "whole server"],
  ["tools: mcp__*", "4:8 error the pattern", ""],
  ["disallowedTools: Ba*\ntools: Edit", "4:18 error the pattern", ""],
  ["tools: Read, *", '4:14 error "*" gives this agent every tool', ""],
  ["disallowedTools: Bash, *\ntools: Edit", '4:24 error "*" makes Claude ignore', "[]"],
  ["tools: Bash(git, Read", "4:8 error malformed entry", ""],
  ["tools: |\n  Read\n  Grep", '4:7 error Claude reads "Read\\nGrep" as one name', "commas"],
  ["x: a: b\ntools: Read # Bash", "5:13 error Claude reads this comment as more tools", ""],
  ["tools:\n  Read: true", "4:1 error Claude reads no tool from an object", ""],
  [
    "color: a --- b\ntools: Read",
    '4:10 error this "---" ends the front matter, and Claude reads no key after it, so this agent has every tool',
    "",
  ],
  [
    "x: a: b\n  c",
    "5:1 error Claude does not load this file as an agent: its front matter cannot be read",
    "",
  ],
  ["hooks: [a]", "4:1 error Claude does not load this file as an agent: its hooks", ""],
  [
    "tools: Write\npermissionMode: acceptEdits",
    '5:1 warning permissionMode "acceptEdits" overrides',
    "Remove",
  ],
  ["permissionMode: auto\ntools: Edit", '4:1 warning permissionMode "auto" overrides', "Remove"],
  ["model: inherit", '2:1 warning this agent has no "tools", so it has every tool,', 'tools: "*"'],
  ["disallowedTools: Bash", "2:1 warning this agent has no", ""],
  ["tools: Edit\nreadonly: true", '5:1 warning Claude ignores "readonly"', "Read, Grep"],
  ["tools: Bash\nread-only: true", '5:1 warning Claude ignores "read-only"', ""],
  [
    "tools: Read\npermissionMode: bypassPermissions",
    '5:1 warning permissionMode "bypassPermissions"',
    "Remove",
  ],
  ["tools: git", '4:8 error unknown tool "git"', "A command is run by Bash"],
  ["tools: Read, Task", "4:14 warning this agent can start one that has every tool", "Task"],
  ["tools: Agent(a, b)", '4:8 warning the scope of "Agent(a, b)" binds only a main agent', ""],
  ["tools: Read\nmemory: project", "5:1 warning memory gives this agent Edit, Write", ""],
  [
    "tools: Read\nmcpServers:\n  - own:\n      command: x",
    '5:1 warning mcpServers gives this agent every tool of "own"',
    "",
  ],
]

const FINE = [
  "model: inherit\ntools: Edit",
  "permissionMode: plan\ntools: Edit",
  "tools: Read\npermissionMode: acceptEdits",
  `examples: ${"user: *hi* ".repeat(200)}\ntools: Read`,
  "tools: Read, Grep Glob,",
  "tools: Read, Grep\nreadonly: true",
  "tools: Edit\nreadonly: false",
  "tools: []",
  "tools:",
  'tools: "*"',
  "tools: KillBash, TodoWrite, Bash(*)",
  "tools: Read # or Bash",
  "tools: mcp__github, mcp__github__*, mcp__github__anything, mcp__notes__get_one, mcp__Google_Sheets__x, mcp__a__b__c",
  "tools: mcp__gitlab__x, mcp__motion, mcp__db2__query, mcp__plugin_x_y__z",
  "tools: mcp__githab__x\nmcpServers: [githab]",
  "disallowedTools: Write, mcp__*\ntools: Edit",
  "tools: Read, Write, Edit\nmemory: user",
  "examples: Use when: user: 'a'\\n<b>\ntools: [Read, Grep]\nargument-hint: [a] [b]",
  "metadata:\n  tools: whatever\ncolor: red\nmaxTurns: 3\nskills: x\nroles: y\ngoals: z\ntools: Edit",
]

const named = (texts) =>
  Object.fromEntries(texts.map((text, at) => [`.claude/agents/n${at}.md`, agentFile(text, `n${at}`)]))
const saved = (files, save) =>
  Object.fromEntries(Object.entries(files).map(([name, text]) => [name, save(text)]))

test("each mistake in an agent file is told once, with its place and its fix", async () => {
  const { code, findings } = await lintOf({ ...SERVERS, ...named(WRONG.map(([text]) => text)) })
  expect(code).toBe(1)
  for (const [at, [text, told, hint]] of WRONG.entries()) {
    const found = findings
      .filter(({ file }) => file === `.claude/agents/n${at}.md`)
      .map((each) => [`${each.line}:${each.column} ${each.severity} ${each.message}`, each.hint])
    expect.soft(found, text).toEqual([[expect.stringContaining(told), expect.stringContaining(hint)]])
  }
})

test.each([
  ["as written", (text) => text],
  ["with a byte-order mark and CRLF", (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`],
])("sound files raise no alarm, %s", async (_, save) => {
  const result = await lintOf(saved({ ...SERVERS, ...named(FINE) }, save))
  expect(result).toMatchObject({
    code: 0,
    findings: [],
    skipped: [],
    unknownServers: ["db2", "gitlab", "motion", "plugin_x_y"],
  })
  expect(result.unsyncedServers).toContain("github")
  expect(result.unsyncedServers).not.toContain("notes")
})

test.each([
  [`\n${agentFile("")}`, "it does not start with front matter"],
  [`# Title\n${agentFile("")}`, "it does not start with front matter"],
  [agentFile("").replaceAll("\n", "\r"), "it does not start with front matter"],
  [Buffer.from(`\uFEFF${agentFile("")}`, "utf16le"), "it is not UTF-8"],
  ["---\nname: a\ndescription: d\n", 'no "---" closes it'],
  ["---\nname: a\ntools: Read\n---\n", "it has no description"],
  ["---\nName: a\ndescription: d\n---\n", "it has no name"],
  [agentFile("", "7"), "its name is 7, not text"],
  [agentFile("", "a:b"), 'has a ":"'],
  ['---\nname: a\ndescription: "a --- b"\n---\n', 'this "---" ends its front matter early'],
])("a file that Claude would not load is an error: %j", async (text, why) => {
  const { code, findings } = await lintOf({ [AGENT]: text })
  expect({ code, findings }).toMatchObject({ code: 1, findings: [{ message: expect.stringContaining(why) }] })
})

test("notes among the agents are skipped, and named", async () => {
  const { code, skipped } = await lintOf({
    ".claude/agents/README.md": `# Agents\n\n\`\`\`\n${agentFile("tools: nope")}\`\`\`\n`,
    ".claude/agents/page.md": "---\ntitle: Notes\n---\n",
  })
  expect({ code, skipped }).toEqual({
    code: 0,
    skipped: [".claude/agents/README.md", ".claude/agents/page.md"],
  })
})

test("an agent file in upper-case .MD is an error", async () => {
  const { findings } = await lintOf({ ".claude/agents/a.MD": agentFile("") })
  expect(findings).toMatchObject([{ message: expect.stringContaining('does not end in ".md"') }])
})

test("two files with one name are an error", async () => {
  const { findings } = await lintOf({
    [AGENT]: agentFile("tools:"),
    ".claude/agents/x/b.md": agentFile("tools:"),
  })
  expect(findings).toMatchObject([
    { file: ".claude/agents/x/b.md", line: 2, message: 'a.md is also named "a", and Claude loads only one' },
  ])
})

test("the scope of Agent is sound in the agent that the settings make the main one", async () => {
  const files = { [AGENT]: agentFile("tools: Agent(b)"), [SETTINGS]: '{ "agent": "a" }' }
  expect((await lintOf(files, [AGENT])).findings).toEqual([])
})

const findingsIn = async (user) =>
  JSON.parse((await user.toolcrib(["lint", "--format", "json"])).stdout).findings.map(
    ({ severity, message }) => `${severity} ${message}`,
  )

test.each([{}, { agent: "lead" }])("what init and generate write has no error, given %j", async (more) => {
  const user = project({
    ...synced("notes", ["search", "get.one"]),
    [SETTINGS]: JSON.stringify({
      ...more,
      permissions: { deny: ["Read(./.env*)", "Read(./secrets/**)", "DesignSync"] },
    }),
    [AGENT]: agentFile("tools: Read, Grep, DesignSync, Bash(git status:*)"),
    ".claude/agents/all.md": agentFile("model: inherit", "all"),
    ".claude/agents/lead.md": agentFile("tools: Read, Grep, Agent", "lead"),
  })
  for (const command of ["init", "generate"])
    expect(await user.toolcrib([command])).toMatchObject({ code: 0 })
  const found = await findingsIn(user)
  expect(found).toContainEqual(expect.stringMatching(/^warning "DesignSync"/))
  expect(found.filter((each) => !each.startsWith('warning "DesignSync"'))).toEqual([])
})

test("Agent is a finding unless the project's hook holds that agent", async () => {
  const policy = (more) => config(governed(["Read", "Agent"]), undefined, `hosts: ["claude"], ${more}`)
  const user = project({ ...policy(""), [AGENT]: agentFile("tools: Read") })
  const starters = async () => (await findingsIn(user)).filter((each) => each.includes("can start one"))
  expect(await user.toolcrib(["generate"])).toMatchObject({ code: 0 })
  expect(await starters()).toHaveLength(0)
  user.write({ ".claude/agents/b.md": agentFile("tools: Agent", "b") })
  expect(await starters()).toHaveLength(1)
  const hooked = user.read(SETTINGS)
  for (const settings of [{}, { ...JSON.parse(hooked), disableAllHooks: true }]) {
    user.write({ [SETTINGS]: JSON.stringify(settings) })
    expect(await starters()).toHaveLength(2)
  }
  user.write({ [SETTINGS]: hooked, ...policy('mode: "observe"') })
  expect(await user.toolcrib(["generate"])).toMatchObject({ code: 0 })
  expect(await starters()).toHaveLength(2)
})
