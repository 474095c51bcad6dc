import { expect, test } from "vitest"
import { project } from "../support/project.js"
import { config, ODD, ODD_AGENT, TEAM } from "./policies.js"

const show = (text, ...args) => project({ "toolcrib.config.ts": text }).toolcrib(["show", ...args])
const json = async (text, ...args) => JSON.parse((await show(text, ...args, "--format", "json")).stdout)

test("the matrix marks what is held, may be enabled, is limited, needs approval or is reached", async () => {
  const { code, stdout } = await show(TEAM)
  const rows = stdout.split("\n").map((line) => line.trim().split(/ +/).join(" "))
  expect(code).toBe(0)
  expect(rows).toEqual(
    expect.arrayContaining([
      "github (app GitHub) implementer lead librarian reviewer triage",
      "Bash ●* → · · ·",
      "Read ● ● · ●* ·",
      "createIssue · · · · ●!",
      "createPullRequest ●? → · · ○",
      "create · → ○ → →",
      '- "lead" starts "implementer", "reviewer"',
    ]),
  )
  expect(stdout.split("Granted to nobody (51)")[1]).toContain("github.deleteRepo")
})

test.each([20, 60])("%i agents and 200 tools fit 80 columns, and every mark reads back", async (size) => {
  const tools = Array.from({ length: 200 }, (_, at) => `t${at}_${"long_".repeat(at % 12)}`)
  const names = Array.from({ length: size }, (_, at) => `agent_number_${100 + at}`)
  const held = names.map((_, agent) => tools.filter((_, at) => at % (agent + 2) === 0))
  const agents = names.map((name, at) => {
    const role = `r(...${JSON.stringify(held[at].map((tool) => `s.${tool}`))})`
    return `${name}: { role: ${role}${at % 2 ? `, confirm: ${role}` : ""} }`
  })
  const { stdout } = await show(config({ sources: `mcpServer("s", ${JSON.stringify(tools)})`, agents }))
  const lines = stdout.split("\n")
  expect(Math.max(...lines.map((line) => line.length))).toBeLessThanOrEqual(80)

  const read = Object.fromEntries(names.map((name) => [name, []]))
  const key = {}
  let [head, tool] = ["", ""]
  for (const line of lines.slice(4)) {
    for (const [, letter, name] of line.matchAll(/\b([A-Z]) (agent\w+)/g)) key[letter] = name
    if (line.startsWith("s ")) head = line
    tool = /^ {2}(t\w+)/.exec(line)?.[1] ?? tool
    for (const { index } of line.matchAll(/●/g)) read[key[head[index]]].push(tool)
  }
  expect(Object.values(read)).toEqual(held.map((each) => each.toSorted()))
})

test("one agent is shown in full", async () => {
  const { stdout } = await show(TEAM, "triage")
  expect(stdout.replace(/\s+/g, " ")).toContain(
    'triage holds 2 of 61 tools. Held - github.createIssue: needs app "GitHub"; needs approval; "owner" takes one of "acme"',
  )
  expect(stdout).toContain("May be enabled\n  - github.createPullRequest")
  expect(stdout).toContain('through "librarian": notes.create, notes.search')
})

test("JSON has each agent's tools, and the paths to those of others", async () => {
  const { agents, links, tools } = await json(TEAM, "lead")
  expect(agents).toEqual([
    {
      name: "lead",
      tools: [
        { tool: "Agent", held: true, confirm: false, limits: ['starts "implementer", "reviewer"'] },
        { tool: "Read", held: true, confirm: false, limits: [] },
      ],
      enforcedIn: [],
      reached: [
        { through: ["implementer"], tools: ["Bash", "Edit", "github.createPullRequest"] },
        { through: ["reviewer"], tools: ["Grep"] },
        { through: ["reviewer", "librarian"], tools: ["notes.create", "notes.search"] },
      ],
    },
  ])
  expect(links.map(({ from, by, to }) => `${from} ${by} ${to}`)).toEqual([
    "lead subagents implementer",
    "lead subagents reviewer",
    "reviewer reaches librarian",
  ])
  expect(tools).toContainEqual({ id: "notes.search", spelling: "mcp__notes__search", server: "notes" })
})

test("subagents are out of reach once a level denies Agent", async () => {
  const agents = `a: { role: r(), subagents: ["b"] }, b: { role: r("Bash") }`
  const overview = await json(config({ agents, more: `levels: [{ disabled: ["Agent"] }]` }), "a")
  expect(overview).toMatchObject({ agents: [{ tools: [], reached: [] }], links: [] })
})

/** Each of `size` agents starts the next, and holds `each` tools of its own. */
const chain = (size, each) =>
  config({
    sources: `claudeCode, mcpServer("s", Array.from({ length: ${size * each} }, (_, at) => "t" + at))`,
    agents: `...Object.fromEntries(Array.from({ length: ${size} }, (_, at) => ["a" + at, {
      role: r(...Array.from({ length: ${each} }, (_, tool) => "s.t" + (at * ${each} + tool))),
      subagents: at + 1 < ${size} ? ["a" + (at + 1)] : [],
    }]))`,
  })

test("a long delegation path names its first agents and its last", async () => {
  const first = ["a1", "a2", "a3", "a4", "a5", "a6", "a7"]
  const { reached } = (await json(chain(12, 1), "a0")).agents[0]
  expect(reached[7]).toEqual({ through: [...first, "a8"], tools: ["Agent", "s.t8"] })
  expect(reached[10]).toEqual({ through: [...first, "a11"], omitted: 3, tools: ["s.t11"] })
  expect((await show(chain(12, 1), "a0")).stdout.replace(/\s+/g, " ")).toContain('"a7" -> 3 more -> "a11"')
})

test.each([
  [1001, 1, "1,000 agents"],
  [200, 30, "500,000 tools reached through other agents"],
])("a chain of %i agents with %i tools each is shown one agent at a time", async (size, each, limit) => {
  const stderr = `error: show lists at most ${limit}, and this policy has more. Name one agent: toolcrib show <agent>.\n`
  expect(await show(chain(size, each))).toEqual({ code: 2, stdout: "", stderr })
  expect((await json(chain(size, each), `a${size - 3}`)).agents[0].reached).toHaveLength(2)
})

test("each tool that starts subagents leads only to its own, on its own conditions", async () => {
  const sources = `claudeCode, toolset({ ask: { does: { starts: "agent" } } })`
  const agents = `a: { role: r(), subagents: ["b", "c"], confirm: r("Agent"), limits: { ask: { agent: oneOf(["b"]) } } },
    b: { role: r("Read") }, c: { role: r("Bash") }`
  const user = project({ "toolcrib.config.ts": config({ sources, agents }) })
  expect((await user.toolcrib(["explain", "a", "Bash"])).stdout).toContain("path needs approval")
  expect((await user.toolcrib(["explain", "a", "Read"])).stdout).toMatch(/through "b": held\n/)
})

test("Markdown has the matrix and the limits", async () => {
  const { stdout } = await show(TEAM, "--format", "markdown")
  expect(stdout).toContain("| `Bash` | ●* | → |  |  |  |")
  expect(stdout).toContain("| `triage` | `github.createIssue` | `owner` takes one of `acme` |")
})

test.each(["text", "json", "markdown", "html"])("odd names stay text in %s", async (format) => {
  const { code, stdout } = await show(ODD, "--format", format)
  expect(code).toBe(0)
  expect(stdout).not.toMatch(/[^\P{Cc}\n]|\p{Cf}/u)
  if (format === "json") expect(JSON.parse(stdout).agents.map(({ name }) => name)).toContain(ODD_AGENT)
  if (format === "html") expect(stdout).not.toMatch(/<(img|i|u|em)\b/)
  if (format === "markdown") {
    expect(stdout.replace(/`` .*? ``|`[^`]*`/g, "")).not.toMatch(/[<@[]/)
    expect(stdout.match(/^\| Tool.*/m)[0].split("|")).toHaveLength(6)
  }
})

test.each(["text", "json", "markdown", "html"])("a policy with no agents is shown as %s", async (format) => {
  const { code, stdout } = await show(config({ agents: "" }), "--format", format)
  expect([code, stdout]).toEqual([0, expect.stringContaining("WebFetch")])
})

test.each([
  [["reviwer"], 'unknown agent "reviwer"\n  Did you mean "reviewer"?'],
  [["toString"], 'unknown agent "toString"'],
  [["--format", "pdf"], "text, json, markdown, html"],
])("show %j cannot run", async (args, message) => {
  expect(await show(TEAM, ...args)).toEqual({ code: 2, stdout: "", stderr: expect.stringContaining(message) })
})

test("a subagent that the limit on Agent refuses is not started", async () => {
  const agents = `a: { role: r(), subagents: ["b", "c"], limits: { Agent: { subagent_type: oneOf(["b"]) } } },
    b: { role: r() }, c: { role: r("Bash") }`
  const { stdout } = await project({ "toolcrib.config.ts": config({ agents }) }).toolcrib(["show", "a"])
  expect(stdout).toContain('"a" starts "b"')
  expect(stdout).toMatch(/Enforced by\n {2}- only your own code and toolcrib run[^:]*$/)
  expect(stdout).not.toMatch(/"c"|Bash/)
})

test("each agent's place is said, limits that reach no host are marked, and a bare Agent starts others", async () => {
  const agents = `a: { role: r(), subagents: ["b"] }, b: { role: r("Agent") }, c: { role: r("Read"), files: {} }`
  const { stdout } = await show(config({ agents, more: 'main: "a", hosts: ["claude"]' }))
  expect(stdout.replace(/\s+/g, " ")).toContain(
    [
      '- "b" can start any other agent, which then holds no more than its caller Enforced by',
      '- claude, as the main agent: "a" - claude, as a subagent: "b"',
      '- only your own code and toolcrib run, so the limits reach no host: "c"',
    ].join(" "),
  )
})
