import { expect, test } from "vitest"
import { project, typeCheck } from "../support/project.js"
import { AGENT, agentFile, agentFilesOf, grantsOf, mcpJson, synced } from "./support.js"

async function adopted(files) {
  const user = project(files)
  const before = agentFilesOf(user)
  const { code, stdout } = await user.toolcrib(["init"])
  expect(code).toBe(0)
  expect(agentFilesOf(user)).toEqual(before)
  expect(await user.toolcrib(["generate"])).toMatchObject({ code: 0, stderr: "" })
  return { user, stdout, grants: await grantsOf(user) }
}

test("the config grants what is in effect, tells what is not, and type-checks", async () => {
  const { user, stdout, grants } = await adopted({
    ".mcp.json": mcpJson("Google Sheets", "github"),
    ...synced("notes", ["search", "get.one", "drop"]),
    [AGENT]: agentFile("tools: Read, grep, LS, KillBash, Bash(git:*)"),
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
  for (const told of ['"grep"', '"LS"', "has all of Bash", "with 3 agents"]) expect(stdout).toContain(told)
  expect(user.read(AGENT)).toContain("tools: Read, Bash, TaskStop\n")
  expect(await typeCheck(user, ["toolcrib.config.ts"], { options: { skipLibCheck: true } })).toMatchObject({
    code: 0,
  })
})

test.each([
  ["allowed_tools: Read", "every tool of the session", "Bash"],
  ["disallowedTools: Agent", "every tool of the session", "Write"],
  ["tools: Read, Task", "with Agent it can start", "Agent"],
  ["tools: Read, mcp__github", 'all of "github"', "Read"],
  ["tools: Grep\nmemory: project", "memory gives", "Write"],
  ["tools: Read\nmcpServers: [x]", "mcpServers gives", "Read"],
])("a file with %j keeps its role, is left alone, and the reason is told", async (lines, why, held) => {
  const { user, stdout, grants } = await adopted({ [AGENT]: agentFile(lines) })
  expect(stdout).toContain(why)
  expect(user.read("toolcrib.config.ts")).toContain('// agentFile: ".claude/agents/a.md"')
  expect(grants.a.can(held)).toBe(true)
  expect(user.read(AGENT)).toBe(agentFile(lines))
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

test.each(["mcp__githb__x", "mcp__GitHub", "mcp__my-notse__x"])(
  "%s may be real, so its file is left alone",
  async (name) => {
    const text = agentFile(`tools: Read, ${name}`)
    const { user, stdout } = await adopted({ ".mcp.json": mcpJson("github", "my-notes"), [AGENT]: text })
    expect(stdout).toContain("a typo or a server configured elsewhere")
    expect(user.read("toolcrib.config.ts")).toContain("// agentFile:")
    expect(user.read(AGENT)).toBe(text)
  },
)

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

test("of two files with one name, the one that Claude loads is carried over", async () => {
  const { stdout, grants } = await adopted({
    [AGENT]: agentFile("tools: Bash"),
    ".claude/agents/b.md": agentFile("tools: Read"),
  })
  expect(grants.a.tools).toEqual(["Read"])
  expect(stdout).toContain("another file has the same name")
})

test("names stay text in the config", async () => {
  const names = ["__proto__", 'x" }); process.exit(9); //', "a\u2028b */"]
  const files = names.map((name, at) => [
    `.claude/agents/${at}"\n.md`,
    agentFile(`tools: ${at ? "Agent" : "Read"}`, JSON.stringify(name)),
  ])
  const { grants } = await adopted(Object.fromEntries(files))
  expect(Object.keys(grants).sort()).toEqual(names.sort())
})

test("with no file that Claude loads, it writes the first config and says why", async () => {
  const { stdout, grants } = await adopted({ [AGENT]: "---\nname: a\n---\n" })
  expect(stdout).toContain("it has no description")
  expect(Object.keys(grants)).toEqual(["implementer", "reviewer"])
})

test("a config in another folder names the files from there, and none is overwritten", async () => {
  const user = project({ [AGENT]: agentFile("tools: Read") })
  const named = ["--config", "policy/toolcrib.config.ts"]
  await user.toolcrib(["init", ...named])
  expect(user.read(named[1])).toContain('agentFile: "../.claude/agents/a.md"')
  user.write({ [named[1]]: "mine" })
  expect((await user.toolcrib(["init", ...named])).code).toBe(1)
  expect(user.read(named[1])).toBe("mine")
})
