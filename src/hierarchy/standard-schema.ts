import * as Schema from "effect/Schema"
import { type ToolConfig as Config, Level } from "./tool-config.js"

/** One level: an organization's, a repository's, a project's or an issue's say about tools. */
export type ToolConfig = Config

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
