import assert from "node:assert/strict"
import { definePolicy, mcpServer, registry } from "toolcrib"
import { claudeArgs, claudeOptions } from "toolcrib/claude"
import { compilePolicy } from "toolcrib/hierarchy"
import { idsOf, randomServers } from "./inputs.js"
import { duration, sample, table, timeCalls } from "./measure.js"

const rows = [30, 1000, 10_000].map((size) => {
  const servers = randomServers(size)
  const tools = registry(
    Object.entries(servers).map(([name, list]) => mcpServer(name, list, { local: false })),
  )
  const role = tools.role(sample(idsOf(servers), size * 0.4))
  const { agent } = compilePolicy(definePolicy({ registry: tools, agents: { agent: { role } } }))
  assert.deepEqual(claudeOptions(agent).allowedTools, agent.allowed)
  // A new grant each time, as a session is, so that no list has been worked out before.
  const times = timeCalls(
    { claudeOptions: () => claudeOptions(agent.narrow({})), claudeArgs: () => claudeArgs(agent.narrow({})) },
    5,
  )
  return { tools: size, claudeOptions: duration(times.claudeOptions), claudeArgs: duration(times.claudeArgs) }
})
table("Claude's options for a new grant of 40% of the tools", rows)
