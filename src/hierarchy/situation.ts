import * as Schema from "effect/Schema"
import type { Narrowing } from "../runtime/grant.js"
import { isRecord } from "../runtime/lists.js"
import { inside, levelPlace, type Place, type Problems } from "../runtime/problems.js"
import { quote } from "../runtime/text.js"
import { guard, keyCheck, type Path } from "./decode.js"
import { Level, MOST_LEVELS, Names, omissible, type ToolConfig } from "./tool-config.js"

/** A user's link to an app. It counts when `status` is `"active"`. Other fields are yours. */
export interface Connection {
  readonly app: string
  readonly status: string
}

/** What a grant is resolved under. */
export interface Situation {
  /** Top first. Each is checked, so JSON straight from a database will do. */
  readonly levels?: readonly unknown[] | null | undefined
  readonly connections?: readonly (Connection | (Connection & Record<string, unknown>))[] | null | undefined
}

export interface SessionOptions<Id extends string = string> extends Situation, Narrowing<Id> {}

export interface CheckedOptions extends Omit<SessionOptions, "levels"> {
  readonly levels?: readonly (ToolConfig | null | undefined)[] | null | undefined
}

const Options = Schema.Struct({
  levels: omissible(Schema.Array(Schema.NullishOr(Level)).check(Schema.isMaxLength(MOST_LEVELS))),
  connections: omissible(Schema.Array(Schema.Struct({ app: Schema.String, status: Schema.String }))),
  allowedTools: omissible(Names),
  disallowedTools: omissible(Names),
})

export function placeIn(options: unknown, path: Path): Place {
  const [key, at, field, ...rest] = path
  if (key === undefined) return { path, where: "the session's options" }
  if (key !== "levels" || typeof at !== "number") return { path, where: path.join("."), field: String(key) }
  const level = levelPlace((options as CheckedOptions).levels?.[at], at)
  if (field === undefined) return level
  return {
    ...inside(level, field, ...rest),
    field: String(field),
    where: `${quote(field)} of ${level.where}`,
  }
}

const fits = guard<CheckedOptions>(Options, placeIn)
const checkOptionKeys = keyCheck(Options)
const checkLevelKeys = keyCheck(Level)

/** `options` if their shape is right. If not, that is reported, and the result holds the names still worth checking. */
export function readOptions(problems: Problems, options: unknown): CheckedOptions {
  const checked = fits(problems, options) ? options : salvage(options)
  checkOptionKeys(problems, options, () => placeIn(options, []))
  for (let at = 0; at < (checked.levels?.length ?? 0); at++) {
    checkLevelKeys(problems, (options as CheckedOptions).levels?.[at], () => placeIn(options, ["levels", at]))
  }
  return checked
}

function salvage(options: unknown): CheckedOptions {
  const lists = (value: unknown, keys: readonly string[]): object =>
    isRecord(value)
      ? Object.fromEntries(keys.map((key) => [key, Schema.is(Names)(value[key]) ? value[key] : null]))
      : {}
  const levels =
    isRecord(options) && Array.isArray(options.levels) ? options.levels.slice(0, MOST_LEVELS) : []
  return {
    ...lists(options, ["allowedTools", "disallowedTools"]),
    levels: levels.map((level) => lists(level, ["enabled", "disabled", "only"])),
  }
}
