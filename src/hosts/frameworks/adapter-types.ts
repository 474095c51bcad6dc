import type { Registered, UnknownKeys } from "../../advertise/registered.js"
import type { Removal } from "../../advertise/selection.js"
import type { Steps } from "../../advertise/steps.js"
import type { Grant } from "../../runtime/grant.js"
import type { AnyRequest, ApprovalRequest, Called, GuardOptions } from "../../runtime/guard-types.js"

/** What every framework adapter takes beside its tools. `approve` and `cwd` go with a grant; a guard has its own. */
export interface AdapterOptions<
  Id extends string = string,
  Asked extends AnyRequest = ApprovalRequest<Id>,
  Other extends string = never,
> extends GuardOptions<Id, Asked> {
  /** Run after the grant, which they get as their second argument. A tool that one drops is refused too. */
  readonly steps?: Steps<Grant<Id>, Id, Other> | undefined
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

/** The `this` of an adapter, given the unknown names of its local tools, its servers and the tools that steps name. */
export type Checked<Id extends string, UnknownTools, Servers, Named> = Registered<
  UnknownTools | UnknownKeys<Servers, ServerOf<Id>> | Exclude<Named, Called<Id>>
>
