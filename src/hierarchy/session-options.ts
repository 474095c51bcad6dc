import type { Context } from "../runtime/context.js"
import type { Narrowing } from "../runtime/grant.js"
import { inside, levelWording, type Path, type Place } from "../runtime/problems.js"
import { atMost, listOf, nullable, type Reader, shape, text } from "../runtime/readers.js"
import { quote } from "../runtime/text.js"
import type { OfferedServers } from "./open-servers.js"
import { readLevel, readNames, type ToolConfig } from "./tool-config.js"

const MOST_LEVELS = 1000

/** A user's link to an app. It counts when `status` is `"active"`. Other fields are yours. */
export interface Connection {
  readonly app: string
  readonly status: string
}

/** What a grant is resolved under. */
export interface RestoreOptions {
  /** Top first. Each is checked, so JSON straight from a database will do. */
  readonly levels?: readonly unknown[] | null | undefined
  readonly connections?: readonly (Connection | (Connection & Record<string, unknown>))[] | null | undefined
  /** For an `openServer`: the names of the tools that each server offers now. `null` for one that is down. */
  readonly servers?: OfferedServers | null | undefined
}

/** What `openSession` takes beside a grant. */
export interface SessionOptions<Id extends string = string> extends RestoreOptions, Narrowing<Id> {
  /** A value for each key of the policy's `context`. */
  readonly context?: Context | null | undefined
}

/** The options of `openSession` for a policy whose context takes these values. */
export type OptionsFor<Id extends string, Values> = Omit<SessionOptions<Id>, "context"> &
  (unknown extends Values
    ? Pick<SessionOptions, "context">
    : Record<never, never> extends Values
      ? { readonly context?: Values | null | undefined }
      : { readonly context: Values })

/** Options may be left out unless they must hold a context. */
export type SessionArguments<Id extends string, Values> = unknown extends Values
  ? [options?: SessionOptions<Id>]
  : Record<never, never> extends Values
    ? [options?: OptionsFor<Id, Values>]
    : [options: OptionsFor<Id, Values>]

export type ServerOptions = Pick<RestoreOptions, "servers">

export interface CheckedOptions extends Narrowing {
  readonly levels?: readonly (ToolConfig | undefined)[] | undefined
  readonly connections?: readonly Connection[] | undefined
  /** These two are read against the policy. */
  readonly context?: unknown
  readonly servers?: unknown
}

const readConnection: Reader<Connection> = (problems, place, value) => {
  // It may be a row of the application's own, with other fields and a class.
  const { app, status } = Object(value)
  return {
    app: text(problems, inside(place, "app"), app),
    status: text(problems, inside(place, "status"), status),
  }
}

export const readOptions: Reader<CheckedOptions> = shape<CheckedOptions>({
  levels: nullable(atMost(MOST_LEVELS, listOf(nullable(readLevel)))),
  connections: nullable(listOf(readConnection)),
  context: (_, __, value) => value,
  servers: (_, __, value) => value,
  allowedTools: nullable(readNames),
  disallowedTools: nullable(readNames),
})

export function placeOfOptions(options: unknown): Place {
  const where = (path: Path) => {
    const [key, at, field] = path
    if (key === undefined) return { where: "the session's options" }
    if (key !== "levels" || typeof at !== "number")
      return { where: path.slice(0, key === "connections" ? 3 : 1).join("."), field: `${key}` }
    const level = levelWording((options as RestoreOptions).levels?.[at], at)
    return field === undefined
      ? level
      : { ...level, field: `${field}`, where: `${quote(field)} of ${level.where}` }
  }
  return { path: [], where }
}
