import { expect, test } from "vitest"
import { CLI, cleanEnv, exec, project } from "../support/project.js"

const CAPS = ["--max-old-space-size=256"]
const capped = (user, args) =>
  exec(process.execPath, [...CAPS, ...args], { cwd: user.root, env: cleanEnv(user.root), timeout: 30_000 })

const PRELUDE = `import { definePolicy, mcpServer, registry } from "toolcrib"
import { compilePolicy, openSession, parseToolConfig, restoreSession } from "toolcrib/hierarchy"
const list = (count, make) => Array.from({ length: count }, (_, at) => make(at))
const tools = registry([mcpServer("s", list(5000, (at) => "tool_" + at))])
const agents = compilePolicy(definePolicy({ registry: tools, agents: { a: { role: tools.all } } }))
const row = (rest) => '{"version":1,"agent":"a",' + rest + "}"
`

test.each([
  ["too many levels", "openSession(agents.a, { levels: list(1e6, () => ({})) })", "at most 1000"],
  ["too many names", `parseToolConfig('{"only":[' + '"a",'.repeat(2e6) + '"a"]}', agents)`, "at most 50000"],
  [
    "wrong names by the million",
    'openSession(agents.a, { levels: Array(100).fill({ only: list(5e4, (at) => "s.x" + at) }) })',
    "unknown tool",
  ],
  [
    "wrong values by the million",
    "openSession(agents.a, { levels: Array(100).fill({ only: list(5e4, () => 1) }) })",
    "expected a",
  ],
  [
    "wrong keys by the million",
    `parseToolConfig("{" + list(5e5, (at) => '"k' + at + '":1') + "}", agents)`,
    "unknown key",
  ],
  [
    "deep nesting",
    `parseToolConfig('{"only":' + "[".repeat(1e6) + "]".repeat(1e6) + "}", agents)`,
    "expected a",
  ],
  ["a long name", 'agents.a.narrow({ allowedTools: ["s".repeat(1e7)] })', "unknown tool"],
  ["a long row", 'restoreSession(agents, row(" ".repeat(2e7)))', "is longer than"],
  [
    "a row of wrong values",
    `restoreSession(agents, row('"tools":[' + "1,".repeat(4e6) + "1]"))`,
    "expected a",
  ],
])("%s: refused under a cap on memory and time", async (_, code, text) => {
  const user = project({
    "run.js": `${PRELUDE}try { ${code} } catch (error) { console.log(error._tag, error.message) }`,
  })
  const { stdout, ...rest } = await capped(user, ["run.js"])
  expect(rest).toEqual({ code: 0, stderr: "" })
  expect(stdout).toMatch(/^(Invalid\w+|UnknownTool)Error /)
  expect(stdout).toContain(text)
  expect(stdout.length).toBeLessThan(20_000)
})

test.each([
  [
    "an agent file",
    { ".claude/agents/a.md": `---\nname: a\ntools: ${"Read, ".repeat(1e6)}\n---\n` },
    ["lint"],
  ],
  [
    "a tool list",
    {
      ".mcp.json": '{ "mcpServers": { "s": { "toolsFile": "tools.json" } } }',
      "tools.json": JSON.stringify({
        tools: Array.from({ length: 1e5 }, (_, at) => ({ name: `t${at}`, inputSchema: { type: "object" } })),
      }),
    },
    ["sync"],
  ],
])("%s past its limit is refused under the same cap", async (_, files, args) => {
  const { code, stdout, stderr } = await capped(project(files), [CLI, ...args])
  expect([1, 2]).toContain(code)
  expect(stdout + stderr).toMatch(/(larger|more) than/)
})
