import fc from "fast-check"
import { expect, test } from "vitest"
import { recipeFor, sharedRoles } from "../../dist/hosts/claude/adopt/shared-roles.js"
import { project, typeCheck } from "../support/project.js"
import { AGENT, agentFile, agentFilesOf, grantsOf, mcpJson, SETTINGS, synced } from "./support.js"

async function adopted(files) {
  const user = project({ ".claude/agents/notes.txt": "", ...files })
  const before = agentFilesOf(user)
  const { code, stdout } = await user.toolcrib(["init"])
  expect(code).toBe(0)
  expect(agentFilesOf(user)).toEqual(before)
  expect(await user.toolcrib(["generate"])).toMatchObject({ code: 0, stderr: "" })
  return { user, stdout, config: user.read("toolcrib.config.ts"), grants: await grantsOf(user) }
}

/** From each agent's name to its front matter. */
const agents = (lines) =>
  Object.fromEntries(
    Object.entries(lines).map(([name, own]) => [`.claude/agents/${name}.md`, agentFile(own, name)]),
  )
const settings = (permissions, more) => ({ [SETTINGS]: JSON.stringify({ permissions, ...more }) })
const compiles = async (user) =>
  expect(await typeCheck(user, ["toolcrib.config.ts"], { options: { skipLibCheck: true } })).toMatchObject({
    code: 0,
  })
const HOSTS = 'hosts: ["claude"],'

test("the config grants what is in effect, tells what is not, and type-checks", async () => {
  const { user, stdout, config, grants } = await adopted({
    ".mcp.json": mcpJson("Google Sheets", "github"),
    ...synced("notes", ["search", "get.one", "drop"]),
    [AGENT]: agentFile("tools: Read, grep, LS, KillBash, Bash"),
    ".claude/agents/b.md": agentFile(
      "tools: mcp__notes, mcp__Google_Sheets__add, mcp__1-default__x\ndisallowedTools: mcp__notes__drop",
      "b",
    ),
    ".claude/agents/c.md": agentFile("tools: []", "c"),
  })
  expect(Object.values(grants).map((grant) => grant.tools)).toEqual([
    ["Bash", "Read", "TaskStop"],
    ["1-default.x", "Google Sheets.add", "notes.get.one", "notes.search"],
    [],
  ])
  for (const told of ['"grep"', '"LS"', "with 3 agents"]) expect(stdout).toContain(told)
  expect(user.read(AGENT)).toContain("tools: Read, Bash, TaskStop\n")
  expect(config).not.toContain(HOSTS)
  await compiles(user)
})

test("agents with every tool, Agent or memory are governed, and keep their tools", async () => {
  const { user, stdout, config, grants } = await adopted({
    ...synced("notes", ["search", "drop"]),
    ...agents({
      all: "allowed_tools: Read",
      most: "disallowedTools: Bash, mcp__notes__drop",
      lead: "tools: Read, Task",
      recalls: "tools: Grep\nmemory: project",
    }),
  })
  expect(config).toContain(HOSTS)
  expect(config.match(/^[^/]*agentFile/gm)).toHaveLength(4)
  expect(grants.all.tools).toEqual(expect.arrayContaining(["Agent", "Bash", "TaskCreate", "notes.drop"]))
  expect(grants.all.tools.filter((id) => !grants.most.can(id))).toEqual(["Bash", "Monitor", "notes.drop"])
  expect(grants.lead.tools).toEqual(["Agent", "Read"])
  // Declared, so that it keeps the tools that its caller lacks.
  expect(grants.lead.subagents.recalls.can("Write")).toBe(true)
  expect(grants.all.decide("Agent", { subagent_type: "general-purpose" }).verdict).toBe("allow")
  expect(grants.recalls.tools).toEqual(["Edit", "Grep", "Read", "Write"])
  for (const told of [
    'had every tool: "all", "most"',
    'could start any agent: "lead", "most"',
    "Your own session keeps",
  ])
    expect(stdout).toContain(told)
  expect(stdout).toMatch(/not given "AskUserQuestion"[^:]*:\s"all",\s"most"/)
  expect(JSON.parse(user.read(SETTINGS)).agent).toBeUndefined()
  expect(await user.toolcrib(["check"])).toMatchObject({ code: 0 })
  await compiles(user)
})

test.each([
  ["tools: Read, mcp__github", 'all of "github", whose tools are unknown until toolcrib sync'],
  ["model: inherit", 'all of "github"'],
  ["tools: Read, mcp__GitHub", 'all of "GitHub"'],
  ["tools: Read\nmcpServers:\n  - x:\n      command: x", "mcpServers gives"],
])("a file with %j is left alone, since its tools are unknown", async (lines, why) => {
  const { user, stdout, grants } = await adopted({
    ".mcp.json": mcpJson("github"),
    ...agents({ a: lines, b: "tools: Agent" }),
  })
  expect(stdout).toContain(why)
  expect(stdout).toContain("with 1 of 2 agents")
  expect(Object.keys(grants)).toEqual(["b"])
  expect(user.read(AGENT)).toBe(agentFile(lines))
})

test("shared lists get the names of their jobs, and near ones are built from them", async () => {
  const editing = "tools: Read, Glob, Grep, Write, Edit"
  const { config } = await adopted(
    agents({
      "level-designer": editing,
      "sound-designer": editing,
      "qa-tester": `${editing}, Bash`,
      prototyper: `${editing}, Bash`,
      "art-debugger": `${editing}, WebSearch`,
      "audio-debugger": `${editing}, WebSearch`,
      producer: `${editing}, Bash, WebFetch`,
      critic: "tools: Read, Glob, Grep, WebFetch",
      scout: "tools: Grep, Glob, Read",
    }),
  )
  expect(config).toContain(`
const reader = tools.role(["Glob", "Grep", "Read"])
const designer = reader.union(tools.role(["Edit", "Write"]))
const editor = designer.union(tools.role(["WebSearch"]))
const developer = designer.union(tools.role(["Bash"]))
`)
  expect(config).toContain('role: developer.union(tools.role(["WebFetch"]))')
  expect(config).toContain('\n    scout: { role: reader, agentFile: ".claude/agents/scout.md" },\n')
})

test("however lists are shared, each recipe gives its list, and each role has a name of its own", () => {
  const ids = ["1 x.a", "Agent", "Bash", "Edit", "Glob", "Grep", "Read", "WebFetch", "s.a", "s.b", "é.a"]
  const holder = fc.record({ name: fc.constantFrom("a-reader", "b-lead", "c"), tools: fc.subarray(ids) })
  fc.assert(
    fc.property(fc.array(holder, { maxLength: 30, size: "max" }), (holders) => {
      const roles = sharedRoles([...holders, ...holders.slice(10)], new Set())
      const made = new Map()
      const cook = ({ base, added, removed }) =>
        [...(base ? made.get(base) : []), ...added].filter((id) => !removed.includes(id)).sort()
      for (const { name, recipe } of roles) {
        expect(name).toMatch(/^[a-z]\w*$/)
        made.set(name, cook(recipe))
      }
      expect(made.size).toBe(roles.length)
      for (const { tools } of holders) expect(cook(recipeFor(tools, roles))).toEqual(tools)
    }),
    { seed: 1, numRuns: 60 },
  )
})

test("a scope becomes the limit that its author meant, and init says so", async () => {
  const { user, stdout, grants } = await adopted(
    agents({
      a: "tools: Bash(git:*), Bash(npm test), Bash(rm *.log), WebFetch(domain:example.com), Skill(review)",
      b: "tools: Read(./docs/**), Edit(src), Write(*.md), Task(a, c)",
      c: "tools: Read(/docs), Grep",
    }),
  )
  const verdicts = (agent, tool, argument, values) =>
    values.map((value) => grants[agent].decide(tool, { [argument]: value }, { cwd: user.root }).verdict)
  for (const [agent, tool, argument, within, beyond] of [
    ["a", "Bash", "command", "git log -1", "gitk"],
    ["a", "Bash", "command", "npm test", "npm test --watch"],
    ["a", "Bash", "command", "git", "rm a.log"],
    ["a", "WebFetch", "url", "https://example.com/a", "https://example.org"],
    ["a", "Skill", "skill", "review", "deploy"],
    ["b", "Read", "file_path", "docs/a/b.md", ".env"],
    ["b", "Edit", "file_path", "src/a.ts", "test/src/a.ts"],
    ["b", "Write", "file_path", "docs/a.md", "a.ts"],
    ["b", "Agent", "subagent_type", "c", "general-purpose"],
    ["c", "Grep", "path", "docs", "."],
  ])
    expect(verdicts(agent, tool, argument, [within, beyond]), beyond).toEqual(["allow", "deny"])
  for (const told of [
    'a.md:4:8  "Bash(git:*)", "Bash(npm test)": Bash now takes only "git *", "npm test"',
    "runs unasked",
    '"git *" lets any program run',
    '"Bash(rm *.log)": left out',
    'Read and the search tools now take only "docs/**"',
  ])
    expect(stdout).toContain(told)
  expect(stdout).not.toContain("is ignored, so")
  expect(user.read("generated/agents.ts")).not.toContain("sandbox")
  await compiles(user)
})

test.each([
  ["Bash(git * main)", "Bash"],
  ["Bash(git:status)", "Bash"],
  ["Bash(git push:main)", "Bash"],
  ["Bash(git status, git diff)", "Bash"],
  ["Bash(git:*), Bash", "Bash"],
  ["Edit(~/notes/**)", "Edit"],
  ["Edit(src/**)\nmemory: project", "Edit"],
  ["Read(docs/**), Grep, Bash", "Read"],
  ["Grep(src/**)", "Grep"],
  ["Agent(Explore)", "Agent"],
  ["mcp__s__a(x)", "each tool"],
])("the scope in %j is reported, and limits nothing", async (list, tool) => {
  const { stdout, config } = await adopted({ [AGENT]: agentFile(`tools: ${list}`) })
  expect(stdout).toContain(`the agent keeps all of ${tool}`)
  expect(config).not.toMatch(/limits:|files:|subagents:/)
})

test("a limit on Edit is said not to bind a bare Write", async () => {
  const { stdout } = await adopted(
    agents({ a: "tools: Edit(src/**), Write", b: "tools: Edit(x/**), Write(x/**)" }),
  )
  expect(stdout.match(/This does not bind \w+/g)).toEqual(["This does not bind Write"])
})

test("a newer built-in stays in its file, and a typo goes", async () => {
  const { user, stdout } = await adopted({
    [AGENT]: agentFile("tools: Read, DesignSync, Grpe, WebFech, MultiEdti, Websearch, git, LS"),
  })
  expect(user.read(AGENT)).toBe(agentFile("tools: Read, DesignSync"))
  expect(stdout).toContain('"DesignSync" is a built-in that is newer')
  expect(stdout).not.toContain('unknown tool "DesignSync"')
  expect(stdout).toContain('Did you mean "Grep"?')
  await compiles(user)
})

test("rules on whole tools are carried over, the others stay, and the settings keep them all", async () => {
  const permissions = {
    allow: ["Bash(npm test:*)", "WebSearch"],
    ask: ["mcp__notes__add", "Bash(git push:*)"],
    deny: ["WebFetch", "mcp__notes__drop_*", "Read(.env*)", "Bash(rm:*)", "mcp__other"],
  }
  const { user, stdout, config, grants } = await adopted({
    ...settings(permissions),
    ".claude/settings.local.json": '{ "permissions": { "deny": ["Read"] } }',
    ...synced("notes", ["add", "drop_one", "drop_all"]),
    ...agents({ a: "tools: Read, Bash, WebFetch, mcp__notes", b: "" }),
  })
  expect(grants.a.tools).toEqual(["Bash", "Read", "notes.add"])
  expect(grants.b.can("WebFetch")).toBe(false)
  expect(config).toContain('never: tools.role(["WebFetch", "notes.drop_all", "notes.drop_one"])')
  expect(grants.a.decide("notes.add", {}).verdict).toBe("confirm")
  // An allow rule restricts nothing.
  expect(grants.a.decide("Bash", { command: "make" }).verdict).toBe("allow")

  const [carried, staying] = stdout
    .slice(stdout.indexOf("now in the policy"))
    .split("stay in the settings alone")
  const toldIn = (text) =>
    Object.values(permissions)
      .flat()
      .filter((rule) => text.includes(`"${rule}"`))
  expect(toldIn(carried)).toEqual(["mcp__notes__add", "WebFetch", "mcp__notes__drop_*"])
  expect(toldIn(staying)).toEqual([...permissions.allow, "Bash(git push:*)", ...permissions.deny.slice(2)])
  for (const [list, rules] of Object.entries(permissions))
    expect(JSON.parse(user.read(SETTINGS)).permissions[list]).toEqual(expect.arrayContaining(rules))
  await compiles(user)
})

test("settings alone are carried over too, unless Claude ignores them", async () => {
  expect((await adopted(settings({ deny: ["Write"] }))).grants.implementer.can("Write")).toBe(false)
  const { stdout, grants } = await adopted(settings({ deny: ["Write"] }, { cleanupPeriodDays: 0 }))
  expect(stdout).toContain("Claude ignores these settings")
  expect(grants.implementer.can("Write")).toBe(true)
})

test("the agent that the settings name is main, and keeps what only a session has", async () => {
  const { user, stdout, config, grants } = await adopted({
    ...settings({}, { agent: "a" }),
    ...agents({ a: "", b: "" }),
  })
  expect(config).toContain('main: "a",')
  expect(stdout).toContain('make "a" your own session')
  expect([grants.a.can("AskUserQuestion"), grants.b.can("AskUserQuestion")]).toEqual([true, false])
  expect(JSON.parse(user.read(SETTINGS)).agent).toBe("a")
})

test("memory that a list covers needs no hook", async () => {
  const { user, config } = await adopted({ [AGENT]: agentFile("tools: Read, Edit\nmemory: user") })
  expect(config).not.toContain(HOSTS)
  expect(user.read(AGENT)).toContain("tools: Read, Edit, Write\n")
})

test("Workflow goes only where it cannot be held, and init says so", async () => {
  const { stdout, grants } = await adopted(agents({ a: "tools: Workflow", b: "tools: Workflow, mcp__s__a" }))
  expect([grants.a.tools, grants.b.tools]).toEqual([["Workflow"], ["s.a"]])
  expect(stdout).toMatch(/lose Workflow[^:]*:\s"b"\./)
})

test("a setting that would lift the enforcement is told at once", async () => {
  const user = project({ ...settings({}, { disableAllHooks: true }), [AGENT]: agentFile("tools: Agent") })
  const { code, stdout } = await user.toolcrib(["init"])
  expect(code).toBe(0)
  expect(stdout).toMatch(/generate will refuse.*\n\.claude\/settings\.json:1:\d+ {2}disableAllHooks/)
})

test("a main agent does not lose a scope of Agent that Claude obeys", async () => {
  const files = agents({ a: "tools: Agent(Explore)", b: "tools: Read" })
  const { user, stdout } = await adopted({ ...settings({}, { agent: "a" }), ...files })
  expect(stdout).toContain('subagents cannot say "Agent(Explore)"')
  expect(agentFilesOf(user)).toMatchObject(files)
})

test.each([
  ["db-us", "db-uk"],
  ["notes-a", "notes-b"],
  ["notes", "notes-b"],
  ["notesA", "notesB"],
  ["app-us-prod", "app-uk-prod"],
])("beside %s, the tool of a server %s is kept", async (known, other) => {
  const text = agentFile(`tools: Read, mcp__${other}__query`)
  const { user, grants } = await adopted({ ".mcp.json": mcpJson(known), [AGENT]: text })
  expect(grants.a.tools).toEqual(["Read", `${other}.query`])
  expect(user.read(AGENT)).toBe(text)
  expect((await user.toolcrib(["lint"])).code).toBe(0)
})

test.each(["mcp__githb__x", "mcp__my-notse__x"])("%s may be real, so it is kept", async (name) => {
  const text = agentFile(`tools: Read, ${name}`)
  const { user, stdout, grants } = await adopted({
    ".mcp.json": mcpJson("github", "my-notes"),
    [AGENT]: text,
  })
  expect(stdout).toContain("configured elsewhere, or a typo")
  expect(grants.a.allowed).toEqual(["Read", name])
  expect(user.read(AGENT)).toBe(text)
})

test("in a subfolder, it tells of the agents above and where to run it", async () => {
  const user = project({ [AGENT]: agentFile("tools: Read"), "src/x": "" })
  const { stdout } = await user.toolcrib(["init"], { cwd: "src" })
  expect(stdout).toContain("1 agent file above, in ../.claude/agents")
  expect(stdout).toContain(`run toolcrib init in ${user.root}.`)
  expect((await user.toolcrib(["init"])).stdout).not.toContain("above")
})

test.each([{}, { [AGENT]: agentFile("tools: Read") }])("it tells of a broken .mcp.json", async (files) => {
  const { stdout } = await project({ ...files, ".mcp.json": "{" }).toolcrib(["init"])
  expect(stdout).toMatch(/could not be read.*\n\.mcp\.json:1:2 {2}it is not JSON/)
})

test("of two files with one name, neither is governed, and the role is that of the one Claude loads", async () => {
  const { stdout, config } = await adopted({
    [AGENT]: agentFile("tools: Bash"),
    ".claude/agents/b.md": agentFile("tools: Read"),
  })
  expect(config).toContain('// a: { role: tools.role(["Read"])')
  expect(stdout).toContain("another file has the same name")
})

test("names stay text in the config", async () => {
  const names = ["__proto__", 'x" }); process.exit(9); //', "a\u2028b */"]
  const files = names.map((name, at) => [
    `.claude/agents/${at}"\n.md`,
    agentFile(`tools: ${at ? "Agent" : "Read"}`, JSON.stringify(name)),
  ])
  const { grants } = await adopted({
    ...Object.fromEntries(files),
    ...synced('s"); process.exit(9) //\u2028', ['t"]); process.exit(9) //\n']),
    ...settings({ deny: ["mcp__s*"] }),
    ".claude/agents/left.md": agentFile(
      "tools: mcp__unsynced",
      JSON.stringify("b\nprocess.exit(9)\u2028process.exit(9)"),
    ),
  })
  expect(Object.keys(grants).sort()).toEqual(names.sort())
})

test("with no file that Claude loads, it writes the first config and says why", async () => {
  const { stdout, grants } = await adopted({ [AGENT]: "---\nname: a\n---\n" })
  expect(stdout).toContain("it has no description")
  expect(Object.keys(grants)).toEqual(["implementer", "reviewer"])
})

test("a config in another folder names the files from there, and none is overwritten", async () => {
  const user = project(agents({ a: "tools: Read", b: "tools: Agent" }))
  const named = ["--config", "policy/toolcrib.config.ts"]
  expect((await user.toolcrib(["init", ...named])).stdout).toContain("a config that lies beside .claude")
  expect(await user.toolcrib(["generate", ...named])).toMatchObject({ code: 0 })
  expect(user.read(named[1])).toContain('agentFile: "../.claude/agents/a.md"')
  user.write({ [named[1]]: "mine" })
  expect((await user.toolcrib(["init", ...named])).code).toBe(1)
  expect(user.read(named[1])).toBe("mine")
})
