import type { CatalogTool } from "../catalog.js"
import { type Limits, limitsOn } from "../limits.js"
import type { LimitsData } from "../policy-data.js"
import { type Check, type Restriction, type RestrictionKind, wideningsOf } from "../restriction.js"
import { quote } from "../text.js"

/** Puts each limit on its argument. What a limit means is up to its `LimitKind`. */
export const limitsKind: RestrictionKind = {
  key: "limits",
  on: (tool, { data, policy }) => argumentLimits(data.limits, tool, policy.limits),
}

/** The same limits, but a call that does not pass may still be approved. */
export const confirmUnlessKind: RestrictionKind = {
  key: "confirmUnless",
  on: (tool, { data, policy }) =>
    argumentLimits(data.confirmUnless, tool, policy.limits, true).map((restriction) => ({
      ...restriction,
      field: "confirmUnless",
      code: "needs-approval",
      description: `needs approval unless ${restriction.description}`,
      widenedBy: (wide: object) =>
        restriction.widenedBy(wide)?.map(({ gain, loss }) => ({
          gain: `${gain} without approval`,
          loss: `${loss} without approval`,
        })),
    })),
}

/** With `exempting`, a call that passes is spared something, and one that does not may run all the same. */
export function argumentLimits(
  data: LimitsData | undefined,
  tool: CatalogTool,
  limits: Limits,
  exempting = false,
): readonly Restriction<object>[] {
  return limitsOn(data, tool.declaredAs, tool.args).map(([argument, limit]) => {
    const brief = limits.describe(limit, true)
    const [before, after] = exempting
      ? [
          `needs approval for this call of ${quote(tool.id)} because of ${argument}, as `,
          `. Without approval: ${brief}.`,
        ]
      : [`${argument} is refused, as `, `. Allowed: ${brief}.`]
    // Built when it is first needed, since reports describe many that never judge a call.
    let made: Check | undefined
    const check: Check = (value, call) => {
      made ??= limits.check(limit, tool, argument)
      const refusal = made(value, call)
      return refusal && before + refusal + after
    }
    const rewrite = limits.rewrite(limit, tool)
    return {
      field: "limits",
      code: "limit",
      argument,
      data: limit,
      description: `${quote(argument)} takes ${limits.describe(limit)}`,
      safeguards: limits.safeguards(limit, tool, argument),
      check,
      rewrite:
        rewrite && exempting ? (value, call) => (check(value, call) ? value : rewrite(value, call)) : rewrite,
      widenedBy(wide) {
        const excess = limits.compare(limit, wide)
        return excess && wideningsOf(quote(argument), excess)
      },
    }
  })
}
