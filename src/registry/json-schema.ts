import { dictionary, isRecord, sorted } from "../runtime/lists.js"
import type { ArgumentType } from "../runtime/policy-data.js"
import type { ToolSpec } from "./source-types.js"

/** What a schema says of a tool. Empty where its arguments are unknown. */
export type Signature = Pick<ToolSpec, "args" | "types" | "optional">

/** How many lists and objects may lie one inside another in an argument. What is deeper is `"unknown"`. */
export const TYPE_DEPTH = 6
/** How many parts of one argument's schema are read. References can make a short schema stand for a huge type. */
const TYPE_SIZE = 500

const COMPOSITIONS = ["allOf", "anyOf", "oneOf"]

type Schema = Readonly<Record<string, unknown>>

/** The arguments that a JSON Schema declares. */
export function signatureOf(root: unknown): Signature {
  const schema = resolved(root, root)
  if (!schema || COMPOSITIONS.some((keyword) => keyword in schema)) return {}
  const { type, properties, required, additionalProperties, patternProperties } = schema
  const undescribed = Array.isArray(required) ? required.filter((name) => typeof name === "string") : []
  const declared = {
    ...Object.fromEntries(undescribed.map((name) => [name, {}])),
    ...(isRecord(properties) && properties),
  }
  const args = sorted(Object.keys(declared))
  if (args.length === 0) return type !== "object" || additionalProperties || patternProperties ? {} : { args }

  const needed = new Set(Array.isArray(required) ? required : [])
  const optional = sorted(
    args.filter((name) => !needed.has(name) || isNullable(resolved(root, declared[name]))),
  )
  const types = dictionary(args.map((name) => [name, typeOf(root, declared[name])]))
  return { args, types, ...(optional.length > 0 && { optional }) }
}

/** The type that all of these are, if they are one. */
export function commonType(types: readonly ArgumentType[]): ArgumentType {
  return new Set(types.map((type) => JSON.stringify(type))).size === 1
    ? (types[0] as ArgumentType)
    : "unknown"
}

function typeOf(root: unknown, argument: unknown): ArgumentType {
  let left = TYPE_SIZE
  const read = (part: unknown, depth: number): ArgumentType => {
    const schema = left-- > 0 ? resolved(root, part) : undefined
    if (!schema) return "unknown"
    const kinds = kindsOf(schema)
    const [kind] = kinds
    if (kinds.size === 1 && (kind === "string" || kind === "number" || kind === "boolean")) return kind

    const { anyOf, oneOf, allOf, items, properties } = schema
    // pydantic wraps a reference in an allOf of one, to give it a description.
    const members = anyOf ?? oneOf ?? (Array.isArray(allOf) && allOf.length === 1 ? allOf : undefined)
    if (kinds.size === 0 && !properties && Array.isArray(members))
      return commonType(members.filter((each) => each?.type !== "null").map((each) => read(each, depth)))
    if (kinds.size > 1 || depth === TYPE_DEPTH || COMPOSITIONS.some((keyword) => keyword in schema))
      return "unknown"
    if (kind === "array") return { list: "prefixItems" in schema ? "unknown" : read(items, depth + 1) }

    const names = (kind ?? "object") === "object" && isRecord(properties) ? Object.keys(properties) : []
    if (names.length === 0 || names.length > left) return "unknown"
    return {
      fields: dictionary(sorted(names).map((name) => [name, read((properties as Schema)[name], depth + 1)])),
    }
  }
  return read(argument, 0)
}

/** Where every argument must be required, as in OpenAI's strict mode, this is how one is left out. */
function isNullable({ type, enum: values, anyOf, oneOf }: Schema = {}): boolean {
  const members = [anyOf, oneOf].flat().map((each) => (isRecord(each) ? each.type : undefined))
  return [type, ...members].flat().includes("null") || (Array.isArray(values) && values.includes(null))
}

/** The kinds of JSON value that a schema names, but for null. */
function kindsOf(schema: Schema): ReadonlySet<unknown> {
  const values: unknown = "const" in schema ? [schema.const] : schema.enum
  const kinds =
    schema.type ?? (Array.isArray(values) ? values.flatMap((each) => (each === null ? [] : typeof each)) : [])
  return new Set(
    [kinds].flat().flatMap((kind) => (kind === "null" ? [] : kind === "integer" ? "number" : kind)),
  )
}

/** Follows references within the schema. Any other leads nowhere: nothing is fetched. */
function resolved(root: unknown, start: unknown): Schema | undefined {
  let part = start
  for (let hops = 0; hops <= TYPE_DEPTH && isRecord(part); hops++) {
    const { $ref } = part
    if ($ref === undefined) return part
    // With properties beside it, the target has only some of them.
    if (typeof $ref !== "string" || !/^#(\/|$)/.test($ref) || "properties" in part) return undefined
    part = $ref.split("/").slice(1).reduce(step, root)
  }
  return undefined
}

function step(part: unknown, segment: string): unknown {
  const name = segment.replaceAll("~1", "/").replaceAll("~0", "~")
  return typeof part === "object" && part !== null && Object.hasOwn(part, name)
    ? (part as Schema)[name]
    : undefined
}
