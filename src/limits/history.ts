// The rules about what a session did before. `grant.decide` passes them over; the guard judges them in its ledger.

import type { CatalogTool } from "../runtime/catalog.js"
import type { CompiledAgent } from "../runtime/compiled-policy.js"
import { add, type History, isAmount, readAmount, type ToolHistory, totalOf } from "../runtime/history.js"
import { ownValue, without } from "../runtime/lists.js"
import type { HistoryRule } from "../runtime/policy-data.js"
import { listOf, recordOf, shape, strings, text } from "../runtime/readers.js"
import type { CallContext, Restriction, RestrictionKind, Widening } from "../runtime/restriction.js"
import { argumentLimits } from "../runtime/restrictions/limits.js"
import { printable, quote, quoteSome } from "../runtime/text.js"

/** The tools that a rule names. A rule may name thousands, and each of them has a restriction that refers to this. */
class Named {
  static readonly #known = new WeakMap<readonly string[], Named>()
  static #count = 0
  readonly #serial = Named.#count++
  readonly #ids: ReadonlySet<string>
  readonly #beyond = new WeakMap<Named, readonly string[]>()
  readonly inWords: string

  private constructor(ids: readonly string[]) {
    this.#ids = new Set(ids)
    this.inWords = quoteSome(ids)
  }

  static of(ids: readonly string[] = NONE): Named {
    if (!Named.#known.has(ids)) Named.#known.set(ids, new Named(ids))
    return Named.#known.get(ids) as Named
  }

  has(id: string | undefined): boolean {
    return this.#ids.has(id as string)
  }

  /** Those that `other` lacks. */
  beyond(other: Named): readonly string[] {
    if (!this.#beyond.has(other))
      this.#beyond.set(
        other,
        [...this.#ids].filter((id) => !other.has(id)),
      )
    return this.#beyond.get(other) as readonly string[]
  }

  /** Reports take restrictions with equal JSON for the same. */
  toJSON(): number {
    return this.#serial
  }
}

const NONE: readonly string[] = []
const passes = (): undefined => undefined

export const historyKind: RestrictionKind = {
  key: "history",
  readShared: (limits) =>
    listOf(
      shape<HistoryRule>({
        atMost: readAmount,
        of: strings,
        sum: text,
        until: strings,
        after: strings,
        deny: strings,
        confirm: strings,
        unless: recordOf(recordOf(limits.read)),
        for: strings,
        because: text,
      }),
    ),
  on: (tool, agent) =>
    (agent.policy.data.history ?? []).flatMap((rule) => {
      const names = (ids: readonly string[] | undefined): boolean => Named.of(ids).has(tool.declaredAs)
      const binds = rule.for?.includes(agent.name) ?? true
      const guards = binds && (names(rule.deny) || names(rule.confirm))
      return [
        ...(names(rule.of) ? [budget(rule, agent, binds)] : []),
        ...(guards && rule.until ? [until(rule, agent)] : []),
        ...(guards && rule.after ? after(rule, tool, agent) : []),
        ...(names(rule.until)
          ? [recording("success", `a success unlocks ${Named.of(rule.deny).inWords}`)]
          : []),
        ...(names(rule.after)
          ? [recording("calls", `a call restricts ${Named.of(rule.deny ?? rule.confirm).inWords}`)]
          : []),
      ]
    }),
}

function reasonOf({ because }: HistoryRule): string {
  return because ? ` Because ${printable(because)}` : ""
}

/** Adds up what the history has on these tools, under their former names too. With `orGone`, also on tools that are gone. */
function tally(
  named: Named,
  { policy: { catalog } }: CompiledAgent,
  amountOf: (tool: ToolHistory) => number,
  orGone = false,
): (history: History) => number {
  const isGone = (name: string): boolean =>
    !catalog.find(name) && !catalog.open.some(({ tools }) => name in tools)
  const counts = (name: string): boolean =>
    named.has(name) || named.has(catalog.find(name)?.id) || (orGone && isGone(name))
  return ({ tools }) => {
    let total = 0
    for (const name in tools) if (counts(name)) total = add(total, amountOf(tools[name] as ToolHistory))
    return total
  }
}

function changed(what: string, names: readonly string[], gain: string, loss: string): Widening[] {
  return names.length > 0
    ? [{ gain: `${what} ${gain} ${quoteSome(names)}`, loss: `${what} ${loss} ${quoteSome(names)}` }]
    : []
}

function recording(records: "calls" | "success", description: string): Restriction {
  return {
    field: "rules",
    code: "history",
    data: records,
    description,
    passive: true,
    check: passes,
    history: { records },
    widenedBy: passes,
  }
}

/** The calls of an agent that the rule does not bind still count. */
function budget(
  rule: HistoryRule,
  agent: CompiledAgent,
  binds: boolean,
): Restriction<{ readonly atMost: number; readonly of: Named }> {
  const { atMost = 0, sum } = rule
  const of = Named.of(rule.of)
  const what = sum === undefined ? `calls of ${of.inWords}` : `${quote(sum)} over all calls of ${of.inWords}`
  const description = `at most ${atMost} ${sum === undefined ? "" : "in "}${what} in a session`
  const used = tally(of, agent, (tool) => (sum === undefined ? tool.calls : totalOf(tool, sum)))
  const check = (history: History, { input }: CallContext): string | undefined => {
    const before = used(history)
    if (add(before, sum === undefined ? 1 : (input[sum] as number)) <= atMost) return undefined
    return `the budget is ${description}, and ${Math.max(0, add(atMost, -before))} of that is left.${reasonOf(rule)}`
  }
  return {
    field: binds ? "atMost" : "rules",
    code: "budget",
    argument: sum,
    data: { atMost, of },
    description: binds ? description : `counts toward a budget of ${description}`,
    passive: !binds,
    // A negative amount would give some of the budget back.
    check: (value) =>
      sum === undefined || isAmount(value)
        ? undefined
        : `${sum} is refused, as a budget needs a number from 0 up.`,
    history: { records: "calls", sums: sum, ...(binds && { check }) },
    widenedBy: (wide) => [
      ...(wide.atMost > atMost
        ? [
            {
              gain: `budget raised from ${atMost} to ${wide.atMost}: ${what}`,
              loss: `budget lowered from ${wide.atMost} to ${atMost}: ${what}`,
            },
          ]
        : []),
      ...changed("its budget", of.beyond(wide.of), "no longer counts", "now counts"),
    ],
  }
}

function until(rule: HistoryRule, agent: CompiledAgent): Restriction<Named> {
  const keys = Named.of(rule.until)
  const description = `refused until a call of ${keys.inWords} has succeeded`
  const successes = tally(keys, agent, ({ succeeded }) => (succeeded ? 1 : 0))
  return {
    field: "until",
    code: "history",
    data: keys,
    description,
    check: passes,
    history: {
      check: (history) => (successes(history) > 0 ? undefined : `it is ${description}.${reasonOf(rule)}`),
    },
    widenedBy: (wide) => changed("it is", wide.beyond(keys), "now unlocked by", "no longer unlocked by"),
  }
}

interface After {
  readonly triggers: Named
  readonly asks: boolean
  readonly unless: readonly Restriction<object>[]
}

function after(rule: HistoryRule, tool: CatalogTool, agent: CompiledAgent): readonly Restriction[] {
  const triggers = Named.of(rule.after)
  const asks = rule.confirm !== undefined
  const unless = argumentLimits(rule.unless, tool, agent.policy.limits, true)
  const when = `after a call of ${triggers.inWords}`
  const exemption =
    unless.length > 0 ? `, unless ${unless.map((each) => each.description).join(" and ")}` : ""
  const description = `${asks ? "needs approval" : "refused"} ${when}${exemption}`
  const refusal = `${asks ? `needs approval for ${quote(tool.id)}` : "it is refused"} ${when}${exemption}.${reasonOf(rule)}`
  // What a tool that is gone had read is still with the model.
  const calls = tally(triggers, agent, ({ calls, succeeded }) => calls + (succeeded ? 1 : 0), true)
  const isExempt = (call: CallContext): boolean =>
    unless.length > 0 &&
    unless.every(({ argument = "", check }) => !check(ownValue(call.input, argument), call))

  const widerExemption = (wide: After): readonly Widening[] => {
    if (wide.unless.length === 0) return []
    const holds = unless.every((old) =>
      wide.unless.some(
        (now) =>
          now.argument === old.argument &&
          old.widenedBy(now.data)?.length === 0 &&
          without(old.safeguards ?? [], now.safeguards ?? []).length === 0,
      ),
    )
    const terms = wide.unless.map((each) => each.description).join(" and ")
    return holds && unless.length > 0
      ? []
      : [{ gain: `${when}, now exempt if ${terms}`, loss: `${when}, no longer exempt if ${terms}` }]
  }
  const own: Restriction<After> = {
    field: "after",
    code: asks ? "needs-approval" : "history",
    data: { triggers, asks, unless },
    description,
    check: passes,
    history: { check: (history, call) => (calls(history) === 0 || isExempt(call) ? undefined : refusal) },
    widenedBy: (wide) => [
      ...changed(
        "it is",
        triggers.beyond(wide.triggers),
        "no longer restricted after",
        "now restricted after",
      ),
      ...(wide.asks && !asks
        ? [{ gain: `${when}, may now be approved`, loss: `${when}, may no longer be approved` }]
        : []),
      ...widerExemption(wide),
    ],
  }
  // These only say which arguments are judged, and spell out their paths.
  return [
    own,
    ...unless.map((each) => ({ ...each, field: "rules", standard: true, passive: true, check: passes })),
  ]
}
