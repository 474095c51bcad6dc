import { reachable } from "../runtime/lists.js"
import type { AgentSpec } from "./policy.js"

/** The tools that an agent has by default: its role, and `Agent` if it has subagents. */
export function defaultsOf({ role, subagents }: AgentSpec): readonly string[] {
  return subagents?.length && !role.has("Agent") ? [...role.tools, "Agent"].sort() : role.tools
}

/** The field that puts `id` into an agent's ceiling, if any does. */
export function grantingField(agent: AgentSpec, id: string): "role" | "mayEnable" | "subagents" | undefined {
  if (agent.role.has(id)) return "role"
  if (id === "Agent" && agent.subagents?.length) return "subagents"
  return agent.mayEnable?.has(id) ? "mayEnable" : undefined
}

type Links = Pick<AgentSpec, "subagents" | "reaches">

/** Every agent that `name` gets to, itself first, each with the agent before it on a shortest way. */
export function reachOf(
  agents: Readonly<Record<string, Links>>,
  name: string,
): ReadonlyMap<string, string | undefined> {
  return reachable(name, (from) => [...(agents[from]?.subagents ?? []), ...(agents[from]?.reaches ?? [])])
}

/** The agents on the way to `name`, from the start of `reach`. */
export function wayTo(reach: ReadonlyMap<string, string | undefined>, name: string): readonly string[] {
  const way: string[] = []
  for (let step: string | undefined = name; step !== undefined; step = reach.get(step)) way.push(step)
  return way.reverse()
}
