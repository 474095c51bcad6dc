import * as Result from "effect/Result"
import * as Schema from "effect/Schema"
import * as SchemaIssue from "effect/SchemaIssue"
import * as SchemaParser from "effect/SchemaParser"
import { enable } from "effect/schema/SchemaJITCompiler"
import type { Place, Problems } from "../runtime/problems.js"

export type Path = readonly (string | number)[]

/** How to word what is wrong with one kind of input. */
export interface Wording {
  readonly place: (input: unknown, path: Path) => Place
  /** The keys of the object at `path`. */
  readonly keys: (path: Path) => readonly string[]
}

const issuesOf = SchemaIssue.makeFormatterStandardSchemaV1()

/** A test for outside input which, when it fails, reports every fault with its place and value. */
export function guard<Value>(
  schema: Schema.Codec<Value>,
  wording: Wording,
): (problems: Problems, input: unknown) => input is Value {
  enable(schema.ast)
  const is = Schema.is(schema)
  const decode = SchemaParser.decodeUnknownResult(schema, { errors: "all" })

  return (problems, input): input is Value => {
    if (is(input)) return true
    const result = decode(input)
    for (const issue of Result.isFailure(result) ? issuesOf(result.failure).issues : []) {
      const path = (issue.path ?? []) as Path
      const parent = path.slice(0, -1)
      if (issue.message === "Expected never") {
        problems.unknownKey(wording.place(input, parent), String(path.at(-1)), wording.keys(parent))
      } else {
        const value = path.reduce<unknown>((outer, key) => (outer as Record<string, unknown>)?.[key], input)
        const expected =
          issue.message === "Missing key"
            ? "a value"
            : issue.message.replace(/^Expected | \| (null|undefined)/g, "")
        problems.expected(wording.place(input, path), expected, value)
      }
    }
    return false
  }
}
