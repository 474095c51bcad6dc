import KINDS from "../limits/all.js"
import type { RegistryIndex } from "../registry/registry-data.js"
import { dictionary } from "../runtime/lists.js"
import { inside } from "../runtime/problems.js"
import { type Reader, type Readers, shape } from "../runtime/readers.js"
import { fieldReaders, limitReader } from "../runtime/restriction.js"
import { quote } from "../runtime/text.js"
import { checkBypasses } from "./bypasses.js"
import { type NameReaders, someText } from "./name-readers.js"
import type { AgentSpec } from "./policy.js"

const readLimit = limitReader(KINDS)

/** Reads the agent of this name. */
export function agentReader(
  index: RegistryIndex,
  { role, agents }: NameReaders,
): (name: string) => Reader<AgentSpec> {
  return (name) => (problems, outer, value) => {
    const place = { ...inside(outer, name), where: `agent ${quote(name)}` }
    const limits: Reader<unknown> = (_, at, given) => {
      const byTool = Object.entries(problems.fields(at, given)).map(([tool, byArgument]) => {
        index.check(problems, inside(at, tool), tool)
        const on = { ...inside(at, tool), where: `the limits on ${quote(tool)} of ${place.where}` }
        const args = index.tools.get(tool)?.spec.args
        const read = Object.entries(problems.fields(on, byArgument)).map(([argument, limit]) => {
          if (args && !args.includes(argument))
            problems.unknown(
              inside(on, argument),
              "argument",
              argument,
              args,
              `It takes ${args.join(", ") || "none"}.`,
            )
          return [argument, readLimit(problems, inside(on, argument), limit)] as const
        })
        return [tool, dictionary(read)] as const
      })
      return dictionary(byTool)
    }
    const readers = {
      role,
      mayEnable: role,
      subagents: agents,
      reaches: agents,
      confirm: role,
      ...fieldReaders(KINDS),
      limits,
      agentFile: someText,
    }
    const before = problems.found.length
    const agent = shape(readers as Readers<AgentSpec>, ["role"])(problems, place, value)
    // What was misread would report routes that are not there.
    if (problems.found.length === before) checkBypasses(problems, place, agent, index)

    for (const field of ["subagents", "confirm", "files", "limits"] as const) {
      if (agent.agentFile === undefined || agent[field] === undefined) continue
      const hint = "An agent file enforces tool names only. Remove one of the two."
      problems.add(inside(place, field), `${field} cannot stand beside agentFile`, { hint })
    }
    return agent
  }
}
