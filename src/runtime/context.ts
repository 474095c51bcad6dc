// A limit may name a value of the session in place of one of its own.

import { isRecord } from "./lists.js"
import { type Reader, shape, text } from "./readers.js"
import type { Check, Excess } from "./restriction.js"
import { quote } from "./text.js"

/** The values that the application fixed when it opened a session. */
export type Context = Readonly<Record<string, string | number | readonly string[]>>

/** What `fromContext` gives. */
export interface FromContext<Key extends string = string> {
  readonly fromContext: Key
}

/**
 * Stands for a value of the session: the list of `oneOf`, `emails`, `domains` or `paths`, or a bound of `range`.
 * The value is literal, never a pattern.
 *
 * @example
 * ```ts
 * import { fromContext, oneOf } from "toolcrib"
 *
 * const limits = { "*": { tenantId: oneOf(fromContext("tenantId")) } }
 * ```
 */
export function fromContext<const Key extends string>(key: Key): FromContext<Key> {
  return Object.freeze({ fromContext: key })
}

export function isFromContext(value: unknown): value is FromContext {
  return isRecord(value) && "fromContext" in value
}

/** Is there a `fromContext` anywhere in this data? */
export function namesContext(data: unknown): boolean {
  return isFromContext(data) || (isRecord(data) && Object.values(data).some(namesContext))
}

const readReference = shape<FromContext>({ fromContext: text }, ["fromContext"])

export function orFromContext<Value>(read: Reader<Value>): Reader<Value | FromContext> {
  return (problems, place, value) => (isFromContext(value) ? readReference : read)(problems, place, value)
}

export function describeReference({ fromContext: key }: FromContext): string {
  return `the session's ${quote(key)}`
}

export function lacksContext({ fromContext: key }: FromContext): string {
  return `no session has given ${quote(key)} a value`
}

/** A check that `make` builds from a session's value, as a list, once for each session. */
export function checkFromContext<Item>(
  reference: FromContext,
  make: (list: readonly Item[]) => Check,
): Check {
  const made = new WeakMap<Context, Check>()
  return (value, call) => {
    let check = made.get(call.context)
    if (!check) {
      const given = call.context[reference.fromContext]
      if (given === undefined) return lacksContext(reference)
      check = make((typeof given === "object" ? given : [given]) as readonly Item[])
      made.set(call.context, check)
    }
    return check(value, call)
  }
}

/** Compares two lists of which either may be the session's, and so could hold anything. */
export function compareLists<Item>(
  narrow: readonly Item[] | FromContext,
  wide: readonly Item[] | FromContext,
  beyond: (narrow: readonly Item[], wide: readonly Item[]) => readonly unknown[],
): Excess {
  if (!isFromContext(wide)) return { allows: isFromContext(narrow) ? wide : beyond(narrow, wide) }
  const isSame = isFromContext(narrow) && narrow.fromContext === wide.fromContext
  return { allows: [], inWords: isSame ? [] : [describeReference(wide)] }
}
