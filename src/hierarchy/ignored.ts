import type { CompiledGrant } from "../runtime/compiled-grant.js"
import { levelWording } from "../runtime/problems.js"
import type { Folded } from "./levels.js"
import type { Ignored } from "./resolved.js"

/** `grant` is as it stood before these levels. */
export function ignoredEntries(grant: CompiledGrant, { options, filter }: Folded): readonly Ignored[] {
  const ceilings = grant.agent.tree.map((name) => grant.relative(name)?.states())
  const reasons = new Map<string, Ignored["reason"] | undefined>()
  const reasonFor = (name: string): Ignored["reason"] | undefined => {
    const named = grant.catalog.expand(name) ?? []
    if (named.length === 0) return grant.catalog.openSourceOf(name) ? "not on offer" : "retired"
    const within = named.filter((position) => ceilings.some((states) => states?.inCeiling(position)))
    if (within.length === 0) return "outside the ceiling"
    return within.every((position) => filter.denies(position)) ? "denied elsewhere" : undefined
  }

  const ignored: Ignored[] = []
  for (const [at, level] of options.levels?.entries() ?? []) {
    for (const field of ["enabled", "disabled", "only"] as const) {
      for (const tool of new Set(level?.[field])) {
        if (!reasons.has(tool)) reasons.set(tool, reasonFor(tool))
        const reason = reasons.get(tool)
        // A denial that denies has had its effect.
        if (!reason || (field === "disabled" && reason === "denied elsewhere")) continue
        ignored.push(Object.freeze({ level: levelWording(level, at).level, field, tool, reason }))
      }
    }
  }
  return Object.freeze(ignored)
}
