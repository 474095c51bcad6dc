// Reads the tools of frameworks, and bare schemas, by their shapes. Nothing here runs a tool or validates a value.

import { dictionary, isRecord } from "../runtime/lists.js"
import { commonType, type Signature, signatureOf } from "./json-schema.js"
import { fromZod, fromZodShape, isZod } from "./zod-schema.js"

/** Where a tool keeps its schema: the AI SDK and MCP, OpenAI, LangChain, Anthropic. */
const SCHEMA_KEYS = ["inputSchema", "parameters", "schema", "input_schema"]
const SCHEMA_MARKS = ["~standard", "jsonSchema", "$schema", "$ref", "properties"]

const CONVERSION = {
  target: "draft-2020-12",
  // So that one date does not hide the other arguments: zod's, valibot's and arktype's word for it.
  libraryOptions: {
    unrepresentable: "any",
    errorMode: "ignore",
    fallback: ({ base }: { base: unknown }): unknown => base,
  },
}

type Fields = Readonly<Record<string, unknown>>
type Converter = Record<"input" | "output", (options: typeof CONVERSION) => unknown>

/** Is this a framework's tool or a schema, and not a `ToolSpec`? A provider's own tool may have only a `type`. */
export function isForeign(value: unknown): value is Fields {
  // An arktype schema is a function. Any other function may be the tool itself.
  if (typeof value === "function") return "~standard" in value
  if (typeof value !== "object" || value === null) return false
  return (
    [...SCHEMA_KEYS, ...SCHEMA_MARKS].some((key) => key in value) ||
    typeof (value as Fields).type === "string"
  )
}

export function foreignSignature(tool: Fields): Signature {
  const key = "~standard" in tool ? undefined : SCHEMA_KEYS.find((each) => each in tool)
  try {
    const held = key === undefined ? tool : tool[key]
    const isLazy = key === "inputSchema" && typeof held === "function" && !("~standard" in held)
    return schemaSignature(isLazy ? held() : held)
  } catch {
    // The library cannot write this schema as JSON Schema.
    return {}
  }
}

function schemaSignature(schema: Fields): Signature {
  const converter = (schema["~standard"] as { readonly jsonSchema?: Converter } | undefined)?.jsonSchema
  if (converter) return agreed(read(converter.input(CONVERSION)), read(converter.output(CONVERSION)))
  if (isZod(schema)) return signatureOf(fromZod(schema))
  if ("~standard" in schema) return {}
  if (isRecord(schema) && Object.values(schema).every(isZod)) return signatureOf(fromZodShape(schema))
  return read("jsonSchema" in schema ? schema.jsonSchema : schema)
}

function read(jsonSchema: unknown): Signature {
  // A policy is read at once, so a promise says nothing. Its failure is for the framework to report.
  if (jsonSchema instanceof Promise) jsonSchema.catch(() => {})
  return signatureOf(jsonSchema)
}

/** One framework judges a call before its schema's transforms, and another after. Only what holds of both is known. */
function agreed(input: Signature, output: Signature): Signature {
  if (JSON.stringify(input.args) !== JSON.stringify(output.args)) return {}
  if (!input.types) return input
  const types = Object.entries(input.types).map(
    ([name, type]) => [name, commonType([type, output.types?.[name] ?? "unknown"])] as const,
  )
  return { ...input, types: dictionary(types) }
}
