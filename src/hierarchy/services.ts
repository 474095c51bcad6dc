import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import { type InvalidSessionError, type MissingAppsError, ToolcribError } from "../runtime/errors.js"
import type { Grant, Grants, GrantTypes, Opened, ToolIdOf, TypesOf } from "../runtime/grant.js"
import { messageOf } from "../runtime/judge.js"
import { quote } from "../runtime/text.js"
import type { LevelError } from "./levels.js"
import type { Connection, OptionsFor, RestoreOptions, SessionOptions } from "./session-options.js"
import { restoreSession, sessionOf } from "./sessions.js"

/** Loads the levels of a scope, top first. A scope is whatever your platform keys them by, as text. */
export class Levels extends Context.Service<
  Levels,
  { load(scope: string): Effect.Effect<readonly unknown[], unknown> }
>()("toolcrib/Levels") {}

/** Loads a user's connections. */
export class Connections extends Context.Service<
  Connections,
  { load(user: string): Effect.Effect<readonly Connection[], unknown> }
>()("toolcrib/Connections") {}

/** A service failed, so no session was opened or restored. `cause` is its error. */
export class LoadError extends ToolcribError {
  readonly _tag = "LoadError"

  constructor(
    readonly what: "levels" | "connections",
    readonly key: string,
    cause: unknown,
  ) {
    super(`could not load the ${what} of ${quote(key)}: ${messageOf(cause)}`, { cause })
  }
}

/** The keys by which the `Levels` and `Connections` services load. */
export interface SessionOwner {
  readonly scope: string
  readonly user: string
}

function load<Item>(
  what: LoadError["what"],
  key: string,
  service: { load(key: string): Effect.Effect<readonly Item[], unknown> },
): Effect.Effect<readonly Item[], LoadError> {
  return Effect.suspend(() => service.load(key)).pipe(
    Effect.catchDefect(Effect.fail),
    // Elsewhere a missing list means "no levels", which would lift every denial.
    Effect.filterOrFail(
      (items) => Array.isArray(items),
      (items) => new Error(`expected a list but found ${quote(items)}`),
    ),
    Effect.mapError((cause) => new LoadError(what, key, cause)),
  )
}

/** Asks both services at once. */
const loadBoth: (owner: SessionOwner) => Effect.Effect<RestoreOptions, LoadError, Levels | Connections> =
  Effect.fnUntraced(function* ({ scope, user }: SessionOwner) {
    const levels = load("levels", scope, yield* Levels)
    const connections = load("connections", user, yield* Connections)
    return yield* Effect.all({ levels, connections }, { concurrency: 2 })
  })

/** `openSession` under the levels and connections that the services load. */
export function openSessionFor<Id extends string, Types extends GrantTypes = GrantTypes>(
  grant: Grant<Id, Types>,
  {
    scope,
    user,
    ...options
  }: SessionOwner & Omit<OptionsFor<NoInfer<Id>, NoInfer<Types>["context"]>, "levels" | "connections">,
): Effect.Effect<Grant<Id, Opened<Types>>, LoadError | LevelError | MissingAppsError, Levels | Connections> {
  return Effect.flatMap(loadBoth({ scope, user }), (loaded) =>
    Effect.fromResult(sessionOf(grant, { ...(options as SessionOptions<Id>), ...loaded })),
  )
}

/** `restoreSession` under the levels and connections that the services load. */
export function restoreSessionFor<Agents extends Grants>(
  agents: Agents,
  row: unknown,
  owner: SessionOwner & Pick<RestoreOptions, "servers">,
): Effect.Effect<
  Grant<ToolIdOf<Agents>, Opened<TypesOf<Agents>>>,
  LoadError | LevelError | InvalidSessionError,
  Levels | Connections
> {
  return Effect.flatMap(loadBoth(owner), (loaded) =>
    restoreSession(agents, row, { ...loaded, servers: owner.servers }),
  )
}
