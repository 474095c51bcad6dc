import * as Result from "effect/Result"
import * as Schema from "effect/Schema"
import * as SchemaIssue from "effect/SchemaIssue"
import * as SchemaParser from "effect/SchemaParser"
import { enable } from "effect/schema/SchemaJITCompiler"
import type { Place, Problems } from "../runtime/problems.js"

export type Path = readonly (string | number)[]

const issuesOf = SchemaIssue.makeFormatterStandardSchemaV1()

/** Schema keeps every fault that it finds, so of an input with more values than this only the first is told. */
const LARGEST_TOLD_WHOLE = 20_000

function sizeOf(value: unknown, depth: number): number {
  let size = 1
  if (depth === 0 || typeof value !== "object" || value === null) return size
  for (const item of Array.isArray(value) ? value : Object.values(value)) {
    size += sizeOf(item, depth - 1)
    if (size > LARGEST_TOLD_WHOLE) break
  }
  return size
}

/** A test for outside input which, when it fails, reports every fault with its place and value. */
export function guard<Value>(
  schema: Schema.Codec<Value>,
  placeOf: (input: unknown, path: Path) => Place,
): (problems: Problems, input: unknown) => input is Value {
  enable(schema.ast)
  const is = Schema.is(schema)
  const decode = SchemaParser.decodeUnknownResult(schema)

  return (problems, input): input is Value => {
    if (is(input)) return true
    const result = decode(input, { errors: sizeOf(input, 4) > LARGEST_TOLD_WHOLE ? "first" : "all" })
    for (const { path: keys = [], message } of Result.isFailure(result)
      ? issuesOf(result.failure).issues
      : []) {
      const path = keys as Path
      const value = path.reduce<unknown>((outer, key) => (outer as Record<string, unknown>)?.[key], input)
      const expected =
        message === "Missing key" ? "a value" : message.replace(/^Expected | \| (null|undefined)/g, "")
      problems.expected(placeOf(input, path), expected, value)
    }
    return false
  }
}

/**
 * A check for what a struct lets through: other keys, and objects such as a Promise that nobody awaited, which
 * would be a level that denies nothing. Schema's own check for other keys takes four times as long as all the rest.
 */
export function keyCheck({
  fields,
}: {
  readonly fields: object
}): (problems: Problems, value: unknown, place: () => Place) => void {
  const keys = Object.keys(fields)
  return (problems, value, place) => {
    if (typeof value !== "object" || value === null || Array.isArray(value)) return
    if (Symbol.toStringTag in value)
      problems.add(place(), `expected plain data but found a ${value[Symbol.toStringTag]}`)
    for (const key in value) if (!keys.includes(key)) problems.unknownKey(place(), key, keys)
  }
}

/** A struct that refuses other keys whatever options it is decoded with. By default Schema drops them. */
export function closed<const Fields extends Schema.Struct.Fields>(
  known: Fields,
): Schema.Codec<Schema.Struct.Type<Fields>> {
  const other = Schema.String.check(Schema.isPattern(new RegExp(`^(?!(?:${Object.keys(known).join("|")})$)`)))
  const struct = Schema.StructWithRest(Schema.Struct(known), [Schema.Record(other, Schema.Never)])
  // The rest admits no value, so it adds nothing to the type.
  return struct as unknown as Schema.Codec<Schema.Struct.Type<Fields>>
}
