import type { Widening } from "../runtime/restriction.js"
import { quote } from "../runtime/text.js"

/** Without a bound, the paths of a chain of agents would take space cubic in its length. */
const MOST_NAMED = 8

/** How one agent gets to another. */
export interface DelegationPath {
  /** The agents after the first. Empty for the agent itself. */
  readonly through: readonly string[]
  /** How many agents of a long path are left out of `through`, just before the last. */
  readonly omitted?: number
}

export function extendPath({ through, omitted = 0 }: DelegationPath, agent: string): DelegationPath {
  if (through.length < MOST_NAMED) return { through: [...through, agent] }
  return { through: through.with(-1, agent), omitted: omitted + 1 }
}

export function describePath({ through, omitted }: DelegationPath): string {
  const names = through.map(quote)
  if (omitted) names.splice(-1, 0, `${omitted} more`)
  return `through ${names.join(" -> ")}`
}

/** What stands on a delegation path. One with fewer of these is looser. */
export interface Conditions {
  /** Only `subagents` lead there, so the levels, connections and narrowing of the first agent's session hold. */
  readonly inSession: boolean
  readonly approval: boolean
  readonly enabling: boolean
  readonly limited: boolean
}

export const DIRECT: Conditions = { inSession: true, approval: false, enabling: false, limited: false }

/** The conditions of one path followed by another. */
export function joinConditions(first: Conditions, next: Conditions): Conditions {
  return {
    inSession: first.inSession && next.inSession,
    approval: first.approval || next.approval,
    enabling: first.enabling || next.enabling,
    limited: first.limited || next.limited,
  }
}

export function isNoStricter(one: Conditions, other: Conditions): boolean {
  return (
    one.inSession <= other.inSession &&
    one.approval <= other.approval &&
    one.enabling <= other.enabling &&
    one.limited <= other.limited
  )
}

const NEEDS = [
  ["approval", "approval"],
  ["enabling", "a level that enables starting subagents"],
  ["limited", "a call within the limits on starting subagents"],
] as const

export function describeConditions(conditions: Conditions): readonly string[] {
  return NEEDS.filter(([need]) => conditions[need]).map(([, what]) => `the delegation path needs ${what}`)
}

/** The conditions of `narrow` that `wide` lacks. */
export function conditionsDropped(narrow: Conditions, wide: Conditions): readonly Widening[] {
  const dropped = NEEDS.filter(([need]) => narrow[need] && !wide[need]).map(([, what]) => ({
    gain: `the delegation path no longer needs ${what}`,
    loss: `the delegation path now needs ${what}`,
  }))
  const bound = "bound by the caller's session"
  if (narrow.inSession && !wide.inSession)
    dropped.unshift({ gain: `no longer ${bound}`, loss: `now ${bound}` })
  return dropped
}
