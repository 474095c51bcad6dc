import assert from "node:assert/strict"
import { createMongoAbility } from "@casl/ability"
import { definePolicy, emails, fromContext, mcpServer, openServer, registry, toolset } from "toolcrib"
import { compilePolicy, openSession, resolveToolConfig, restoreSession } from "toolcrib/hierarchy"
import { fromJson, idsOf, randomServers } from "./inputs.js"
import { duration, random, ratio, sample, table, timeCalls } from "./measure.js"

const rows = []
for (const size of [30, 1000, 10_000]) {
  const servers = randomServers(size)
  const ids = idsOf(servers).sort()
  const role = sample(ids, size * 0.2)
  const tools = registry(Object.entries(servers).map(([name, list]) => mcpServer(name, list)))
  const agents = compilePolicy(
    definePolicy({ registry: tools, agents: { agent: { role: tools.role(role), mayEnable: tools.all } } }),
  )
  const levels = fromJson(
    ["organization", "repository", "project", "issue"].map((name) => ({
      name,
      enabled: sample(ids, size * 0.1),
      disabled: sample(ids, Math.ceil(size * 0.03)),
    })),
  )

  const jobs = {
    openSession: () => openSession(agents.agent, { levels }).tools,
    // CASL checks neither the shape nor the names. In it a later rule wins, so the denials come last.
    CASL: () => {
      const rules = [{ action: "call", subject: role }]
      for (const level of levels) rules.push({ action: "call", subject: level.enabled })
      for (const level of levels) rules.push({ action: "call", subject: level.disabled, inverted: true })
      const ability = createMongoAbility(rules)
      return ids.filter((id) => ability.can("call", id))
    },
    restoreSession: () => restoreSession(agents, row, { levels }).tools,
    resolveToolConfig: () => resolveToolConfig(levels, [], agents.agent).enabled,
  }
  const row = fromJson(openSession(agents.agent, { levels }))
  for (const job of Object.values(jobs)) assert.deepEqual(job(), jobs.CASL())
  const times = timeCalls(jobs)
  const each = Object.entries(times).map(([name, time]) => [name, duration(time)])
  rows.push({
    tools: size,
    ...Object.fromEntries(each),
    "CASL / openSession": ratio(times.CASL, times.openSession),
  })
}
table("Four JSON levels to a list of tools", rows)

const tools = registry([toolset({ send: { args: ["to"] } }), openServer("tenant_*")])
const tenants = compilePolicy(
  definePolicy({
    registry: tools,
    context: { contacts: "string[]" },
    agents: { agent: { role: tools.all, limits: { send: { to: emails(fromContext("contacts")) } } } },
  }),
)
table(
  "A tenant's session, to its first verdict",
  [
    [100, 0],
    [1000, 0],
    [10_000, 0],
    [1, 30],
    [1, 300],
    [1, 3000],
  ].map(([contacts = 0, offered = 0]) => {
    const options = fromJson({
      context: { contacts: Array.from({ length: contacts }, () => `u${random(1e9)}@example.com`) },
      servers: { tenant_crm: Array.from({ length: offered }, (_, at) => `tool_${random(1e9)}_${at}`) },
    })
    const input = { to: options.context.contacts.at(-1) }
    const session = openSession(tenants.agent, options)
    const stored = JSON.stringify(session)
    assert.equal(session.tools.length, offered + 1)
    const jobs = {
      openSession: () => openSession(tenants.agent, options).decide("send", input).verdict,
      restoreSession: () => restoreSession(tenants, stored).decide("send", input).verdict,
      "a later verdict": () => session.decide("send", input).verdict,
    }
    for (const job of Object.values(jobs)) assert.equal(job(), "allow")
    const each = Object.entries(timeCalls(jobs)).map(([name, time]) => [name, duration(time)])
    return { contacts, "open server's tools": offered, ...Object.fromEntries(each) }
  }),
)
