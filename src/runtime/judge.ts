// The steps by which a guard comes to a verdict. Each takes the decision so far, and can only make it stricter.

import type { CompiledGrant } from "./compiled-grant.js"
import type { Decision, DecisionCode } from "./grant.js"
import { type History, type Ledger, withCall } from "./history.js"
import type { HostCall } from "./host-guard.js"
import type { CallContext, Restriction } from "./restriction.js"
import { printable, quote } from "./text.js"

export type Eventually<Value> = Value | Promise<Value>

const LEDGER_HINT = "Give it one, as in guard(session, { ledger })."

export function deny(code: DecisionCode, reason: string): Decision {
  return { verdict: "deny", code, reason }
}

function stricter(first: Decision, next: Decision): Decision {
  if (next.verdict === "deny") return next
  return { ...first, ...(next.verdict === "confirm" && next), ...(next.input && { input: next.input }) }
}

export function messageOf(thrown: unknown): string {
  return thrown instanceof Error ? printable(thrown.message) : quote(thrown)
}

/** One call, under the grants that bind it as they stand now. */
export class Judgment {
  readonly grants: readonly CompiledGrant[]
  /** By the grants alone. */
  readonly decision: Decision
  readonly #setting: { readonly cwd: string | undefined; readonly onOwnHost: boolean | undefined }

  constructor(
    readonly root: CompiledGrant,
    readonly call: HostCall,
    cwd: string | undefined,
  ) {
    this.#setting = { cwd: call.cwd ?? cwd, onOwnHost: call.onOwnHost }
    const { agent = root.name, alsoBoundBy } = call
    const own =
      agent === root.name ? root : root.agent.tree.includes(agent) ? root.relative(agent) : undefined
    const noSuch = (name: string): Decision =>
      deny("subagent", `Agent ${quote(root.name)} has no subagent ${quote(name)}.`)
    const grants = own ? [own] : []
    let decision = own?.decide(call.tool, call.input, this.#setting) ?? noSuch(agent)
    for (const name of alsoBoundBy ?? []) {
      if (decision.verdict === "deny") break
      // A further grant can only take away, so it may be any of the policy's.
      const grant = root.agent.tree.includes(name) ? root.relative(name) : root.agent.policy.grants[name]
      if (grant) grants.push(grant)
      decision = stricter(
        decision,
        grant?.decide(call.tool, decision.input ?? call.input, this.#setting) ?? noSuch(name),
      )
    }
    this.grants = grants
    this.decision = decision
  }

  /** The restrictions on the call that have this part, each with its grant and the call as it sees it. */
  having(part: "history" | "confine"): readonly (readonly [Restriction, CompiledGrant, CallContext])[] {
    const found: [Restriction, CompiledGrant, CallContext][] = []
    for (const grant of this.grants) {
      for (const restriction of grant.restrictionsOn(this.call.tool)) {
        if ((part === "history" ? restriction.history : restriction.confine) === undefined) continue
        found.push([restriction, grant, grant.callOf(this.decision.input ?? this.call.input, this.#setting)])
      }
    }
    return found
  }

  /** Adds what the history says. In the same atomic step, the call is counted if its verdict is among `counting`. */
  withHistory(
    before: Decision,
    ledger: Ledger | undefined,
    counting: readonly Decision["verdict"][],
  ): Eventually<Decision> {
    const bound = before.verdict === "deny" ? [] : this.having("history")
    const [first] = bound
    if (!first) return before
    const { tool } = this.call
    const unkept = (why: string): Decision =>
      first[1].refuse(tool, "ledger", `a history rule covers it, and ${why}`)
    if (!ledger) return unkept(`the guard has no ledger. ${this.call.ledgerHint ?? LEDGER_HINT}`)

    let decision: Decision | undefined
    const change = (history: History): History => {
      let found = before
      let sums: Map<string, number> | undefined
      let counts = false
      for (const [{ code, history: terms }, grant, call] of bound) {
        const refusal = found.verdict === "deny" ? undefined : terms?.check?.(history, call)
        if (refusal !== undefined) found = stricter(found, grant.refuse(tool, code, refusal))
        if (terms?.sums !== undefined) sums = new Map(sums).set(terms.sums, call.input[terms.sums] as number)
        counts ||= terms?.records === "calls"
      }
      decision = found
      if (!counts || !counting.includes(found.verdict)) return history
      return withCall(history, this.root.catalog.toolAt(tool).declaredAs, sums)
    }
    const done = (): Decision => decision ?? unkept("the ledger did not read the history.")
    const failed = (thrown: unknown): Decision => unkept(`the ledger failed: ${messageOf(thrown)}`)
    try {
      const pending = ledger.update(change)
      return pending ? Promise.resolve(pending).then(done, failed) : done()
    } catch (thrown) {
      return failed(thrown)
    }
  }

  /** Puts the call in the sandbox of each grant that has one. */
  confined(decision: Decision): Eventually<Decision> {
    const bound = decision.verdict === "deny" ? [] : this.having("confine")
    if (bound.length === 0) return decision
    return (async () => {
      let input: Readonly<Record<string, unknown>> | undefined
      for (const [restriction, grant, call] of bound) {
        const { argument = "" } = restriction
        input ??= call.input
        try {
          const value = await restriction.confine?.(input[argument], call)
          if (value !== input[argument]) input = { ...input, [argument]: value }
        } catch (thrown) {
          return grant.refuse(this.call.tool, "sandbox", messageOf(thrown))
        }
      }
      return { ...decision, input }
    })()
  }
}
