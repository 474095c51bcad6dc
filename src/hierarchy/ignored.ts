import type { Family } from "../runtime/family.js"
import { DENIED } from "../runtime/flags.js"
import type { ListField } from "../runtime/marks.js"
import { levelPlace } from "../runtime/problems.js"
import { type Folded, LISTS } from "./levels.js"

/** An entry of a level that had no effect. */
export interface Ignored {
  readonly level: string
  readonly field: ListField
  readonly tool: string
  readonly reason: "retired" | "outside the ceiling" | "denied elsewhere"
}

/** `before` is the family under earlier levels, and `agents` those that the new ones were applied to. */
export function ignoredEntries(
  before: Family,
  agents: readonly string[],
  { options, marks }: Folded,
): readonly Ignored[] {
  const ceilings = agents.map((name) => before.flags.get(name))
  const reasons = new Map<string, Ignored["reason"] | undefined>()
  const reasonFor = (name: string): Ignored["reason"] | undefined => {
    const named = before.catalog.expand(name) ?? []
    if (named.length === 0) return "retired"
    const within = named.filter((position) => ceilings.some((flags) => flags?.[position]))
    if (within.length === 0) return "outside the ceiling"
    return within.every((position) => (marks[position] as number) & DENIED) ? "denied elsewhere" : undefined
  }

  const ignored: Ignored[] = []
  for (const [at, level] of options.levels?.entries() ?? []) {
    for (const field of LISTS) {
      for (const tool of new Set(level?.[field])) {
        if (!reasons.has(tool)) reasons.set(tool, reasonFor(tool))
        const reason = reasons.get(tool)
        // A denial that denies has had its effect.
        if (!reason || (field === "disabled" && reason === "denied elsewhere")) continue
        ignored.push(Object.freeze({ level: levelPlace(level, at).level, field, tool, reason }))
      }
    }
  }
  return Object.freeze(ignored)
}
