import type { Removal } from "../../advertise/selection.js"
import type { Steps } from "../../advertise/steps.js"
import type { Grant } from "../../runtime/grant.js"
import type { AnyRequest, ApprovalRequest, GuardOptions } from "../../runtime/guard-types.js"

/** What every framework adapter takes beside its tools. `approve` and `cwd` go with a grant; a guard has its own. */
export interface AdapterOptions<Id extends string = string, Asked extends AnyRequest = ApprovalRequest<Id>>
  extends GuardOptions<Id, Asked> {
  /** Run after the grant, which they get as their second argument. A tool that one drops is refused too. */
  readonly steps?: Steps<Grant<Id>, Id> | undefined
  /** Called when the list of hidden tools changes. */
  readonly onRemove?: ((removals: readonly Removal[]) => void) | undefined
}

type ServerOf<Id extends string> = string extends Id
  ? string
  : Id extends `${infer Server}.${string}`
    ? Server extends `${infer Prefix}*`
      ? `${Prefix}${string}`
      : Server
    : never

/** What tsc shows in place of a tool or server that the registry lacks. */
export type NotRegistered<Name> = { readonly error: `"${Name & string}" is not in the registry` }

/** Each key of a record must be one of `Known`. */
export type CheckedKeys<Given, Known> = {
  readonly [Name in keyof Given]: string extends Name
    ? unknown
    : Name extends Known
      ? unknown
      : NotRegistered<Name>
}

export type CheckedServers<Servers, Id extends string> = CheckedKeys<Servers, ServerOf<Id>>
