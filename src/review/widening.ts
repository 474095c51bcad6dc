import { without } from "../runtime/lists.js"
import type { Restriction, Widening } from "../runtime/restriction.js"
import { quote } from "../runtime/text.js"
import { type Access, asksApproval } from "./access.js"
import { isGain } from "./holdings.js"

export const NOW_HELD: Widening = {
  gain: "now held without being enabled",
  loss: "now held only if a level enables it",
}

/** Every respect in which `wide` may allow a call that `narrow` does not. What is not provably within counts. */
export function accessWidenings(narrow: Access, wide: Access): readonly Widening[] {
  if (narrow === wide) return []
  const raised = isGain({ before: narrow.standing, after: wide.standing })
  return [...(raised ? [NOW_HELD] : defaultsWidenings(narrow, wide)), ...restrictionWidenings(narrow, wide)]
}

export function defaultsWidenings(narrow: Access, wide: Access): readonly Widening[] {
  const under = (value: boolean): Widening => ({
    gain: `now held under a level with includeDefaults: ${value}`,
    loss: `no longer held under a level with includeDefaults: ${value}`,
  })
  return [
    ...(wide.withDefaults && !narrow.withDefaults ? [under(true)] : []),
    ...(wide.withoutDefaults && !narrow.withoutDefaults ? [under(false)] : []),
  ]
}

export function restrictionWidenings(narrow: Access, wide: Access): readonly Widening[] {
  const twins = (of: Restriction, among: Access): readonly Restriction[] =>
    among.restrictions.filter(({ field, argument }) => field === of.field && argument === of.argument)
  const found = [
    ...narrow.restrictions.flatMap((each) => (each.passive ? [] : widenedTo(each, twins(each, wide)))),
    ...wide.restrictions.flatMap((each) =>
      twins(each, narrow).length > 0 ? [] : (each.beyondDefault?.() ?? []),
    ),
  ]
  // A tool's arguments often have the same restriction on each.
  return [...new Map(found.map((each) => [each.gain, each])).values()]
}

/** By the closest of `twins`. If it can be compared with none, it was dropped. */
function widenedTo(narrow: Restriction, twins: readonly Restriction[]): readonly Widening[] {
  const { argument, description, safeguards = [] } = narrow
  const compared = twins.flatMap((wide) => {
    const found = narrow.widenedBy(wide.data)
    const lost = without(safeguards, wide.safeguards ?? []).map((what) => ({
      gain: `${quote(argument)} is no longer ${what}`,
      loss: `${quote(argument)} is now ${what}`,
    }))
    return found ? [[...found, ...lost]] : []
  })
  const [closest] = compared.sort((a, b) => a.length - b.length)
  if (closest) return closest
  return asksApproval(narrow)
    ? [{ gain: `no longer ${description}`, loss: `now ${description}` }]
    : [{ gain: `limit dropped: ${description}`, loss: `limit added: ${description}` }]
}
