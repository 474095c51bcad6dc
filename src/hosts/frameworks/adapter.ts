import { checkStepIds, Directory, OPTIONS } from "../../advertise/directory.js"
import { Selection } from "../../advertise/selection.js"
import { grantStep, type Held, type Step } from "../../advertise/steps.js"
import type { CompiledGrant } from "../../runtime/compiled-grant.js"
import { InvalidToolConfigError, throwIfAny, UnenforceableError } from "../../runtime/errors.js"
import type { Decision } from "../../runtime/grant.js"
import { type Admission, GUARD_OPTIONS, guardOf, type HostCall, type HostGuard } from "../../runtime/guard.js"
import type { GrantSource, Guard } from "../../runtime/guard-types.js"
import { mayNeedApproval } from "../../runtime/needs.js"
import { Problems } from "../../runtime/problems.js"
import { callback, listOf, shape } from "../../runtime/readers.js"
import type { Restriction } from "../../runtime/restriction.js"
import { hasSandbox } from "../../sandbox/terms.js"
import type { AdapterOptions } from "./adapter-types.js"
import { notAvailable } from "./outcomes.js"
import { RefusedCallError } from "./refused-call.js"
import { withShownNames } from "./tool-names.js"

/** Defines tools in a selection, and gives what builds the result once the steps have run. */
type Define<Shown> = (selection: Selection) => () => Shown

const readOptions = shape<AdapterOptions & { tools: unknown; servers: unknown }>({
  // Each framework holds these two in its own way, and `givenTools` reads them.
  tools: () => undefined,
  servers: () => undefined,
  steps: listOf(callback<never>()) as never,
  onRemove: callback(),
  ...GUARD_OPTIONS,
})

/** What the framework adapters share: the tools to show now, and the guard's answers in a framework's terms. */
export class Adapter {
  readonly guard: HostGuard
  readonly directory: Directory
  readonly hasSteps: boolean
  readonly #steps: readonly Step<never>[]
  readonly #onRemove: AdapterOptions["onRemove"]
  #reported = "[]"

  constructor(
    readonly host: string,
    source: GrantSource | Guard,
    options: object,
  ) {
    const problems = new Problems()
    const { steps = [], onRemove, ...forGuard } = readOptions(problems, OPTIONS, options)
    throwIfAny(problems, InvalidToolConfigError)
    this.guard = guardOf(source, forGuard)
    this.directory = new Directory(this.guard.grant().catalog)
    checkStepIds(this.directory.catalog, problems, steps)
    throwIfAny(problems, InvalidToolConfigError)
    this.hasSteps = steps.length > 0
    this.#steps = [grantStep((grant: CompiledGrant) => this.#held(grant)), ...steps]
    this.#onRemove = onRemove
    const grant = this.guard.grant()
    const confines = hasSandbox(grant.agent.data) && !this.observes
    for (const { field, unavailable } of confines
      ? grant.tools.flatMap((id) => grant.restrictionsOn(id))
      : []) {
      const why = unavailable?.()
      if (why) throw this.unenforceable(field, why)
    }
  }

  get observes(): boolean {
    return this.guard.mode === "observe"
  }

  unenforceable(field: string, why: string): UnenforceableError {
    return new UnenforceableError(this.host, this.guard.grant().name, field, why)
  }

  /** Takes tools through the grant and the steps, without a word to `onRemove`. */
  select<Shown>(define: Define<Shown>, grant = this.guard.grant(), reports = false): Shown {
    const selection = new Selection(this.directory, [this.#held(grant)])
    const rebuild = define(selection)
    // The caller's steps count from 1, after the grant.
    selection.applySteps(this.#steps, grant, 0)
    if (reports) this.#report(selection)
    return rebuild()
  }

  /** The same for what a model is about to be shown. */
  show<Shown>(define: Define<Shown>, grant = this.guard.grant()): Shown {
    return this.select(define, grant, true)
  }

  /** For a list of tools that is read many times: without steps, it depends on the grant alone. */
  view<Shown>(define: Define<Shown>): () => Shown {
    let last: { readonly grant: CompiledGrant; readonly shown: Shown } | undefined
    return () => {
      const grant = this.guard.grant()
      if (this.hasSteps || last?.grant !== grant) last = { grant, shown: this.show(define, grant) }
      return last.shown
    }
  }

  /** A call as the guard takes it. A tool that the steps drop is refused too. */
  callOf(tool: string, input: unknown, isShown: () => boolean): HostCall {
    if (!this.hasSteps) return { tool, input }
    return { tool, input, refusal: () => (isShown() ? undefined : notAvailable(tool)) }
  }

  /** Can a call of this tool need the framework's own approval? */
  mayAsk(tool: string, grant = this.guard.grant()): boolean {
    if (this.guard.hasApprover) return false
    return mayNeedApproval(grant, tool) && !this.observes
  }

  /** The grants that calls may come to stand under. */
  possibleGrants(): readonly CompiledGrant[] {
    const grant = this.guard.grant()
    return this.guard.grantMayChange ? Object.values(grant.agent.policy.grants) : [grant]
  }

  /** Can a call of this tool come under such a restriction? */
  mayHave(tool: string, test: (restriction: Restriction) => unknown): boolean {
    return this.possibleGrants().some((grant) => grant.restrictionsOn(tool).some(test))
  }

  /** Can the grant, as it stands, deny a call of this tool? */
  mayDeny(tool: string): boolean {
    const grant = this.guard.grant()
    const denies =
      !grant.can(tool) || grant.restrictionsOn(tool).some(({ code }) => code !== "needs-approval")
    return denies && !this.observes
  }

  /** For a framework that asks ahead: the decision, if the call is denied. A call that cannot be is not judged. */
  async denialOf(call: HostCall): Promise<Decision | undefined> {
    if (!this.mayDeny(call.tool) && call.refusal?.() === undefined) return undefined
    const decision = await this.guard.preview(call)
    return decision.verdict === "deny" ? decision : undefined
  }

  /** For a call that is about to run. By now it is too late to ask for an approval. */
  admit(call: HostCall): Admission {
    return this.guard.admit({ ...call, cannotAsk: true })
  }

  errorFor({ tool }: HostCall, { code, reason }: Decision): RefusedCallError {
    return new RefusedCallError(tool, withShownNames(reason, this.directory.catalog), code)
  }

  /** Shows the guard a call that cannot run in any case. Its own reason to deny comes before one in words. */
  async refuse(call: HostCall, why: string | Decision): Promise<RefusedCallError> {
    const refused = typeof why === "string" ? { ...call, refusal: () => why } : { ...call, deniedAhead: why }
    return this.errorFor(call, await this.guard.admit(refused))
  }

  /**
   * For one of several calls of a turn. An earlier one may change the grant as it starts, which takes a framework some
   * promise ticks. All of them pass between two timers.
   */
  async letSiblingsStart(): Promise<void> {
    if (this.guard.grantMayChange || this.hasSteps) await new Promise((resolve) => setTimeout(resolve))
  }

  /** Runs a call that was admitted, and tells the guard how it ended. */
  async settled<Result>(
    call: HostCall,
    run: () => Result | PromiseLike<Result>,
    isOk = (_: Result) => true,
  ): Promise<Result> {
    let ok = false
    try {
      const result = await run()
      ok = isOk(result)
      return result
    } finally {
      await this.guard.settle(call, { ok })
    }
  }

  #held(grant: CompiledGrant): Held {
    return { grant, observes: this.observes }
  }

  #report(selection: Selection): void {
    if (!this.#onRemove) return
    const removals = selection.removals()
    const summary = JSON.stringify(removals.map(({ name, cause }) => [name, cause]))
    if (summary === this.#reported) return
    this.#reported = summary
    this.#onRemove(removals)
  }
}
