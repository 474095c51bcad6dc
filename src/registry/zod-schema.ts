// zod 3, zod 4.0 and 4.1, and zod/mini offer no JSON Schema, but their definitions are open to libraries.

import { TYPE_DEPTH } from "./json-schema.js"

/** The fields that zod 3 keeps in `_def`, and zod 4 in `_zod.def`. */
interface Definition {
  readonly typeName?: string
  readonly type?: unknown
  readonly shape?: Shape | (() => Shape)
  readonly innerType?: unknown
  readonly element?: unknown
  readonly schema?: unknown
  readonly effect?: { readonly type: string }
  readonly values?: readonly unknown[]
  readonly entries?: object
  readonly unknownKeys?: string
  readonly catchall?: unknown
}

type Shape = Readonly<Record<string, unknown>>

interface ZodSchema {
  readonly _def?: Definition
  readonly _zod?: { readonly def: Definition }
}

export function isZod(value: unknown): boolean {
  return definitionOf(value) !== undefined
}

/** As much of a zod schema as an `ArgumentType` can say, as JSON Schema. */
export function fromZod(schema: unknown, depth = 0): object {
  const definition = definitionOf(schema)
  if (!definition || depth > TYPE_DEPTH + 1) return {}
  const { shape = {}, innerType, element, type, effect, values, entries = {} } = definition
  const kind = kindOf(definition)
  switch (kind) {
    case "string":
    case "number":
    case "boolean":
      return { type: kind }
    case "enum":
      return { enum: values ?? Object.values(entries) }
    case "array":
      return { type: "array", items: fromZod(element ?? type, depth + 1) }
    case "object":
      return {
        ...fromZodShape(typeof shape === "function" ? shape() : shape, depth),
        additionalProperties: takesAnyKey(definition),
      }
    case "effects":
      return effect?.type === "refinement" ? fromZod(definition.schema, depth) : {}
    default:
      // optional, nullable, default, readonly and the like.
      return fromZod(innerType, depth)
  }
}

/** A record of zod schemas, as MCP's and Claude's SDKs take in place of `z.object`. */
export function fromZodShape(shape: Shape, depth = 0): object {
  const fields = Object.entries(shape)
  return {
    type: "object",
    properties: Object.fromEntries(fields.map(([name, field]) => [name, fromZod(field, depth + 1)])),
    required: fields.flatMap(([name, field]) => (isOptional(field) ? [] : name)),
  }
}

function takesAnyKey({ unknownKeys, catchall }: Definition): boolean {
  const rest = definitionOf(catchall)
  return unknownKeys === "passthrough" || (rest !== undefined && kindOf(rest) !== "never")
}

/** By the definition, since zod's own `isOptional` would run the application's refinements. */
function isOptional(schema: unknown): boolean {
  const definition = definitionOf(schema)
  if (!definition) return false
  return (
    /^(optional|nullable|default|prefault|catch|any|unknown)$/.test(kindOf(definition)) ||
    isOptional(definition.innerType ?? definition.schema)
  )
}

function definitionOf(value: unknown): Definition | undefined {
  const schema = value as ZodSchema | null | undefined
  return schema?._zod?.def ?? schema?._def
}

function kindOf({ typeName, type }: Definition): string {
  return typeName?.slice("Zod".length).toLowerCase() ?? String(type)
}
