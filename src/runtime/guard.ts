import { asGrant, type CompiledGrant } from "./compiled-grant.js"
import { InvalidToolConfigError, throwIfAny } from "./errors.js"
import type { Decision, DecisionCode, Grant } from "./grant.js"
import type { Call, GrantSource, Guard, GuardOptions } from "./guard-types.js"
import { isRecord } from "./lists.js"
import { Problems } from "./problems.js"
import { callback, shape, text } from "./readers.js"
import { quote } from "./text.js"

/** What only a host's adapter knows of a call. */
export interface HostCall extends Call {
  /** Further agents whose grants bind it, where the host cannot tell who made it. */
  readonly alsoBoundBy?: readonly string[]
  /** The host's own reason to refuse a call that the grant allows. Asked again after an approval. */
  readonly refusal?: () => string | undefined
  /** The host runs its own built-ins, and leaves excepted files out of their searches. */
  readonly onOwnHost?: boolean
}

/** `now` is there if nothing had to be waited for, since some hosts must return a stream at once or not at all. */
export type Admission = Promise<Decision> & { readonly now?: Decision }

/** A guard as adapters see it. */
export interface HostGuard extends Guard {
  readonly hasApprover: boolean
  /** It was given a function, not a grant. */
  readonly grantMayChange: boolean
  readonly cwd: string | undefined
  grant(): CompiledGrant
  /** The verdict alone, for a host that asks ahead. Nobody is asked, and nothing is counted. */
  decide(call: HostCall): Decision
  admit(call: HostCall): Admission
}

const readOptions = shape<GuardOptions>({ approve: callback(), cwd: text })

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
export function guard<Id extends string>(
  source: GrantSource<Id>,
  options: GuardOptions<NoInfer<Id>> = {},
): Guard<Id> {
  const problems = new Problems()
  const { approve, cwd } = readOptions(problems, { path: [], where: "the guard's options" }, options)
  throwIfAny(problems, InvalidToolConfigError)
  const fixed = typeof source === "function" ? undefined : asGrant(source)
  const grant = (): CompiledGrant => fixed ?? asGrant((source as () => Grant)())

  function decide(call: HostCall): Decision {
    const root = grant()
    const context = { cwd: call.cwd ?? cwd, onOwnHost: call.onOwnHost }
    const judge = (name: string | undefined, input: unknown): Decision =>
      (name === undefined ? root : root.agent.tree.includes(name) ? root.relative(name) : undefined)?.decide(
        call.tool,
        input,
        context,
      ) ?? deny("subagent", `Agent ${quote(root.name)} has no subagent ${quote(name)}.`)

    let decision = judge(call.agent, call.input)
    for (const name of call.alsoBoundBy ?? []) {
      if (decision.verdict === "deny") break
      const next = judge(name, decision.input ?? call.input)
      decision =
        next.verdict === "deny"
          ? next
          : { ...decision, ...(next.verdict === "confirm" && next), ...(next.input && { input: next.input }) }
    }
    const refusal = decision.verdict === "deny" ? undefined : call.refusal?.()
    return refusal === undefined ? decision : deny("unavailable", refusal)
  }

  async function ask(call: HostCall, { reason, input: judged }: Decision): Promise<Decision> {
    const { name, catalog } = grant()
    const request = {
      agent: call.agent ?? name,
      tool: catalog.toolAt(call.tool).id,
      input: judged ?? call.input,
    }
    try {
      if ((await approve?.(request)) !== true)
        return deny("not-approved", `${reason} This call was not approved.`)
    } catch {
      return deny("approver-failed", `${reason} This call was not approved, since asking failed.`)
    }
    // The grant may have shrunk while a person was deciding, or may as other approved calls start. Each timer lets
    // the call before it start, so that this one is judged after that.
    if (!fixed || call.refusal) await new Promise((resolve) => setTimeout(resolve))
    return approved(decide(call))
  }

  function admit(call: HostCall): Admission {
    try {
      const decision = decide(call)
      if (decision.verdict === "confirm" && approve) return ask(call, decision)
      const now = call.approved === true ? approved(decision) : decision
      return Object.assign(Promise.resolve(now), { now })
    } catch (error) {
      return Promise.reject(error)
    }
  }

  const made: HostGuard = {
    hasApprover: approve !== undefined,
    grantMayChange: !fixed,
    cwd,
    grant,
    decide,
    admit,
    settle: async () => {},
  }
  // The grants are those of `source`.
  return made as Guard as Guard<Id>
}

export function isGuard(value: unknown): value is HostGuard {
  return isRecord(value) && typeof value.admit === "function" && typeof value.decide === "function"
}

/** The guard that was given, or a new one for a grant. `options` may hold those of an adapter too. */
export function guardOf(given: GrantSource | Guard, { approve, cwd }: GuardOptions = {}): HostGuard {
  if (!isGuard(given)) return guard(given as GrantSource, { approve, cwd }) as HostGuard
  if (approve === undefined && cwd === undefined) return given
  const message = "approve and cwd cannot stand beside a guard"
  throw new InvalidToolConfigError([{ path: [], message, hint: "Pass them to guard() instead." }])
}

function deny(code: DecisionCode, reason: string): Decision {
  return { verdict: "deny", code, reason }
}

function approved(decision: Decision): Decision {
  if (decision.verdict !== "confirm") return decision
  return { ...decision, verdict: "allow", code: "approved", reason: "This call was approved." }
}
