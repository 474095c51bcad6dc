import type { Widening } from "../runtime/restriction.js"
import { type Access, needsApproval } from "./access.js"

/** What stands on the way to another agent, as a sum of these bits. A way with fewer of them is looser. */
export type Terms = number

/** Only `subagents` lead there, so the levels, connections and narrowing of the first agent's session hold. */
export const IN_SESSION = 1
const APPROVAL = 2
const ENABLING = 4
const LIMITED = 8

const ON_STARTING = [
  [APPROVAL, "approval"],
  [ENABLING, "a level to enable Agent"],
  [LIMITED, "a call within the limits on Agent"],
] as const

/** The terms on which an agent with this access to `Agent` starts its subagents. */
export function termsOfStarting(access: Access, starts: readonly string[]): Terms {
  const [confirm, held] = [needsApproval(access), access.held]
  const limited = access.restrictions.some(
    ({ field, argument = "" }) => field === "limits" && !starts.includes(argument),
  )
  return (confirm ? APPROVAL : 0) | (held ? 0 : ENABLING) | (limited ? LIMITED : 0)
}

export function describeTerms(terms: Terms): readonly string[] {
  return ON_STARTING.filter(([bit]) => terms & bit).map(([, what]) => `the way needs ${what}`)
}

/** The terms of `narrow` that `wide` lacks. */
export function termsDropped(narrow: Terms, wide: Terms): readonly Widening[] {
  const dropped = narrow & ~wide
  const session = {
    gain: "no longer bound by the caller's session",
    loss: "now bound by the caller's session",
  }
  return [
    ...(dropped & IN_SESSION ? [session] : []),
    ...ON_STARTING.filter(([bit]) => dropped & bit).map(([, what]) => ({
      gain: `the way no longer needs ${what}`,
      loss: `the way now needs ${what}`,
    })),
  ]
}
