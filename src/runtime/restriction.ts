// The seam for restrictions. A `RestrictionKind` is a field of an agent, such as `files`. A `LimitKind` is what
// one argument may be, such as `oneOf`. Each reads, checks, describes and compares its own kind.

import type { CatalogTool } from "./catalog.js"
import type { DecisionCode, Grant } from "./grant.js"
import { isRecord } from "./lists.js"
import type { AgentData, PolicyData } from "./policy-data.js"
import type { Reader } from "./readers.js"
import { quoteAll } from "./text.js"

/** The call that a value is judged in. */
export interface CallContext {
  readonly input: Readonly<Record<string, unknown>>
  readonly grant: Grant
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
  /** What the check does beyond `data`, because of what the tool does. Each ends "the argument is ...". */
  readonly safeguards?: readonly string[] | undefined
  readonly check: Check
  readonly rewrite?: Rewriter | undefined
  /** How another of its field and argument allows more, or `undefined` if the two cannot be compared. */
  widenedBy(wide: Data): readonly Widening[] | undefined
  /** What it allows that an agent without it may not do. */
  beyondDefault?(): readonly Widening[]
}

export interface RestrictionKind {
  readonly key: string
  /** Reads the agent's field `key` into its standard form. Reading that again changes nothing. */
  readonly read?: Reader<unknown>
  on(tool: CatalogTool, agent: AgentData, policy: PolicyData, kinds: readonly Kind[]): readonly Restriction[]
}

export interface LimitKind<Limit = never> {
  /** The key by which a limit is known to be of this kind, and the name of the function that makes one. */
  readonly key: string
  /** Reads a limit into its standard form. Reading that again changes nothing. */
  readonly read: Reader<object>
  /** A command line that passes runs nothing else: `"any"` in whatever shell, `"bash"` in bash and zsh. */
  readonly holdsShell?: "any" | "bash"
  check(limit: Limit, tool: CatalogTool, argument: string): Check
  rewrite?(tool: CatalogTool): Rewriter | undefined
  safeguards?(tool: CatalogTool, argument: string, limit: Limit): readonly string[]
  /** What it allows, as a noun phrase. */
  describe(limit: Limit): string
  /** What a refusal says in place of `describe`, if that is too long to repeat. */
  summarise?(limit: Limit): string | undefined
  /** What `wide` may allow and `narrow` does not. What is not provably within counts. */
  compare(narrow: Limit, wide: Limit): Excess
}

export interface Excess {
  readonly allows: readonly unknown[]
  readonly noLongerExcepts?: readonly string[]
}

export type Kind = RestrictionKind | LimitKind

export function kindOf(kinds: readonly Kind[], limit: unknown): LimitKind | undefined {
  return kinds.find((kind): kind is LimitKind => !("on" in kind) && isRecord(limit) && kind.key in limit)
}

export function limitReader(kinds: readonly Kind[]): Reader<object> {
  return (problems, place, value) => {
    const kind = kindOf(kinds, value)
    if (kind) return kind.read(problems, place, value)
    const names = kinds.flatMap((each) => ("on" in each ? [] : `${each.key}()`))
    problems.expected(place, names.join(", ").replace(/, (?!.*,)/, " or ") || "no limit", value)
    return {}
  }
}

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

export function wideningsOf(subject: string, { allows, noLongerExcepts = [] }: Excess): readonly Widening[] {
  const [more, lifted] = [quoteAll(allows), quoteAll(noLongerExcepts)]
  return [
    ...(more ? [{ gain: `${subject} now allows ${more}`, loss: `${subject} no longer allows ${more}` }] : []),
    ...(lifted
      ? [{ gain: `${subject} no longer excepts ${lifted}`, loss: `${subject} now excepts ${lifted}` }]
      : []),
  ]
}
