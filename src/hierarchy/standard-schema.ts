import * as Schema from "effect/Schema"
import * as Struct from "effect/Struct"
import { type ToolConfig as Config, LEVEL_FIELDS, Level } from "./tool-config.js"

/** One level: an organization's, a repository's, a project's or an issue's say about tools. */
export type ToolConfig = Config

// Effect leaves the JSON Schema of `Level` open to other keys, and would list `undefined` as a second `null`.
const asJson = Schema.Struct(Struct.map(Struct.map(LEVEL_FIELDS, Schema.NullOr), Schema.optionalKey))
const { input } = Schema.toStandardJSONSchemaV1(asJson)["~standard"].jsonSchema
const convert: typeof input = (options) => ({ ...input(options), additionalProperties: false })

/**
 * The shape of a level, as an Effect Schema, a Standard Schema and a Standard JSON Schema. It knows no
 * registry: `parseToolConfig` checks the tool names too.
 *
 * @example
 * ```ts
 * import { ToolConfig } from "toolcrib/hierarchy"
 *
 * const forEditors = ToolConfig["~standard"].jsonSchema.input({ target: "draft-2020-12" })
 * ```
 */
export const ToolConfig = Schema.toStandardJSONSchemaV1(Schema.toStandardSchemaV1(Level))
Object.assign(ToolConfig["~standard"].jsonSchema, { input: convert, output: convert })
