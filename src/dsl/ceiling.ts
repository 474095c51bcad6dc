import { reachable, sorted } from "../runtime/lists.js"
import type { AgentSpec } from "./policy.js"

/** The tools that an agent has by default: its role and, if it has subagents, the registry's `starters`. */
export function defaultsOf({ role, subagents }: AgentSpec, starters: readonly string[]): readonly string[] {
  return subagents?.length ? sorted([...role.tools, ...starters]) : role.tools
}

/** Every tool that it could hold. */
export function ceilingOf(agent: AgentSpec, starters: readonly string[]): readonly string[] {
  const defaults = defaultsOf(agent, starters)
  return agent.mayEnable ? [...new Set([...defaults, ...agent.mayEnable.tools])] : defaults
}

/** The field that puts `id` into an agent's ceiling, if any does. */
export function grantingField(
  agent: AgentSpec,
  id: string,
  starters: readonly string[],
): "role" | "mayEnable" | "subagents" | undefined {
  if (agent.role.has(id)) return "role"
  if (agent.subagents?.length && starters.includes(id)) return "subagents"
  return agent.mayEnable?.has(id) ? "mayEnable" : undefined
}

type Delegation = Pick<AgentSpec, "subagents" | "reaches">

/** Every agent that `name` gets to, itself first, each with the agent before it on a shortest path. */
export function reachOf(
  agents: Readonly<Record<string, Delegation>>,
  name: string,
): ReadonlyMap<string, string | undefined> {
  return reachable(name, (from) => [...(agents[from]?.subagents ?? []), ...(agents[from]?.reaches ?? [])])
}

/** The agents from the start of `reach` to `name`. */
export function delegationPath(
  reach: ReadonlyMap<string, string | undefined>,
  name: string,
): readonly string[] {
  const path: string[] = []
  for (let step: string | undefined = name; step !== undefined; step = reach.get(step)) path.push(step)
  return path.reverse()
}
