import * as Schema from "effect/Schema"
import * as Struct from "effect/Struct"
import { closed } from "./decode.js"
import { type ToolConfig as Config, LEVEL_FIELDS, Level } from "./tool-config.js"

/** One level: an organization's, a repository's, a project's or an issue's say about tools. */
export type ToolConfig = Config

// A dropped `disable` would be a lost denial.
const Closed: Schema.Codec<Config> = closed(Level.fields)

// Effect leaves the JSON Schema of `Closed` open to other keys, and would list `undefined` as a second `null`.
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
export const ToolConfig = Schema.toStandardJSONSchemaV1(Schema.toStandardSchemaV1(Closed))
Object.assign(ToolConfig["~standard"].jsonSchema, { input: convert, output: convert })
