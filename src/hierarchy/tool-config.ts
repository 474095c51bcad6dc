import * as Schema from "effect/Schema"
import * as Struct from "effect/Struct"

export const MOST_LEVELS = 1000
export const MOST_NAMES = 50_000

/** `null` is the same as omitted. */
export const omissible = <Value extends Schema.Top>(value: Value) => Schema.optional(Schema.NullOr(value))

export const Names = Schema.Array(Schema.String).check(Schema.isMaxLength(MOST_NAMES))

const names = (description: string) => Names.annotate({ description })

/** The fields of a level, each as it is when it is given. */
export const LEVEL_FIELDS = {
  name: Schema.String.annotate({ description: "What messages call this level." }),
  enabled: names("Tools to turn on, within each agent's ceiling."),
  disabled: names("Tools to deny. No lower level undoes it."),
  only: names("Deny every other tool. An empty list denies all."),
  includeDefaults: Schema.Boolean.annotate({ description: "Whether agents keep their roles." }),
  requiredApps: names("Apps that a session must be connected to."),
}

const fields = Struct.map(Struct.map(LEVEL_FIELDS, Schema.NullOr), Schema.optional)

export const LEVEL_KEYS: readonly string[] = Object.keys(fields)

/**
 * A struct that refuses other keys whatever options it is decoded with. By default Schema drops them, and a
 * dropped `disable` would be a lost denial.
 */
export function closed<const Fields extends Schema.Struct.Fields>(
  known: Fields,
): Schema.Codec<Schema.Struct.Type<Fields>> {
  const other = Schema.String.check(Schema.isPattern(new RegExp(`^(?!(?:${Object.keys(known).join("|")})$)`)))
  const struct = Schema.StructWithRest(Schema.Struct(known), [Schema.Record(other, Schema.Never)])
  // The rest admits no value, so it adds nothing to the type.
  return struct as unknown as Schema.Codec<Schema.Struct.Type<Fields>>
}

/** One level: an organization's, a repository's, a project's or an issue's say about tools. */
export type ToolConfig = Schema.Struct.Type<typeof fields>

export const Level: Schema.Codec<ToolConfig> = closed(fields)
