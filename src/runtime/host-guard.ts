// A guard as adapters see it.

import type { CompiledGrant } from "./compiled-grant.js"
import type { Decision } from "./grant.js"
import type { Call, Guard } from "./guard-types.js"

/** What only a host's adapter knows of a call. */
export interface HostCall extends Call {
  /** Further agents whose grants bind it, where the host cannot tell who made it. */
  readonly alsoBoundBy?: readonly string[]
  /** The host's own reason to refuse a call that the grant allows. Asked again after an approval, and when observing. */
  readonly refusal?: () => string | undefined
  /** The same for a reason that serves the policy, so that an observing guard only reports it. */
  readonly objection?: () => string | undefined
  /** The denial that the call got when the host asked ahead. Nobody was asked to approve it, so that stands. */
  readonly deniedAhead?: Decision | undefined
  /** How this host's user gives it a ledger. */
  readonly ledgerHint?: string
  /** The host runs its own built-ins, and leaves excepted files out of their searches. */
  readonly onOwnHost?: boolean
  /** A person was asked in the host's own way, and said no. */
  readonly declined?: boolean
  /** After `"confirm"` the host may run it without asking the guard again, so it counts at once. */
  readonly runsIfApproved?: boolean
  /** Nobody can be asked, so a call that needs approval is refused. */
  readonly cannotAsk?: boolean
  /** The host asks `confine` itself. */
  readonly confinesLater?: boolean
}

/** `now` is there if nothing had to be waited for, since some hosts must return a stream at once or not at all. */
export type Admission = Promise<Decision> & { readonly now?: Decision }

export interface HostGuard extends Guard {
  readonly hasApprover: boolean
  /** It was given a function, not a grant. */
  readonly grantMayChange: boolean
  readonly cwd: string | undefined
  grant(): CompiledGrant
  /** The verdict without the session's history. Nobody is asked, and nothing is counted or reported. */
  decide(call: HostCall): Decision
  /** The same with the history, for a host that asks ahead. */
  preview(call: HostCall): Admission
  admit(call: HostCall): Admission
  /** Judges a call as `decide` does, and gives the input with which it runs in its sandbox, if it has one. */
  confine(call: HostCall): Admission
}
