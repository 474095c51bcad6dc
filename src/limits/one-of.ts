import { without } from "../runtime/lists.js"
import { listOf, satisfying, shape } from "../runtime/readers.js"
import type { LimitKind } from "../runtime/restriction.js"
import { quote, quoteAll } from "../runtime/text.js"
import { onEach } from "./value-check.js"

type Value = string | number | boolean

export interface OneOf {
  readonly oneOf: readonly Value[]
}

/** Exactly one of these values, or a list of them. */
export function oneOf(values: readonly Value[]): OneOf {
  return Object.freeze({ oneOf: values })
}

const isValue = (item: unknown): boolean =>
  typeof item === "string" || typeof item === "boolean" || Number.isFinite(item)
const readValues = listOf(satisfying<Value>("a string, a number or a boolean", isValue, ""))

export const oneOfKind: LimitKind<OneOf> = {
  key: "oneOf",
  holdsShell: "any",
  read: shape<OneOf>({ oneOf: (...given) => [...new Set(readValues(...given))].sort() }, ["oneOf"]),
  check(limit) {
    const values = new Set<unknown>(limit.oneOf)
    return onEach((value) => (values.has(value) ? undefined : `it is ${quote(value)}`))
  },
  describe: (limit) => `one of ${quoteAll(limit.oneOf) || "no values"}`,
  compare: (narrow, wide) => ({ allows: without(wide.oneOf, narrow.oneOf) }),
}
