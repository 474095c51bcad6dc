import { kindOf, lazily, type Restriction, type RestrictionKind, wideningsOf } from "../restriction.js"
import { quote } from "../text.js"

/** Puts each limit on its argument. What a limit means is up to its `LimitKind`. */
export const limitsKind: RestrictionKind = {
  key: "limits",
  on: (tool, { limits }, _, kinds) =>
    Object.entries(limits?.[tool.id] ?? {}).map(([argument, data]): Restriction<object> => {
      const kind = kindOf(kinds, data)
      // The kind was found by this limit's own key.
      const limit = data as never
      const allowed = kind?.describe(limit) ?? "nothing"
      const check = lazily(() => kind?.check(limit, tool, argument) ?? (() => "its limit is not loaded"))
      return {
        field: "limits",
        code: "limit",
        argument,
        data,
        description: `${quote(argument)} takes ${allowed}`,
        safeguards: kind?.safeguards?.(tool, argument, limit),
        check(value, call) {
          const refusal = value === undefined ? "it is missing" : check(value, call)
          return (
            refusal &&
            `${argument} is refused, as ${refusal}. Allowed: ${kind?.summarise?.(limit) ?? allowed}.`
          )
        },
        rewrite: kind?.rewrite?.(tool),
        widenedBy: (wide) =>
          kind && kind.key in wide
            ? wideningsOf(quote(argument), kind.compare(limit, wide as never))
            : undefined,
      }
    }),
}
