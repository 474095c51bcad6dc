import KINDS from "../limits/all.js"
import type { KnownTool } from "../registry/does.js"
import type { RegistryIndex } from "../registry/registry-data.js"
import type { ContextTypes } from "../runtime/policy-data.js"
import { inside } from "../runtime/problems.js"
import { type Reader, type Readers, shape } from "../runtime/readers.js"
import { fieldReaders } from "../runtime/restriction.js"
import { quote } from "../runtime/text.js"
import { checkBypasses } from "./bypasses.js"
import { ceilingOf } from "./ceiling.js"
import { type NameReaders, someText } from "./name-readers.js"
import type { AgentSpec } from "./policy.js"
import { checkEveryTool, limitsReader } from "./read-limits.js"

/** Reads the agent of this name. */
export function agentReader(
  index: RegistryIndex,
  { role, agents }: NameReaders,
  context: ContextTypes,
): (name: string) => Reader<AgentSpec> {
  const limits = limitsReader(index, context)
  return (name) => (problems, outer, value) => {
    const place = { ...inside(outer, name), where: `agent ${quote(name)}` }
    const readers = {
      role,
      mayEnable: role,
      subagents: agents,
      reaches: agents,
      confirm: role,
      ...fieldReaders(KINDS),
      limits,
      confirmUnless: limits,
      agentFile: someText,
    }
    const before = problems.found.length
    const agent = shape(readers as Readers<AgentSpec>, ["role"])(problems, place, value)
    // What was misread would report routes that are not there.
    const ceiling = () => ceilingOf(agent, index.starters).map((id) => index.tools.get(id) as KnownTool)
    for (const field of problems.found.length === before ? (["limits", "confirmUnless"] as const) : [])
      checkEveryTool(problems, inside(place, field), agent[field], ceiling, context)
    if (problems.found.length === before) checkBypasses(problems, place, agent, index)
    return agent
  }
}
