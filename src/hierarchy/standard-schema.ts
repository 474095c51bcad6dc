import * as Schema from "effect/Schema"
import * as Struct from "effect/Struct"
import { type ToolConfig as Config, MOST_NAMES } from "./tool-config.js"

/** One level: an organization's, a repository's, a project's or an issue's say about tools. */
export type ToolConfig = Config

const names = (description: string) =>
  Schema.Array(Schema.String).check(Schema.isMaxLength(MOST_NAMES)).annotate({ description })

const FIELDS = {
  name: Schema.String.annotate({ description: "What messages call this level." }),
  enabled: names("Tools to turn on, within each agent's ceiling."),
  disabled: names("Tools to deny. No lower level undoes it."),
  only: names("Deny every other tool. An empty list denies all."),
  includeDefaults: Schema.Boolean.annotate({ description: "Whether agents keep their roles." }),
  requiredApps: names("Apps that a session must be connected to."),
} satisfies Record<keyof Config, unknown>

// By default Schema drops other keys, and a dropped `disable` would be a lost denial.
const otherKey = Schema.String.check(
  Schema.isPattern(new RegExp(`^(?!(?:${Object.keys(FIELDS).join("|")})$)`)),
)
const level = Schema.Struct(Struct.map(Struct.map(FIELDS, Schema.NullishOr), Schema.optionalKey))
// The rest admits no value, so it adds nothing to the type.
const Closed = Schema.StructWithRest(level, [
  Schema.Record(otherKey, Schema.Never),
]) as unknown as Schema.Codec<Config>

// Effect leaves the JSON Schema of `Closed` open to other keys, and would list `undefined` as a second `null`.
const asJson = Schema.Struct(Struct.map(Struct.map(FIELDS, Schema.NullOr), Schema.optionalKey))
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
