import { definePolicy, openServer, registry, toolset } from "toolcrib"
import { advertiser, grantedTo, rewrite } from "toolcrib/advertise"
import { compilePolicy, openSession } from "toolcrib/hierarchy"
import { guard } from "toolcrib/runtime"
import { expect, test } from "vitest"
import { agents } from "./policy.js"

const named = (...names) => names.map((name) => ({ name, description: "", input_schema: {} }))
const observing = grantedTo(guard(agents.none, { mode: "observe" }))
const hosted = { type: "mcp", server_label: "notes" }

test.each([
  ["anthropic", { tools: [...named("read", "unknown"), { type: "mcp_toolset", mcp_server_name: "other" }] }],
  [
    "anthropic",
    { mcp_servers: [{ name: "notes" }], tools: named("new"), tool_choice: { type: "tool", name: "new" } },
  ],
  ["openaiResponses", { tools: [hosted, { type: "file_search" }], tool_choice: { ...hosted, name: "new" } }],
  ["openaiChat", { tools: [{ type: "function", function: { name: "unknown" } }], web_search_options: {} }],
  [
    "gemini",
    { config: { tools: [{ mcpServers: [{}] }, { callTool() {} }, { functionDeclarations: named("x") }] } },
  ],
])("when observing, a request for %s stays as it is", (format, request) => {
  expect(advertiser(agents, [observing])[format](request)).toEqual(request)
})

test("the application's own steps, and a second grant that enforces, still drop tools", () => {
  const own = (tools) => tools.filter(({ name }) => !["old", "notes.create"].includes(name))
  const tools = [...["old", "new"].map((name) => ({ type: "function", name })), hosted]
  expect(advertiser(agents, [observing, own]).openaiResponses({ tools }).tools).toEqual([
    tools[1],
    { ...hosted, allowed_tools: ["get-one", "search"] },
  ])
  const both = advertiser(agents, [observing, grantedTo(agents.reader)])
  expect(both.anthropic({ tools: named("read", "write", "new") }).tools).toEqual(named("read"))
})

const tools = registry([toolset(["web_search", "mail"]), openServer("tenant_*")])
const compiled = (more) =>
  compilePolicy(definePolicy({ registry: tools, agents: { a: { role: tools.all } }, ...more }))

test("the policy's mode holds for a grant, and a guard's own comes first", () => {
  const own = compiled({ mode: "observe" })
  const shown = (source) => advertiser(own, [grantedTo(source)]).anthropic({ tools: named("new") }).tools
  expect([shown(own.a), shown(guard(own.a, { mode: "enforce" }))]).toEqual([named("new"), undefined])
})

test("each session is shown the tools of its own servers", () => {
  const own = compiled()
  const advertise = advertiser(own, [
    grantedTo((session) => session),
    rewrite("tenant_crm.find", { description: "Ours." }),
  ])
  const request = { tools: named("mcp__tenant_crm__find", "mcp__tenant_crm__wipe") }
  const shown = (tenant_crm) =>
    advertise.anthropic(request, openSession(own.a, { servers: { tenant_crm } })).tools
  expect(shown(["find"])).toMatchObject([{ name: "mcp__tenant_crm__find", description: "Ours." }])
  expect([shown(["wipe"]), shown(null)]).toEqual([named("mcp__tenant_crm__wipe"), undefined])
})

const [search, mail] = [tools.role(["web_search"]), tools.role(["mail"])]

test.each([
  ["is counted by", { atMost: 1, of: search }],
  ["sets off", { after: search, deny: mail }],
  ["is refused by", { after: mail, deny: search }],
  ["unlocks", { until: search, deny: mail }],
])("a tool that the provider runs, and that %s a history rule, is unenforceable", (_, rule) => {
  const own = compiled({ rules: [rule] })
  const advertise = advertiser(own, [grantedTo(own.a)])
  expect(() => advertise.openaiResponses({ tools: [{ type: "web_search" }] })).toThrow(
    expect.objectContaining({ _tag: "UnenforceableError" }),
  )
})
