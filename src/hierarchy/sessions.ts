import * as Effect from "effect/Effect"
import { type InvalidSessionError, MissingAppsError } from "../runtime/errors.js"
import type { Grant, Grants, ToolIdOf } from "../runtime/grant.js"
import { connectedApps, denyUnconnected, distinctApps, missingApps } from "./apps.js"
import { checkGrant, foldLevels, type LevelError } from "./levels.js"
import type { RestoreOptions, SessionOptions } from "./session-options.js"
import { readStoredSession } from "./stored-session.js"

/** Fixes a session's tools: resolves the levels, keeps what is available, then narrows. */
export function openSession<Id extends string>(
  given: Grant<Id>,
  options: SessionOptions<NoInfer<Id>> = {},
): Effect.Effect<Grant<Id>, LevelError | MissingAppsError> {
  return Effect.flatMapEager(checkGrant(given), (grant) =>
    Effect.flatMap(foldLevels(grant.catalog, options), ({ options: { connections = [] }, filter }) => {
      const connected = connectedApps(connections)
      denyUnconnected(grant.catalog, filter, connected)
      const session = grant.under(filter, true)
      const missing = missingApps(session.requiredApps, connected)
      return missing.length > 0
        ? Effect.fail(new MissingAppsError(grant.name, distinctApps(missing)))
        : Effect.succeed(session as Grant as Grant<Id>)
    }),
  )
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
  const { options, filter } = yield* foldLevels(catalog, given)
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
