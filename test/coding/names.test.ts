import { join } from "node:path"
import { expect, test } from "vitest"
import { grantedBuiltIns, hostArguments, translate } from "../../src/hosts/coding/built-ins.js"
import { McpNames } from "../../src/hosts/coding/mcp-names.js"
import { unenforceable } from "../../src/hosts/coding/unenforceable.js"
import { compiled } from "../../src/project/config.js"
import { UnenforceableError } from "../../src/runtime/errors.js"
import { project } from "../support/project.js"

const BUILT_INS = {
  view: { as: ["Read"], args: { path: "file_path", why: null } },
  sh: { as: ["Bash"], args: { line: "command" }, calls: () => "Not today." },
}

function grantOf(tools) {
  const sources = [
    { builtIn: true, tools: { Read: "Read", Bash: "Bash" } },
    { server: "a", tools: { "a.b_c": "mcp__a__b_c", "a.d": "mcp__a__d", "a.e": "mcp__a__e" } },
    { server: "a_b", tools: { "a_b.c": "mcp__a_b__c" } },
  ]
  return compiled({ sources, agents: { one: { tools } } }).grants.one
}

test.each(["gemini", "opencode", "codex"])("an open server fails generate on %s", async (host) => {
  const user = project({
    "toolcrib.config.ts": `import { definePolicy, openServer, registry } from "toolcrib"
      const tools = registry([openServer("tenant_*", { local: false })])
      export default definePolicy({ registry: tools, main: "lead", hosts: ["${host}"], agents: { lead: { role: tools.all } } })`,
  })
  const { code, stderr } = await user.toolcrib(["generate"])
  expect(stderr).toContain(`${host} cannot hold agent "lead" to its grant with "role"`)
  expect(code).toBe(1)
})

test("a built-in is translated both ways, and shown to those who hold its counterpart", () => {
  expect(translate(BUILT_INS, "view", { path: "a", why: "b" })).toEqual({
    calls: [{ tool: "Read", input: { file_path: "a" } }],
  })
  expect(hostArguments(BUILT_INS.view, { file_path: "/a" })).toEqual({ path: "/a" })
  expect(grantedBuiltIns(BUILT_INS, grantOf(["Read"]))).toEqual(["view"])
})

test.each([
  ["Read", { file_path: "a" }, "no tool of the policy"],
  ["constructor", {}, "no tool of the policy"],
  ["view", { path: "a", file_path: "b" }, 'the argument "file_path"'],
  ["sh", { line: "ls" }, "Not today."],
])("%s with %j is refused", (name, input, reason) => {
  expect(translate(BUILT_INS, name, input).refusal).toContain(reason)
})

test("a name stands for one tool, and holding one that shares its name is an error", () => {
  const names = new McpNames("host", grantOf([]).catalog, (server, tool) => `${server}_${tool}`, ["a_e"])
  expect(["a_d", "a_b_c", "a_e"].map((name) => names.find(name)?.id)).toEqual(["a.d", undefined, undefined])
  expect(names.granted(grantOf(["a.d"]))).toMatchObject([{ name: "a_d" }])
  expect(() => names.granted(grantOf(["a_b.c"]))).toThrow('both "a_b.c" and "a.b_c" "a_b_c"')
  expect(() => names.granted(grantOf(["a.e"]))).toThrow("a built-in")
})

test("what a host cannot enforce is told at its field", () => {
  const { root } = project({ "c.ts": "definePolicy({ agents: {\n one: {\n  confirm: [] } },\n rules: [] })" })
  const errors = ["confirm", "rules"].map((field) => new UnenforceableError("host", "one", field, "no."))
  expect(unenforceable({ config: join(root, "c.ts") }, errors).findings).toMatchObject([
    { line: 3, column: 3, message: 'host cannot hold agent "one" to its grant with "confirm": no.' },
    { line: 4, column: 2 },
  ])
})
