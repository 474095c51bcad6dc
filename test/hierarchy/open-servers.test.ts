import { absent, definePolicy, mcpServer, openServer, registry, toolset } from "toolcrib"
import {
  compilePolicy,
  openSession,
  parseToolConfig,
  resolveToolConfig,
  restoreSession,
  toolRows,
} from "toolcrib/hierarchy"
import { guard, memoryLedger } from "toolcrib/runtime"
import { expect, test } from "vitest"

const tools = registry([
  toolset(["send"]),
  mcpServer("github", ["list"], { app: "GitHub" }),
  openServer("tenant_*", { tags: ["untrusted"] }),
])
const tenants = tools.server("tenant_*")
const compile = (parts) =>
  compilePolicy(
    definePolicy({
      registry: tools,
      agents: {
        all: { role: tools.role(["send"]).union(tenants) },
        ticked: { role: tools.role(["send"]), mayEnable: tools.all },
        none: { role: tools.role(["send"]) },
      },
      ...parts,
    }),
  )
const agents = compile()
const servers = { tenant_crm: ["find", "delete"], tenant_wiki: ["read"] }

test.each([
  ["all", [], ["send", "tenant_crm.delete", "tenant_crm.find", "tenant_wiki.read"]],
  ["all", [{ disabled: ["mcp__tenant_crm__delete", "tenant_wiki.*"] }], ["send", "tenant_crm.find"]],
  ["all", [{ disabled: ["tenant_*.*"] }], ["send"]],
  ["ticked", [], ["send"]],
  [
    "ticked",
    [{ enabled: ["tenant_crm.find", "tenant_crm.dropped", "tenant_down.*"] }],
    ["send", "tenant_crm.find"],
  ],
  ["none", [{ enabled: ["tenant_*.*"] }], ["send"]],
])("agent %s under %j holds %j", (name, levels, expected) => {
  const session = openSession(agents[name], { levels, servers: { ...servers, tenant_down: null } })
  expect(session.tools).toEqual(expected)
  expect(restoreSession(agents, JSON.stringify(session)).tools).toEqual(expected)
})

test("until a session fills it, an open source gives no tool", () => {
  expect([agents.all.allowed, openSession(agents.all).tools]).toEqual([["send"], ["send"]])
  expect(["tenant_crm.find", "mcp__tenant_____"].map((name) => agents.all.can(name))).toEqual([false, false])
  expect(openSession(agents.all).toJSON().version).toBe(1)
})

test("a session never grows, and a denial made before it was filled stands", () => {
  const session = openSession(agents.all, { servers: { tenant_crm: ["find", "old"] } })
  expect(openSession(session, { servers }).tools).toEqual(["send", "tenant_crm.find"])
  expect(restoreSession(agents, session.toJSON(), { servers }).tools).toEqual(["send", "tenant_crm.find"])
  const inOutage = restoreSession(agents, session.toJSON(), { servers: { tenant_crm: null } })
  expect(inOutage.toJSON()).toEqual(session.toJSON())
  const narrowed = agents.all.narrow({ disallowedTools: ["tenant_crm.delete"] })
  expect(openSession(narrowed, { servers }).can("tenant_crm.delete")).toBe(false)
})

test("a server's names stop no session, and one that cannot be told from another is left out", () => {
  const names = ["a.b", "a_b", "", "*", "ok", "ok", "__proto__", "n".repeat(300), null]
  const session = openSession(agents.all, { servers: { tenant_a: [...names, "_y"], tenant_a_: ["y"] } })
  expect(session.tools).toEqual(["send", "tenant_a.__proto__", "tenant_a.ok"])
  for (const server of ["github", "other", "tenant_a.b", "tenant_a__b"])
    expect(() => openSession(agents.all, { servers: { [server]: [] } })).toThrow('must match "tenant_*"')
})

test("restrictions and rules bind each of its tools", async () => {
  const { a } = compile({
    agents: { a: { role: tools.all, confirm: tenants, limits: { "tenant_*.*": { force: absent() } } } },
    rules: [
      { atMost: 2, of: tenants },
      { after: tools.tagged("untrusted"), deny: tools.role(["send"]) },
    ],
  })
  const ledger = memoryLedger()
  const codeOf = async (call, offered = servers) =>
    (await guard(openSession(a, { servers: offered }), { ledger }).admit(call)).code
  expect(await codeOf({ tool: "tenant_crm.find" })).toBe("needs-approval")
  expect(await codeOf({ tool: "tenant_crm.find", input: { force: true } })).toBe("limit")
  expect(await codeOf({ tool: "tenant_crm.find", approved: true })).toBe("approved")
  expect(await codeOf({ tool: "mcp__tenant_wiki__read", approved: true })).toBe("approved")
  expect(await codeOf({ tool: "tenant_crm.delete", approved: true })).toBe("budget")
  expect(await codeOf({ tool: "send" }, {})).toBe("history")

  const left = registry([toolset(["send", "read"])])
  const rules = [{ after: left.role(["read"]), deny: left.role(["send"]) }]
  const { b } = compilePolicy(definePolicy({ registry: left, agents: { b: { role: left.all } }, rules }))
  expect((await guard(b, { ledger }).admit({ tool: "send" })).code).toBe("history")
})

test("a name that is not on offer is ignored in a session, and an error on the admin's form", () => {
  const level = { name: "admin", enabled: ["tenant_crm.fnd"] }
  expect(resolveToolConfig([level], [], agents.ticked, { servers }).ignored).toEqual([
    { level: "admin", field: "enabled", tool: "tenant_crm.fnd", reason: "not on offer" },
  ])
  expect(parseToolConfig(level, agents)).toEqual(level)
  expect(parseToolConfig(level, agents, { servers: { tenant_crm: null } })).toEqual(level)
  expect(() => parseToolConfig(level, agents, { servers })).toThrow('Did you mean "tenant_crm.find"?')
  for (const name of ["tenat_crm.find", "tenant_crm", "tenant_c*.find", "tenant_crm.find(x)"])
    expect(() => parseToolConfig({ disabled: [name] }, agents)).toThrow("unknown tool")
})

test("toolRows gives each tool, whether it is on, and the highest level that locks it", () => {
  const levels = [
    { name: "plan", disabled: ["tenant_crm.delete"] },
    { name: "admin", enabled: ["tenant_crm.*", "github.list"], disabled: ["send", "tenant_crm.delete"] },
  ]
  const row = (tool, server, on, lockedBy = null, needsApp = null) => ({
    tool,
    server,
    on,
    lockedBy,
    needsApp,
  })
  expect(toolRows(agents.ticked, { levels, servers })).toEqual([
    row("github.list", "github", true, null, "GitHub"),
    row("send", null, false, "admin"),
    row("tenant_crm.delete", "tenant_crm", false, "plan"),
    row("tenant_crm.find", "tenant_crm", true),
    row("tenant_wiki.read", "tenant_wiki", false),
  ])
  expect(toolRows(agents.none, { servers })).toEqual([row("send", null, true)])
})
