import type { Restriction, Widening } from "../runtime/restriction.js"
import type { Access } from "./access.js"

/** Every way in which `wide` may allow a call that `narrow` does not. What is not provably within counts. */
export function widenings(narrow: Access, wide: Access): readonly Widening[] {
  if (narrow === wide) return []
  const twins = (of: Restriction, among: Access): readonly Restriction[] =>
    among.restrictions.filter(({ field, argument }) => field === of.field && argument === of.argument)
  const found = [
    ...standing(narrow, wide),
    ...narrow.restrictions.flatMap(
      (each) =>
        twins(each, wide)
          .map(({ data }) => each.widenedBy(data))
          .find(Boolean) ?? dropped(each),
    ),
    ...wide.restrictions.flatMap((each) =>
      twins(each, narrow).length > 0 ? [] : (each.beyondDefault?.() ?? []),
    ),
  ]
  // A tool's arguments often have the same restriction on each.
  return [...new Map(found.map((each) => [each.gain, each])).values()]
}

function dropped({ code, description }: Restriction): Widening {
  return code === "needs-approval"
    ? { gain: `no longer ${description}`, loss: `now ${description}` }
    : { gain: `limit dropped: ${description}`, loss: `limit added: ${description}` }
}

function standing(narrow: Access, wide: Access): Widening[] {
  if (wide.held && !narrow.held) {
    return [{ gain: "now held without being enabled", loss: "now held only if a level enables it" }]
  }
  const under = (value: boolean): Widening => ({
    gain: `now held under a level with includeDefaults: ${value}`,
    loss: `no longer held under a level with includeDefaults: ${value}`,
  })
  return [
    ...(wide.withDefaults && !narrow.withDefaults ? [under(true)] : []),
    ...(wide.withoutDefaults && !narrow.withoutDefaults ? [under(false)] : []),
  ]
}
