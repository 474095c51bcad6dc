import * as Schema from "effect/Schema"
import * as Struct from "effect/Struct"

export const MOST_LEVELS = 1000
const MOST_NAMES = 50_000

interface Omissible extends Struct.Lambda {
  <Value extends Schema.Top>(value: Value): Schema.optionalKey<Schema.NullishOr<Value>>
  readonly "~lambda.out": this["~lambda.in"] extends Schema.Top
    ? Schema.optionalKey<Schema.NullishOr<this["~lambda.in"]>>
    : never
}

/** `null` is the same as omitted. */
export const omissible = Struct.lambda<Omissible>((value) => Schema.optionalKey(Schema.NullishOr(value)))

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

export const Level = Schema.Struct(Struct.map(LEVEL_FIELDS, omissible))

/** One level: an organization's, a repository's, a project's or an issue's say about tools. */
export type ToolConfig = typeof Level.Type
