import * as Schema from "effect/Schema"

export const MOST_LEVELS = 1000
export const MOST_NAMES = 50_000

/** `null` is the same as omitted. */
export const omissible = <Value extends Schema.Top>(value: Value) => Schema.optional(Schema.NullOr(value))

export const Names = Schema.Array(Schema.String).check(Schema.isMaxLength(MOST_NAMES))

const fields = {
  name: omissible(Schema.String).annotate({ description: "What messages call this level." }),
  enabled: omissible(Names).annotate({ description: "Tools to turn on, within each agent's ceiling." }),
  disabled: omissible(Names).annotate({ description: "Tools to deny. No lower level undoes it." }),
  only: omissible(Names).annotate({ description: "Deny every other tool. An empty list denies all." }),
  includeDefaults: omissible(Schema.Boolean).annotate({ description: "Whether agents keep their roles." }),
  requiredApps: omissible(Names).annotate({ description: "Apps that a session must be connected to." }),
}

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
