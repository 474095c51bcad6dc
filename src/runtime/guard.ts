import { asGrant, type CompiledGrant } from "./compiled-grant.js"
import { InvalidToolConfigError, throwIfAny } from "./errors.js"
import { report } from "./events.js"
import type { Decision, Grant, GrantTypes } from "./grant.js"
import type { ApprovalRequest, GrantSource, Guard, GuardOptions } from "./guard-types.js"
import { type Ledger, withSuccess } from "./history.js"
import type { Admission, HostCall, HostGuard } from "./host-guard.js"
import { deny, type Eventually, Judgment, messageOf } from "./judge.js"
import { isRecord } from "./lists.js"
import { recordsSuccess } from "./needs.js"
import { Problems } from "./problems.js"
import { among, callback, type Readers, satisfying, shape, text } from "./readers.js"
import { quote } from "./text.js"

export type { Admission, HostCall, HostGuard }

const isLedger = (value: unknown): boolean => typeof (value as Ledger | null)?.update === "function"

/** An adapter takes these beside its own options. */
export const GUARD_OPTIONS: Readers<GuardOptions> = {
  approve: callback(),
  cwd: text,
  ledger: satisfying<Ledger | undefined>("a ledger, as from memoryLedger(),", isLedger, undefined),
  onDecision: callback(),
  mode: among(["enforce", "observe"]),
}
const readOptions = shape(GUARD_OPTIONS)

const OBSERVED: Decision = Object.freeze({
  verdict: "allow",
  code: "observed",
  reason: "The guard only observes.",
})
const ALLOWED = ["allow"] as const
const ALLOWED_OR_APPROVED = ["allow", "confirm"] as const

/**
 * The one object that sees each call of a session. Ask `admit` just before a call runs, and tell `settle` how it went.
 *
 * @example
 * ```ts
 * import { guard } from "toolcrib/runtime"
 * import { agents } from "./generated/agents.js"
 *
 * const g = guard(agents.indexer, { approve: ({ tool }) => tool !== "willow.delete_node" })
 * const { verdict, code, reason } = await g.admit({ tool: "willow.create_node", input: { title: "Oak" } })
 * ```
 */
export function guard<Id extends string, Types extends GrantTypes = GrantTypes>(
  source: GrantSource<Id, Types>,
  options: GuardOptions<NoInfer<Id>, NoInfer<ApprovalRequest<Id, Types>>> = {},
): Guard<Id, Types> {
  const problems = new Problems()
  const read = readOptions(problems, { path: [], where: "the guard's options" }, options)
  throwIfAny(problems, InvalidToolConfigError)
  const { approve, cwd, ledger, onDecision } = read
  const fixed = typeof source === "function" ? undefined : asGrant(source)
  const grant = (): CompiledGrant => fixed ?? asGrant((source as () => Grant)())
  const observes = (root: CompiledGrant): boolean => (read.mode ?? root.agent.policy.data.mode) === "observe"
  const judge = (call: HostCall): Judgment => new Judgment(grant(), call, cwd)

  /** The verdict of the grants and the host. */
  function verdictOf({ root, call, decision }: Judgment): Decision {
    const own = call.deniedAhead ?? (observes(root) ? OBSERVED : unless(call.objection, decision))
    return unless(call.refusal, own)
  }

  /** `isApproved`: a call that needs approval has it. */
  function enforce(judgment: Judgment, isApproved: boolean): Eventually<Decision> {
    const { call } = judgment
    const counts = isApproved || (call.runsIfApproved && !approve)
    const counting = call.declined ? [] : counts ? ALLOWED_OR_APPROVED : ALLOWED
    const own = verdictOf(judgment)
    return then(own === OBSERVED ? own : judgment.withHistory(own, ledger, counting), (decision) => {
      if (decision.verdict === "deny") return decision
      if (call.declined) return deny("not-approved", "This call was not approved.")
      if (decision.verdict === "confirm" && !isApproved && approve) return ask(judgment, decision)
      if (decision.verdict === "confirm" && !isApproved && call.cannotAsk)
        return deny(
          "not-approved",
          `${decision.reason} This call was not approved. Nobody can be asked for it here.`,
        )
      const final = decision.verdict === "confirm" && isApproved ? approved(decision) : decision
      return call.confinesLater ? final : judgment.confined(final)
    })
  }

  async function ask(
    { root, call }: Judgment,
    { reason, input = call.input as Decision["input"] }: Decision,
  ): Promise<Decision> {
    const request = { agent: call.agent ?? root.name, tool: root.catalog.toolAt(call.tool).id, input }
    try {
      if ((await approve?.(request)) !== true)
        return deny("not-approved", `${reason} This call was not approved.`)
    } catch {
      return deny("approver-failed", `${reason} This call was not approved, since asking failed.`)
    }
    // The grant may have shrunk while a person was deciding, or may as other approved calls start. Each timer lets
    // the call before it start, so that this one is judged after that.
    if (!fixed || call.refusal) await new Promise((resolve) => setTimeout(resolve))
    return enforce(judge(call), true)
  }

  function admit(call: HostCall): Eventually<Decision> {
    const judgment = judge(call)
    const enforced = !observes(judgment.root) || call.declined === true || verdictOf(judgment) !== OBSERVED
    const decided = enforced
      ? enforce(judgment, call.approved === true && !approve)
      : judgment.withHistory(unless(call.objection, judgment.decision), ledger, ALLOWED_OR_APPROVED)
    return then(decided, (decision) => {
      if (onDecision) report(onDecision, judgment, decision, enforced)
      return enforced ? decision : OBSERVED
    })
  }

  /** For a step that an observing guard leaves out. */
  const ahead =
    (step: (judgment: Judgment, decision: Decision) => Eventually<Decision>) =>
    (call: HostCall): Eventually<Decision> => {
      const judgment = judge(call)
      return observes(judgment.root) ? verdictOf(judgment) : step(judgment, verdictOf(judgment))
    }

  const made: HostGuard = {
    hasApprover: approve !== undefined,
    grantMayChange: !fixed,
    cwd,
    get mode() {
      return observes(grant()) ? "observe" : "enforce"
    },
    grant,
    decide: (call) => verdictOf(judge(call)),
    preview: asAdmission(ahead((judgment, decision) => judgment.withHistory(decision, ledger, []))),
    confine: asAdmission(ahead((judgment, decision) => judgment.confined(decision))),
    admit: asAdmission(admit),
    async settle(call, { ok }) {
      const { tool } = call
      if (ok !== true || !ledger) return
      const root = grant()
      if (!recordsSuccess(root, tool)) return
      // It ran only because nothing is enforced.
      if (observes(root) && judge(call).decision.verdict === "deny") return
      try {
        await ledger.update((history) => withSuccess(history, root.catalog.toolAt(tool).declaredAs))
      } catch (thrown) {
        // The call has run, and its result must not be lost.
        console.error(
          `toolcrib: the success of ${quote(tool)} was not kept, so what waits for it stays refused: ${messageOf(thrown)}`,
        )
      }
    },
  }
  // The grants are those of `source`.
  return made as Guard as Guard<Id, Types>
}

export function isGuard(value: unknown): value is HostGuard {
  return isRecord(value) && typeof value.admit === "function" && typeof value.decide === "function"
}

/** The guard that was given, or a new one for a grant. `options` may hold those of an adapter too. */
export function guardOf(given: GrantSource | Guard, options: GuardOptions = {}): HostGuard {
  const own = Object.entries(options).filter(([key, value]) => key in GUARD_OPTIONS && value !== undefined)
  if (!isGuard(given)) return guard(given as GrantSource, Object.fromEntries(own)) as HostGuard
  if (own.length === 0) return given
  const message = `${own.map(([key]) => key).join(" and ")} cannot stand beside a guard`
  throw new InvalidToolConfigError([{ path: [], message, hint: "Pass such options to guard() instead." }])
}

/** The decision, unless the host has a reason to refuse what it allows. */
function unless(reasonOf: HostCall["refusal"], decision: Decision): Decision {
  const reason = decision.verdict === "deny" ? undefined : reasonOf?.()
  return reason === undefined ? decision : deny("unavailable", reason)
}

function then(
  value: Eventually<Decision>,
  next: (value: Decision) => Eventually<Decision>,
): Eventually<Decision> {
  return value instanceof Promise ? value.then(next) : next(value)
}

function asAdmission(decide: (call: HostCall) => Eventually<Decision>): (call: HostCall) => Admission {
  return (call) => {
    try {
      const now = decide(call)
      if (now instanceof Promise) return now
      const admission: Promise<Decision> & { now?: Decision } = Promise.resolve(now)
      admission.now = now
      return admission
    } catch (error) {
      return Promise.reject(error)
    }
  }
}

function approved(decision: Decision): Decision {
  return { ...decision, verdict: "allow", code: "approved", reason: "This call was approved." }
}
