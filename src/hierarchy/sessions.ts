import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import { CompiledGrant } from "../runtime/compiled-grant.js"
import { type InvalidSessionError, MissingAppsError } from "../runtime/errors.js"
import type { Grant, Grants, ToolIdOf } from "../runtime/grant.js"
import { connectedApps, denyUnconnected, distinctApps, missingApps } from "./apps.js"
import { checkGrant, fold, type LevelError } from "./levels.js"
import type { RestoreOptions, SessionOptions } from "./session-options.js"
import { readStoredSession } from "./stored-session.js"

/** Fixes a session's tools: resolves the levels, keeps what is available, then narrows. */
export function openSession<Id extends string>(
  grant: Grant<Id>,
  options?: SessionOptions<NoInfer<Id>>,
): Effect.Effect<Grant<Id>, LevelError | MissingAppsError> {
  return Effect.suspend(() => Effect.fromResult(sessionOf(grant, options)))
}

/** The pure part of that. The plain API calls it directly, since a fiber would add a sixth to a small session. */
export function sessionOf<Id extends string>(
  given: Grant<Id>,
  options: SessionOptions<NoInfer<Id>> = {},
): Result.Result<Grant<Id>, LevelError | MissingAppsError> {
  const grant = CompiledGrant.from(given)
  if (!(grant instanceof CompiledGrant)) return Result.fail(grant)
  return Result.flatMap(fold(grant.catalog, options), ({ options: { connections = [] }, filter }) => {
    const connected = connectedApps(connections)
    denyUnconnected(grant.catalog, filter, connected)
    const session = grant.under(filter, true)
    const missing = missingApps(session.requiredApps, connected)
    return missing.length > 0
      ? Result.fail(new MissingAppsError(grant.name, distinctApps(missing)))
      : Result.succeed(session as Grant as Grant<Id>)
  })
}

/** The grant of a stored session: its tools, less those that today's policy, levels or connections take away. */
export const restoreSession: <Agents extends Grants>(
  agents: Agents,
  row: unknown,
  options?: RestoreOptions,
) => Effect.Effect<Grant<ToolIdOf<Agents>>, InvalidSessionError | LevelError> = Effect.fnUntraced(function* <
  Agents extends Grants,
>(agents: Agents, row: unknown, given: RestoreOptions = {}) {
  const { agent, tools, subagents } = yield* readStoredSession(agents, row)
  const grant = yield* checkGrant(agents[agent])
  const { catalog } = grant
  const { options, filter } = yield* Effect.fromResult(fold(catalog, given))
  if (options.connections) denyUnconnected(catalog, filter, connectedApps(options.connections))

  const session = grant.under(filter, false, (today, name) => {
    // A subagent that was declared after the session opened has no list.
    const stored = name === agent ? tools : subagents?.[name]
    // With no levels at hand, those that enabled a tool when the session opened are taken to stand.
    return (
      stored &&
      today.only(
        stored.map((tool) => catalog.positions[tool] ?? -1),
        !options.levels,
      )
    )
  })
  return session as Grant as Grant<ToolIdOf<Agents>>
})
