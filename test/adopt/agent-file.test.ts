import { spawn } from "node:child_process"
import { once } from "node:events"
import { chmodSync, existsSync, lstatSync, readFileSync, statSync, symlinkSync } from "node:fs"
import { join } from "node:path"
import { expect, onTestFinished, test, vi } from "vitest"
import { CLI, cleanEnv, project } from "../support/project.js"
import { AGENT, agentFile, agentFilesOf, config, governed } from "./support.js"

/** The role, and the front matter before and after. */
const EDITS = [
  [["Read", "s.a"], "model: opus", "model: opus\ntools: Read, mcp__s__a"],
  [[], "model: opus", "model: opus\ntools: []"],
  [["Grep", "Read"], "tools: Read, Bash # why\nmodel: opus", "tools: Read, Grep # why\nmodel: opus"],
  [["Grep", "Read"], 'tools:   "Read Grep"', 'tools:   "Read Grep"'],
  [["Grep", "Read"], "tools: [Read,\n  Bash]\nx: 1", "tools: [Read, Grep]\nx: 1"],
  [
    ["Grep", "Read"],
    "tools:\n  # why\n  - 'Read' # needed\n  - Bash\n\nx: 1",
    "tools:\n  # why\n  - 'Read' # needed\n  - Grep\n\nx: 1",
  ],
  [[], "tools:\n- Read\nx: 1", "tools: []\nx: 1"],
  [
    ["Glob", "Read"],
    "tools: [\n  Read, # why\n  # no Bash\n  Grep,\n]",
    "tools: [\n  Read, # why\n  # no Bash\n  Glob,\n]",
  ],
  [["Grep", "Read"], 'tools: [ # a\n  "Read" # b\n]', 'tools: [ # a\n  "Read", # b\n  "Grep",\n]'],
  [[], "tools: [\n  Read, # why\n]", "tools: [\n  # why\n]"],
  [["Read"], "tools: [\n  # why\n]", "tools: [\n  # why\n  Read,\n]"],
  [["Read"], "tools:\n  - Read, Bash # why", "tools:\n  # why\n  - Read"],
  [["Read"], "tools: # the list\n  Read, Bash", "tools: # the list\n  Read"],
  [["Read"], "tools: # a\n\n  # b\n  [Read, Bash] # c", "tools: # a\n\n  # b\n  [Read] # c"],
  [["Read"], "tools: # none yet\nx: 1", "tools: Read # none yet\nx: 1"],
  [["Glob", "Read"], 'tools: ["Read", "Grep"]', 'tools: ["Read", "Glob"]'],
  [["Read"], "tools: 'Read, Bash'", "tools: 'Read'"],
  [["Grep", "Read"], "tools: [Read, # why\n  Grep]", "tools: [Read, # why\n  Grep]"],
  [[], "tools: Read", "tools: []"],
  [[], "tools:", "tools:"],
  [["Read"], "tools:\nx: 1", "tools: Read\nx: 1"],
  [["Read"], "tools: []", "tools: Read"],
  [["Read"], "tools: >\n  Bash\nx: 1", "tools: Read\nx: 1"],
  [["Read"], "tools: *", "tools: Read"],
  [["Read"], "x: Use: when\ntools: Read, mcp__s__*\ny: *", "x: Use: when\ntools: Read\ny: *"],
  [["Read"], "x: a: b\ntools:\n\t- Bash", "x: a: b\ntools:\n\t- Read"],
  [["Read"], "tools: Read\ntools: Bash", "tools: Read\ntools: Read"],
  [["Read"], "x: |\n  tools: Bash", "x: |\n  tools: Bash\ntools: Read"],
  [["Bash"], "tools: Bash(git:*)", "tools: Bash"],
  [["s.a", "s.b"], "tools: mcp__s", "tools: mcp__s__a, mcp__s__b"],
  [["null"], "tools: Read", 'tools: ["null"]'],
]

test.each([
  ["LF", (text) => text],
  ["a byte-order mark and CRLF", (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`],
])("generate changes tools and no other byte, in a file with %s", async (_, save) => {
  const body = "tools: Bash\n---\né ✓ $& \t"
  const files = (side) =>
    Object.fromEntries(
      EDITS.map((edit, at) => [`.claude/agents/n${at}.md`, save(agentFile(edit[side], `n${at}`) + body)]),
    )
  const agents = EDITS.map(([role], at) => governed(role, `n${at}`)).join(", ")
  const user = project({
    ...config(agents, 'claudeCode, mcpServer("s", ["a", "b"]), toolset(["null"])'),
    ...files(1),
  })

  expect((await user.toolcrib(["check"])).code).toBe(1)
  expect(agentFilesOf(user)).toEqual(files(1))
  expect(await user.toolcrib(["generate"])).toMatchObject({ code: 0, stderr: "" })
  expect(agentFilesOf(user)).toEqual(files(2))
  expect((await user.toolcrib(["check"])).code).toBe(0)
})

test("check names what a hand edit added and dropped, and the policy's levels count", async () => {
  const user = project({
    ...config(governed(["Read", "Grep", "Write"]), undefined, 'levels: [{ disabled: ["Write"] }]'),
    [AGENT]: agentFile(""),
  })
  await user.toolcrib(["generate"])
  expect(user.read(AGENT)).toContain("tools: Grep, Read\n")
  for (const [line, told] of [
    ["tools: Read, Bash", 'it lists "Bash" and lacks "Grep"'],
    ["tools: Read, Grep, Bash", 'it lists "Bash"'],
    ["x: a: b\ntools: Read, Grep # Bash", '"Bash"'],
    ["allowed_tools: Read, Grep", "has every tool"],
  ]) {
    user.write({ [AGENT]: agentFile(line) })
    expect(await user.toolcrib(["check"])).toMatchObject({ code: 1, stderr: expect.stringContaining(told) })
  }
})

const READER = config(governed(["Read", "s.a"]))
const withLines = (lines) => ({ ...READER, [AGENT]: agentFile(lines) })
const holding = (tool, sources) => ({ ...config(governed([tool]), sources), [AGENT]: agentFile("") })

test.each([
  ["memory", withLines("memory: project"), "a.md:4:1  memory gives this agent more"],
  ["mcpServers", withLines("mcpServers:\n  - x:\n      command: y"), "a.md:4:1  mcpServers gives"],
  ["an observer", withLines("observer: b"), "observer gives"],
  ["memory beside a current list", withLines("tools: Read, mcp__s__a\nmemory: user"), "memory gives"],
  ["a denial of a granted tool", withLines("disallowedTools: mcp__s"), 'takes away "s.a"'],
  ["a list that another key refers to", withLines("tools: &t Bash\nx: *t"), "the rest as before"],
  ["a comment among tools that share lines", withLines("tools: [Read, # why\n  Bash]"), "losing a comment"],
  ["a comment in the head of folded text", withLines("tools: > # why\n  Bash"), "losing a comment"],
  ["three hyphens in a line", withLines("tools: Read\nx: a --- b"), "ends the front matter"],
  ["a file that Claude would not load", { ...READER, [AGENT]: "Body." }, "does not start with front matter"],
  ["a missing file", READER, "does not exist"],
  [
    "bytes that are not UTF-8",
    { ...READER, [AGENT]: Buffer.from(`${agentFile("")}é`, "latin1") },
    "not valid UTF-8",
  ],
  ["a namesake", { ...withLines(""), ".claude/agents/x/z.md": agentFile("") }, 'a.md is also named "a"'],
  [
    "two agents with one file",
    {
      ...config(`${governed([])}, b: { role: tools.role([]), agentFile: "./.claude/x/../agents/a.md" }`),
      [AGENT]: agentFile(""),
    },
    'agents "a" and "b" have the same agentFile',
  ],
  [
    "Agent",
    holding("Agent"),
    'toolcrib.config.ts:3:92  agentFile cannot hold agent "a" to its grant with "Agent"',
  ],
  ["Workflow", holding("Workflow"), "could start an agent that has every tool"],
  ["a name with a space", holding("my Bash", 'toolset(["my Bash"])'), "as other tools"],
  ["a name like a server", holding("mcp__s", 'toolset(["mcp__s"])'), "as other tools"],
  ["a name that is Claude's alias", holding("Task", 'toolset(["Task"])'), 'read it as "Agent"'],
  ["a name with three hyphens", holding("s.a---b", 'mcpServer("s", ["a---b"])'), "cannot be written"],
])("generate refuses %s, and writes nothing", async (_, files, told) => {
  const user = project(files)
  expect(await user.toolcrib(["generate"])).toMatchObject({ code: 1, stderr: expect.stringContaining(told) })
  expect(existsSync(join(user.root, "generated"))).toBe(false)
  if (files[AGENT]) expect(readFileSync(join(user.root, AGENT))).toEqual(Buffer.from(files[AGENT]))
})

test("a link stays a link and its file keeps its mode, and two agents cannot share it", async () => {
  const user = project({ ...READER, "real.md": agentFile(""), ".claude/agents/.keep": "" })
  symlinkSync("../../real.md", join(user.root, AGENT))
  chmodSync(join(user.root, "real.md"), 0o640)
  await user.toolcrib(["generate"])
  expect(lstatSync(join(user.root, AGENT)).isSymbolicLink()).toBe(true)
  expect(statSync(join(user.root, "real.md")).mode & 0o777).toBe(0o640)
  expect(user.read("real.md")).toContain("tools: Read")

  user.write(config(`${governed([])}, b: { role: tools.role([]), agentFile: "real.md" }`))
  expect((await user.toolcrib(["check"])).stderr).toContain("the same agentFile")
})

test("check loads the YAML parser only for a policy with an agentFile", async () => {
  const spy = `process.on("exit", () => console.log(Object.keys(require.cache).some((path) => path.includes("/node_modules/yaml/"))))`
  const loads = async (files) => {
    const user = project({ ...files, "spy.cjs": spy })
    return (await user.toolcrib(["check"], { env: { NODE_OPTIONS: "--require ./spy.cjs" } })).stdout.trim()
  }
  expect([await loads(config("a: { role: tools.role([]) }")), await loads(withLines(""))]).toEqual([
    "false",
    "true",
  ])
})

test("generate --watch undoes a hand edit", async () => {
  const user = project(withLines(""))
  const watcher = spawn(process.execPath, [CLI, "generate", "--watch"], {
    cwd: user.root,
    env: cleanEnv(user.root),
  })
  onTestFinished(async () => void (watcher.kill() && (await once(watcher, "exit"))))
  let output = ""
  watcher.stdout.on("data", (data) => {
    output += data
  })
  await vi.waitFor(() => expect(output).toContain("Up to date"), 25_000)
  user.write({ [AGENT]: agentFile("tools: Bash") })
  await vi.waitFor(() => expect(user.read(AGENT)).toContain("tools: Read, mcp__s__a\n"), 25_000)
})
