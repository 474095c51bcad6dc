import { asGrant } from "./compiled-grant.js"
import { InvalidToolConfigError, throwIfAny } from "./errors.js"
import type { Decision, DecisionCode, Grant } from "./grant.js"
import { guardOf, isGuard } from "./guard.js"
import type { Call, Guard } from "./guard-types.js"
import { inside, Problems } from "./problems.js"
import { quote } from "./text.js"

type Expected = Decision["verdict"] | DecisionCode
type KnownCall<Id extends string> = Omit<Call, "tool"> & { readonly tool: Id }

/**
 * Throws unless a call gets this verdict, or this code. A name that is no tool's or agent's is an error, so a typo
 * cannot make an expected denial pass. A guard admits the call and counts it; a grant judges it without history.
 *
 * @example
 * ```ts
 * import { assertVerdict } from "toolcrib/testing"
 * import { agents } from "./generated/agents.js"
 *
 * assertVerdict(agents.indexer, { tool: "willow.commit" }, "deny")
 * ```
 */
export function assertVerdict<Id extends string>(
  grant: Grant<Id>,
  call: KnownCall<NoInfer<Id>>,
  expected: Expected,
): void
export function assertVerdict<Id extends string>(
  guard: Guard<Id>,
  call: KnownCall<NoInfer<Id>>,
  expected: Expected,
): Promise<void>
export function assertVerdict(subject: Grant | Guard, call: Call, expected: Expected): void | Promise<void> {
  const { catalog, agent } = isGuard(subject) ? subject.grant() : asGrant(subject)
  const problems = new Problems()
  const place = { path: [], where: "assertVerdict" }
  problems.fields(place, call, ["tool", "input", "agent", "cwd", "approved"])
  if (!catalog.find(call.tool)) problems.unknown(inside(place, "tool"), "tool", call.tool, catalog.ids)
  if (call.agent !== undefined && !agent.policy.agents.has(call.agent))
    problems.unknown(inside(place, "agent"), "agent", call.agent, agent.policy.agents.keys())
  if (isGuard(subject) && subject.mode === "observe")
    problems.add(place, "a guard that only observes allows every call", { hint: 'Give it mode: "enforce".' })
  throwIfAny(problems, InvalidToolConfigError)

  const check = ({ verdict, code, reason }: Decision): void => {
    if (verdict === expected || code === expected) return
    throw new Error(
      `expected ${quote(expected)} for ${quote(call.tool)}, but got ${verdict} (${code}): ${reason}`,
    )
  }
  // A policy that only observes is tested for what it would enforce.
  return isGuard(subject)
    ? subject.admit(call).then(check)
    : check(guardOf(subject, { mode: "enforce" }).decide(call))
}
