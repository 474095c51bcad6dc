import {
  checkFromContext,
  compareLists,
  describeReference,
  type FromContext,
  isFromContext,
  orFromContext,
} from "../runtime/context.js"
import { without } from "../runtime/lists.js"
import { listOf, satisfying, shape } from "../runtime/readers.js"
import type { Check, LimitKind } from "../runtime/restriction.js"
import { quote, quoteAll } from "../runtime/text.js"
import type { OfferKeys, Placed, PutOff, Site } from "./completion-types.js"
import { onEach } from "./value-check.js"

type Value = string | number | boolean

export interface OneOf<Given = readonly Value[] | FromContext> {
  readonly oneOf: Given
}

/** Exactly one of these values, or a list of them. */
export function oneOf<Given extends readonly Value[] | FromContext, At extends Site = Site>(
  values: Given | OfferKeys<At>,
): Placed<OneOf<Given>, At>
export function oneOf<Any>(...none: [never, never, never]): PutOff<Any>
export function oneOf(values: unknown): object {
  return Object.freeze({ oneOf: values })
}

const isValue = (item: unknown): boolean =>
  typeof item === "string" || typeof item === "boolean" || Number.isFinite(item)
const readValues = listOf(satisfying<Value>("a string, a number or a boolean", isValue, ""))

export const oneOfKind: LimitKind<OneOf> = {
  key: "oneOf",
  holdsShell: "any",
  read: shape<OneOf>({ oneOf: orFromContext((...given) => [...new Set(readValues(...given))].sort()) }, [
    "oneOf",
  ]),
  check: ({ oneOf: values }) => (isFromContext(values) ? checkFromContext(values, among) : among(values)),
  describe: ({ oneOf: values }) =>
    isFromContext(values) ? describeReference(values) : `one of ${quoteAll(values) || "no values"}`,
  compare: (narrow, wide) => compareLists(narrow.oneOf, wide.oneOf, (old, now) => without(now, old)),
}

function among(list: readonly unknown[]): Check {
  const values = new Set(list)
  const check: Check = (value) => (values.has(value) ? undefined : `it is ${quote(value)}`)
  const each = onEach(check)
  return (value, call) => (values.has(value) ? undefined : each(value, call))
}
