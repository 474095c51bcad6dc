import assert from "node:assert/strict"
import { createMongoAbility } from "@casl/ability"
import { definePolicy, mcpServer, registry } from "toolcrib"
import { compilePolicy, openSession, resolveToolConfig, restoreSession } from "toolcrib/hierarchy"
import { fromJson, idsOf, randomServers } from "./inputs.js"
import { duration, ratio, sample, table, timeCalls } from "./measure.js"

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
