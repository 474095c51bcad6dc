import * as Schema from "effect/Schema"
import * as Struct from "effect/Struct"
import { type LevelSchema, ToolConfig as Standard } from "./standard-schema.js"
import { type ToolConfig as Config, MOST_NAMES } from "./tool-config.js"

/** One level: an organization's, a repository's, a project's or an issue's say about tools. */
export type ToolConfig = Config

const names = Schema.Array(Schema.String).check(Schema.isMaxLength(MOST_NAMES))
const FIELDS = {
  name: Schema.String,
  enabled: names,
  disabled: names,
  only: names,
  includeDefaults: Schema.Boolean,
  requiredApps: names,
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

/** The shape of a level, as an Effect Schema, a Standard Schema and a Standard JSON Schema. It checks no tool names. */
export const ToolConfig: Schema.Codec<Config> & LevelSchema = Object.assign(Closed, Standard)
