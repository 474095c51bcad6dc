import type { Restriction } from "../runtime/restriction.js"
import type { Standing } from "./holdings.js"

/** Where an agent stands with one tool of its ceiling. */
export interface Access {
  readonly tool: string
  readonly standing: Standing
  /** Is it held under a further level that sets `includeDefaults` to true, and under one that sets it to false? */
  readonly withDefaults: boolean
  readonly withoutDefaults: boolean
  readonly restrictions: readonly Restriction[]
}

/** For every call. An approval that depends on the call is listed as a limit. */
export function asksApproval({ field }: Restriction): boolean {
  return field === "confirm"
}

/** Is it a condition on a call's input that reports list? */
export function isLimit(restriction: Restriction): boolean {
  return !asksApproval(restriction) && !restriction.standard
}

export function describeLimits(restrictions: readonly Restriction[]): readonly string[] {
  return [...new Set(restrictions.filter(isLimit).map(({ description }) => description))]
}

export function describeAccess({ standing, restrictions }: Access): string {
  const approval = restrictions.some(asksApproval) ? ["needs approval"] : []
  return [standing === "held" ? "held" : "may be enabled", ...approval, ...describeLimits(restrictions)].join(
    "; ",
  )
}
