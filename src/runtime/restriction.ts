// The seam for restrictions. A `RestrictionKind` is a field of an agent, such as `files`. A `LimitKind` is what
// one argument may be, such as `oneOf`. Each reads, checks, describes and compares its own kind.

import type { CatalogTool } from "./catalog.js"
import type { CompiledGrant } from "./compiled-grant.js"
import type { CompiledAgent } from "./compiled-policy.js"
import type { Context } from "./context.js"
import type { DecisionCode } from "./grant.js"
import type { History } from "./history.js"
import type { Limits } from "./limits.js"
import type { Place, Problems } from "./problems.js"
import type { Reader } from "./readers.js"
import { quote, quoteAll } from "./text.js"

/** The call that a value is judged in. */
export interface CallContext {
  readonly input: Readonly<Record<string, unknown>>
  readonly grant: CompiledGrant
  readonly context: Context
  readonly cwd: string | undefined
  /** Is a built-in run by its own host, which leaves excepted files out of a search? */
  readonly onOwnHost: boolean
}

/** Gives the reason to refuse a value, or nothing. */
export type Check<Value = unknown> = (value: Value, call: CallContext) => string | undefined

/** Gives the value that the tool must get in place of one that has passed. */
export type Rewriter = (value: unknown, call: CallContext) => unknown

/** One way in which more is allowed, worded for a change to it and for a change from it. */
export interface Widening {
  readonly gain: string
  readonly loss: string
}

/** One condition on an agent's calls of one tool. */
export interface Restriction<Data = unknown> {
  /** The field of the policy that it comes from. */
  readonly field: string
  /** Of a call that does not pass. With `"needs-approval"`, a person may still let it run. */
  readonly code: DecisionCode
  /** The argument whose value `check` gets. */
  readonly argument?: string
  /** Plain data. Two restrictions of one field and argument with equal data and safeguards allow the same. */
  readonly data: Data
  readonly description: string
  /** It binds every agent unasked, so reports do not list it. */
  readonly standard?: boolean
  /** It refuses nothing by itself, and serves another restriction, which `diff` compares. */
  readonly passive?: boolean
  /** What the check does beyond `data`, because of what the tool does. Each ends "the argument is ...". */
  readonly safeguards?: readonly string[] | undefined
  readonly check: Check
  readonly rewrite?: Rewriter | undefined
  readonly history?: HistoryTerms
  /** Gives the value with which the call runs in a sandbox. The guard asks last, and refuses the call if this fails. */
  confine?(value: unknown, call: CallContext): Promise<unknown>
  /** What this machine lacks for `confine`, and how to get it. */
  unavailable?(): string | undefined
  /** How another of its field and argument allows more, or `undefined` if the two cannot be compared. */
  widenedBy(wide: Data): readonly Widening[] | undefined
  /** What it allows that an agent without it may not do. */
  beyondDefault?(): readonly Widening[]
}

/** What a restriction needs of the session's ledger. */
export interface HistoryTerms {
  /** Gives the reason to refuse a call after what the session has done, or nothing. */
  readonly check?: (history: History, call: CallContext) => string | undefined
  /** What the ledger must keep of this tool: each call that is admitted, or that one has succeeded. */
  readonly records?: "calls" | "success"
  /** The ledger adds up this argument too. */
  readonly sums?: string | undefined
}

export interface RestrictionKind {
  readonly key: string
  /** Reads the agent's field `key` into its standard form. Reading that again changes nothing. */
  readonly read?: Reader<unknown>
  /** Reads the field `key` of a generated policy, for a kind that all agents share. */
  readShared?(limits: Limits): Reader<unknown>
  on(tool: CatalogTool, agent: CompiledAgent): readonly Restriction[]
}

/** `inner` does the same for a limit of any kind, for one that holds others. */
export interface LimitKind<Limit = never> {
  /** The key by which a limit is known to be of this kind, and the name of the function that makes one. */
  readonly key: string
  /** Reads a limit into its standard form. Reading that again changes nothing. */
  read(problems: Problems, place: Place, value: unknown, inner: Limits): object
  /** The type of argument that it is for. If omitted, that of its own values. Under `"object"` it has a limit by field. */
  readonly type?: "string" | "number" | "object"
  /** It refuses a list, where other kinds judge each item. */
  readonly single?: boolean
  /** A command line that passes runs nothing else: `"any"` in whatever shell, `"bash"` in bash and zsh. */
  readonly holdsShell?: "any" | "bash"
  check(limit: Limit, tool: CatalogTool, argument: string, inner: Limits): Check
  rewrite?(tool: CatalogTool, limit: Limit, inner: Limits): Rewriter | undefined
  safeguards?(tool: CatalogTool, argument: string, limit: Limit, inner: Limits): readonly string[]
  /** What it allows, as a noun phrase. */
  describe(limit: Limit, inner: Limits): string
  /** What a refusal says in place of `describe`, if that is too long to repeat. */
  summarise?(limit: Limit): string | undefined
  /** What `wide` may allow and `narrow` does not. What is not provably within counts. */
  compare(narrow: Limit, wide: Limit, inner: Limits): Excess
}

export interface Excess {
  readonly allows: readonly unknown[]
  /** More that it allows, where that is no value to quote. */
  readonly inWords?: readonly string[]
  readonly noLongerExcepts?: readonly string[]
}

export type Kind = RestrictionKind | LimitKind

/** The readers of the agent's fields that these kinds add. */
export function fieldReaders(kinds: readonly Kind[]): Record<string, Reader<unknown>> {
  return Object.fromEntries(
    kinds.flatMap((kind) => ("on" in kind && kind.read ? [[kind.key, kind.read]] : [])),
  )
}

/** Builds a check when it is first needed. Reports describe many that never judge a call. */
export function lazily(make: () => Check): Check {
  let check: Check | undefined
  return (value, call) => {
    check ??= make()
    return check(value, call)
  }
}

export function wideningsOf(subject: string, excess: Excess): readonly Widening[] {
  const { allows, inWords = [], noLongerExcepts = [] } = excess
  const [more, lifted] = [[...allows.map(quote), ...inWords].join(", "), quoteAll(noLongerExcepts)]
  return [
    ...(more ? [{ gain: `${subject} now allows ${more}`, loss: `${subject} no longer allows ${more}` }] : []),
    ...(lifted
      ? [{ gain: `${subject} no longer excepts ${lifted}`, loss: `${subject} now excepts ${lifted}` }]
      : []),
  ]
}
