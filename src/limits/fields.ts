import { dictionary, inherits, inOrder, isRecord } from "../runtime/lists.js"
import { lookalike } from "../runtime/names.js"
import { recordOf, shape } from "../runtime/readers.js"
import { type Check, type LimitKind, wideningsOf } from "../runtime/restriction.js"
import { quote } from "../runtime/text.js"
import type { OfferFields, Placed, PutOff, Site } from "./completion-types.js"
import { firstRefusal, onEach } from "./value-check.js"

type ByField = Readonly<Record<string, object>>

export interface Fields<Inner extends ByField = ByField> {
  readonly fields: Inner
}

/**
 * An object, or each of a list of objects, whose named fields pass these limits. Other fields are free.
 *
 * @example
 * ```ts
 * import { fields, oneOf, range } from "toolcrib"
 *
 * const limits = { order: { items: fields({ sku: oneOf(["A1", "B2"]), count: range({ min: 1, max: 5 }) }) } }
 * ```
 */
export function fields<const Inner extends ByField, At extends Site = Site>(
  limits: Inner | OfferFields<At>,
): Placed<Fields<Inner>, At>
export function fields<Any>(...none: [never, never, never]): PutOff<Any>
export function fields(limits: unknown): object {
  return Object.freeze({ fields: limits })
}

const own = (record: Readonly<Record<string, unknown>>, key: string): unknown =>
  Object.hasOwn(record, key) ? record[key] : undefined

export const fieldsKind: LimitKind<Fields> = {
  key: "fields",
  type: "object",
  read(problems, place, value, inner) {
    const read = shape<Fields>({ fields: recordOf(inner.read) }, ["fields"])(problems, place, value)
    const entries = inOrder(read.fields)
    if (entries.length === 0) problems.add(place, "fields() names no field")
    return { fields: dictionary(entries) }
  },
  check(limit, tool, argument, inner) {
    const names = Object.keys(limit.fields)
    const checks = Object.entries(limit.fields).map(
      ([name, each]) => [name, inner.check(each, tool, argument)] as const,
    )
    const check: Check = (value, call) => {
      if (!isRecord(value) || names.some((name) => inherits(value, name))) return "it is not a plain object"
      const twin = tool.source.server === undefined ? undefined : lookalike(value, names)
      if (twin !== undefined) return `a server could take its field ${quote(twin)} for another`
      return firstRefusal(checks, ([name, checkField]) => {
        const refusal = checkField(own(value, name), call)
        return refusal && `of its field ${quote(name)}, ${refusal}`
      })
    }
    return onEach(check)
  },
  rewrite(tool, limit, inner) {
    const rewriters = Object.entries(limit.fields).flatMap(([name, each]) => {
      const rewrite = inner.rewrite(each, tool)
      return rewrite ? [[name, rewrite] as const] : []
    })
    if (rewriters.length === 0) return undefined
    return (value, call) => {
      const items = [value].flat() as Record<string, unknown>[]
      const rewritten = items.map((item) => {
        const changes = rewriters
          .map(([name, rewrite]) => [name, rewrite(own(item, name), call)] as const)
          .filter(([name, wanted]) => wanted !== own(item, name))
        return changes.length > 0 ? { ...item, ...Object.fromEntries(changes) } : item
      })
      if (rewritten.every((item, at) => item === items[at])) return value
      return Array.isArray(value) ? rewritten : rewritten[0]
    }
  },
  safeguards: (tool, argument, limit, inner) =>
    Object.values(limit.fields).flatMap((each) => inner.safeguards(each, tool, argument) ?? []),
  describe: (limit, inner) =>
    `objects in which ${Object.entries(limit.fields)
      .map(([name, each]) => `${quote(name)} takes ${inner.describe(each)}`)
      .join(" and ")}`,
  compare: (narrow, wide, inner) => ({
    allows: [],
    inWords: Object.entries(narrow.fields).flatMap(([name, old]) => {
      const now = own(wide.fields, name) as object | undefined
      const excess = now && inner.compare(old, now)
      if (excess && wideningsOf("", excess).length === 0) return []
      return [`${now ? inner.describe(now) : "anything"} in its field ${quote(name)}`]
    }),
  }),
}
