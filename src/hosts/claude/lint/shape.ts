import { likelyTypo, spelledAlike } from "../../../review/likely-typo.js"
import { error, warning } from "../../../review/lint.js"
import { isRecord } from "../../../runtime/lists.js"
import { quote, quoteAll } from "../../../runtime/text.js"
import { CLAUDE_VERSION } from "./generated/settings-shape.js"
import type { Verdict } from "./report.js"
import { IGNORED } from "./settings-file.js"

/** What a setting must be for Claude to load the file. A part that is left out allows anything. */
export interface Shape {
  /** Kinds of JSON value, with spaces between. */
  readonly takes?: string
  /** The only strings. */
  readonly values?: readonly string[]
  /** Not the empty string. */
  readonly filled?: true
  readonly whole?: true
  readonly min?: number
  readonly above?: number
  readonly max?: number
  readonly items?: Shape
  readonly keys?: Readonly<Record<string, Shape>>
  /** For the value of any other key. */
  readonly rest?: Shape
  readonly required?: readonly string[]
  /** The key whose value chooses among `variants`. */
  readonly tag?: string
  readonly variants?: Readonly<Record<string, Shape>>
}

/** The shape of an object, with the keys of the variant that its tag chooses. */
export function variantOf(shape: Shape, object: Readonly<Record<string, unknown>>): Shape {
  const { tag, variants = {} } = shape
  if (tag === undefined) return shape
  const name = String(object[tag])
  const variant =
    typeof object[tag] === "string" && Object.hasOwn(variants, name) ? variants[name] : undefined
  const chooser = { takes: shape.required && "string", values: Object.keys(variants) }
  return { ...(variant ?? shape), keys: { ...variant?.keys, [tag]: chooser } }
}

/** Why Claude ignores a file over this value, leaving aside what the value holds. */
export function judgeValue(name: string, shape: Shape, value: unknown): Verdict | undefined {
  if (isRecord(value)) {
    const { required, keys } = variantOf(shape, value)
    const missing = required?.find((key) => !Object.hasOwn(value, key))
    if (missing)
      return error(
        `${name} has no ${quote(missing)}, ${IGNORED}`,
        `Add it, as ${expected(keys?.[missing] ?? {})}.`,
      )
  }
  if (fits(shape, value)) return undefined
  const message = `${name} cannot be ${quote(value)}, ${IGNORED}`
  const hint = `Write ${expected(shape)}.`
  if (typeof value !== "string" || !shape.values || !takes(shape, "string")) return error(message, hint)
  const meant = likelyTypo(value, shape.values)
  if (meant) {
    const rewrite = spelledAlike(value, meant) ? meant : undefined
    return { ...error(message, `Write ${quote(meant)}.`), rewrite }
  }
  return warning(`${message}, unless it is newer than ${CLAUDE_VERSION}`, hint)
}

function takes(shape: Shape, kind: string): boolean {
  return shape.takes?.includes(kind) ?? true
}

function fits(shape: Shape, value: unknown): boolean {
  const { values, filled, whole, min = -Infinity, above = -Infinity, max = Infinity } = shape
  if (typeof value === "string")
    return values?.includes(value) ?? (takes(shape, "string") && !(filled && value === ""))
  if (
    typeof value === "number" &&
    (value < min || value <= above || value > max || (whole && value % 1 !== 0))
  )
    return false
  return takes(shape, value === null ? "null" : Array.isArray(value) ? "array" : typeof value)
}

function expected(shape: Shape): string {
  const { values, filled, whole, min, above, max, items } = shape
  const bounds = Object.entries({ from: min, above, "up to": max }).filter(([, bound]) => bound !== undefined)
  const words = {
    boolean: "true or false",
    number: [whole ? "a whole number" : "a number", ...bounds.flat()].join(" "),
    string: values
      ? `${values.length > 1 ? "one of " : ""}${quoteAll(values)}`
      : `a string${filled ? " that is not empty" : ""}`,
    array: items?.takes === "string" ? "a list of strings" : "a list",
    object: "an object",
  }
  return Object.entries(words)
    .flatMap(([kind, word]) => (takes(shape, kind) ? word : []))
    .join(", or ")
}
