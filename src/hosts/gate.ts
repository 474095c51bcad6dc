import { checkSteps, Directory } from "../advertise/directory.js"
import { fieldsOf } from "../advertise/edits.js"
import { type Removal, Screening } from "../advertise/screening.js"
import { grantedTo, type Step, type Steps } from "../advertise/steps.js"
import { asGrant } from "../runtime/compiled-grant.js"
import { InvalidToolConfigError, ToolcribError, throwIfAny } from "../runtime/errors.js"
import type { Decision, Grant } from "../runtime/grant.js"
import { Problems } from "../runtime/problems.js"
import { quote } from "../runtime/text.js"

/** A grant, or a function that is asked for one at each step and each call. */
export type GrantSource<Id extends string = string> = Grant<Id> | (() => Grant<Id>)

/** A call that needs approval. */
export interface ApprovalRequest<Id extends string = string> {
  readonly agent: string
  readonly tool: Id
  readonly input: unknown
}

/** What every framework adapter takes beside its tools. */
export interface AdapterOptions<Id extends string = string> {
  /** Run after the grant, which they get as their second argument. A tool that one drops is refused too. */
  readonly steps?: Steps<Grant<Id>, Id> | undefined
  /** Answers for `confirm` in place of the framework's own approval. Only `true` lets the call run. */
  readonly approve?: ((request: ApprovalRequest<Id>) => boolean | PromiseLike<boolean>) | undefined
  /** Called when the list of hidden tools changes. */
  readonly onRemove?: ((removals: readonly Removal[]) => void) | undefined
  /** Where `paths` and `files` start from. The process's working directory by default. */
  readonly cwd?: string | undefined
}

export type ServerOf<Id extends string> = string extends Id
  ? string
  : Id extends `${infer Server}.${string}`
    ? Server
    : never

/** What tsc shows in place of a tool or server that the registry lacks. */
export type NotRegistered<Name> = { readonly error: `"${Name & string}" is not in the registry` }

export type CheckedServers<Servers, Id extends string> = {
  readonly [Name in keyof Servers]: string extends Name
    ? unknown
    : Name extends ServerOf<Id>
      ? unknown
      : NotRegistered<Name>
}

/** Why a call did not run. The model gets the message as the tool's error. */
export class RefusedCallError extends ToolcribError {
  readonly _tag = "RefusedCallError"

  constructor(
    readonly tool: string,
    reason: string,
  ) {
    super(reason)
  }
}

export interface Call {
  /** An id, Claude's spelling or an alias. */
  readonly tool: string
  readonly input: unknown
  /** Do the steps keep this tool? Asked only if there are steps. */
  readonly isShown: () => boolean
  /** The framework runs the tool with this input or not at all. */
  readonly isFixed?: boolean
  /** Another call of the turn may have been admitted, and the framework may not have started it yet. */
  readonly hasSiblings?: boolean
}

const OPTIONS = ["tools", "servers", "steps", "approve", "onRemove", "cwd"]

/** What the framework adapters share: which tools to show now, and whether a call may run now. */
export class Gate {
  readonly directory: Directory
  readonly hasSteps: boolean
  readonly hasApprover: boolean
  readonly #source: GrantSource
  readonly #options: AdapterOptions
  readonly #steps: readonly Step<never>[]
  #reported = "[]"

  constructor(source: GrantSource, options: object) {
    this.#source = source
    const { catalog } = asGrant(this.grant())
    const problems = new Problems()
    this.#options = problems.fields({ path: [], where: "options" }, options, OPTIONS)
    const { steps = [], approve } = this.#options
    checkSteps(catalog, problems, steps)
    if (approve !== undefined && typeof approve !== "function")
      problems.expected({ path: ["approve"], where: "approve" }, "a function", approve)
    throwIfAny(problems, InvalidToolConfigError)
    this.directory = new Directory(catalog)
    this.hasSteps = steps.length > 0
    this.hasApprover = approve !== undefined
    this.#steps = [grantedTo((grant: Grant) => grant), ...steps]
  }

  grant(): Grant {
    return typeof this.#source === "function" ? this.#source() : this.#source
  }

  /** Takes the tools that `offer` defines through the grant and the steps, without a word to `onRemove`. */
  screen<Shown>(offer: (screening: Screening) => () => Shown, grant = this.grant()): Shown {
    const screening = new Screening(this.directory)
    const rebuild = offer(screening)
    // The caller's steps count from 1, after the grant.
    screening.sift(this.#steps, grant, 0)
    return rebuild()
  }

  /** The same for what a model is about to be shown. */
  show<Shown>(offer: (screening: Screening) => () => Shown, grant = this.grant()): Shown {
    return this.screen((screening) => {
      const rebuild = offer(screening)
      return () => {
        this.#report(screening)
        return rebuild()
      }
    }, grant)
  }

  /** For a list of tools that is read many times: without steps, it depends on the grant alone. */
  view<Shown>(offer: (screening: Screening) => () => Shown): () => Shown {
    let last: { readonly grant: Grant; readonly shown: Shown } | undefined
    return () => {
      const grant = this.grant()
      if (this.hasSteps || last?.grant !== grant) last = { grant, shown: this.show(offer, grant) }
      return last.shown
    }
  }

  decide({ tool, input, isShown, isFixed }: Call): Decision {
    const decision = this.grant().decide(tool, input, { cwd: this.#options.cwd })
    if (decision.verdict === "deny") return decision
    if (this.hasSteps && !isShown())
      return { verdict: "deny", code: "unavailable", reason: `${quote(tool)} is not available now.` }
    if (!isFixed || decision.input === undefined) return decision
    const paths = Object.entries(fieldsOf(decision.input)).filter(
      ([name, value]) => JSON.stringify(value) !== JSON.stringify(fieldsOf(input)[name]),
    )
    const reason = `${quote(tool)} needs absolute paths. Call it again with ${JSON.stringify(Object.fromEntries(paths))}.`
    return { verdict: "deny", code: "unavailable", reason }
  }

  /**
   * Gets an approval where one is due, and calls `act` with "allow" or "deny" in the tick of that decision: the grant
   * may shrink while a person decides, or as other calls start. `askFramework` stands in where there is no `approve`.
   */
  async judge<Result>(
    call: Call,
    act: (decision: Decision) => Result | PromiseLike<Result>,
    askFramework?: () => boolean,
  ): Promise<Result> {
    const mayChange = this.hasSteps || typeof this.#source === "function"
    for (let isApproved = false; ; isApproved = true) {
      // A framework takes some promise ticks to start a call. All of them pass between two timers.
      if (call.hasSiblings && mayChange) await new Promise((resolve) => setTimeout(resolve))
      const decision = this.decide(call)
      if (decision.verdict !== "confirm") return act(decision)
      if (isApproved) return act({ ...decision, verdict: "allow" })
      const asked = { ...call, input: decision.input ?? call.input }
      if (!(this.hasApprover ? await this.#approve(asked) : askFramework?.()))
        return act({
          verdict: "deny",
          code: "not-approved",
          reason: `${decision.reason} This call was not approved.`,
        })
    }
  }

  /** Calls `run` with the input that was judged, or throws `RefusedCallError`. */
  admit<Result>(call: Call, run: (input: unknown) => Result | PromiseLike<Result>): Promise<Result> {
    return this.judge(call, ({ verdict, reason, input = call.input }) => {
      if (verdict === "deny") throw new RefusedCallError(call.tool, reason)
      return run(input)
    })
  }

  async #approve({ tool, input }: Call): Promise<boolean> {
    try {
      const request = { agent: this.grant().name, tool: this.directory.find(tool) ?? tool, input }
      return (await this.#options.approve?.(request)) === true
    } catch {
      return false
    }
  }

  #report(screening: Screening): void {
    const { onRemove } = this.#options
    if (!onRemove) return
    const removals = screening.removals()
    const summary = JSON.stringify(removals.map(({ name, cause }) => [name, cause]))
    if (summary === this.#reported) return
    this.#reported = summary
    onRemove(removals)
  }
}
