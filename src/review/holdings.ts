import type { CompiledPolicy } from "../runtime/compiled-policy.js"
import { sorted } from "../runtime/lists.js"
import type { ToolStates } from "../runtime/tool-states.js"

const STANDINGS = ["none", "mayEnable", "held"] as const

/** Where an agent stands with a tool. `"mayEnable"`: it is in the ceiling, and held only if a level enables it. */
export type Standing = (typeof STANDINGS)[number]

export interface HoldingChange {
  readonly tool: string
  readonly before: Standing
  readonly after: Standing
}

export function standingAt(states: ToolStates, position: number): Standing {
  if (states.holds(position)) return "held"
  return states.inCeiling(position) ? "mayEnable" : "none"
}

export function isGain({ before, after }: Omit<HoldingChange, "tool">): boolean {
  return STANDINGS.indexOf(after) > STANDINGS.indexOf(before)
}

/** An agent's ceiling, by tool id. Empty for a name that is no agent's. */
export function standingsOf(policy: CompiledPolicy, agent: string): ReadonlyMap<string, Standing> {
  const states = policy.grants[agent]?.states()
  const { ids, positions } = policy.catalog
  return new Map(states?.pick(ids, "ceiling").map((id) => [id, standingAt(states, positions[id] as number)]))
}

/**
 * For each agent of either policy, each tool whose standing differs; both sorted. Tools are told apart by id, so a
 * renamed one is lost under one id and gained under the other.
 */
export function holdingChanges(
  before: CompiledPolicy,
  after: CompiledPolicy,
): ReadonlyMap<string, readonly HoldingChange[]> {
  const changesOf = (agent: string): HoldingChange[] => {
    const [old, now] = [standingsOf(before, agent), standingsOf(after, agent)]
    const differing = [...old.keys(), ...now.keys()].filter((tool) => old.get(tool) !== now.get(tool))
    return sorted(differing).map((tool) => ({
      tool,
      before: old.get(tool) ?? "none",
      after: now.get(tool) ?? "none",
    }))
  }
  const agents = sorted([...before.agents.keys(), ...after.agents.keys()])
  return new Map(agents.map((agent) => [agent, changesOf(agent)]))
}
