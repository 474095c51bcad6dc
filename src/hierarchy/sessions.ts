import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import { CompiledGrant } from "../runtime/compiled-grant.js"
import { type InvalidSessionError, InvalidToolConfigError, MissingAppsError } from "../runtime/errors.js"
import type { Grant, Grants, GrantTypes, Opened, StoredSession, ToolIdOf, TypesOf } from "../runtime/grant.js"
import { isRecord } from "../runtime/lists.js"
import { Problems } from "../runtime/problems.js"
import type { ToolFilter } from "../runtime/tool-states.js"
import { connectedApps, denyUnconnected, distinctApps, missingApps } from "./apps.js"
import { readContext, restoreContext } from "./context.js"
import { checkGrant, foldFor, type LevelError } from "./levels.js"
import { isOpen, withServers } from "./open-servers.js"
import type { Connection, RestoreOptions, SessionArguments, SessionOptions } from "./session-options.js"
import { readStoredSession } from "./stored-session.js"

/** Fixes a session's tools: resolves the levels, keeps what is available, then narrows. */
export function openSession<Id extends string, Types extends GrantTypes = GrantTypes>(
  grant: Grant<Id, Types>,
  ...[options]: SessionArguments<NoInfer<Id>, NoInfer<Types>["context"]>
): Effect.Effect<Grant<Id, Opened<Types>>, LevelError | MissingAppsError> {
  return Effect.suspend(() => Effect.fromResult(sessionOf(grant, options as SessionOptions<Id>)))
}

/**
 * The pure part of that. The plain API calls it directly, since a fiber would add a sixth to a small session.
 * `Types` is only a type, and `never` lets each caller give its own. */
export function sessionOf<Id extends string>(
  given: Grant<Id>,
  options: SessionOptions<NoInfer<Id>> = {},
): Result.Result<Grant<Id, never>, LevelError | MissingAppsError> {
  const own = CompiledGrant.from(given)
  if (!(own instanceof CompiledGrant)) return Result.fail(own)
  return Result.flatMap(
    foldFor(own, options),
    ({
      grant,
      options: { connections = [], context: values },
      filter,
    }): Result.Result<Grant<Id, never>, LevelError | MissingAppsError> => {
      const problems = new Problems()
      const context = readContext(problems, grant.agent.policy.data.context, values, grant.context)
      if (problems.found.length > 0) return Result.fail(new InvalidToolConfigError(problems.found))
      const session = fixTools(grant.withContext(context), filter, connections)
      return session instanceof MissingAppsError
        ? Result.fail(session)
        : Result.succeed(session as Grant as Grant<Id, never>)
    },
  )
}

/** What a grant holds under folded levels and these connections, and can never grow from. */
export function fixTools(
  grant: CompiledGrant,
  filter: ToolFilter,
  connections: readonly Connection[],
): CompiledGrant | MissingAppsError {
  const connected = connectedApps(connections)
  denyUnconnected(grant.catalog, filter, connected)
  const session = grant.under(filter, true)
  const missing = missingApps(session.requiredApps, connected)
  return missing.length > 0 ? new MissingAppsError(grant.name, distinctApps(missing)) : session
}

/** The grant of a stored session: its tools, less those that today's policy, levels or connections take away. */
export const restoreSession: <Agents extends Grants>(
  agents: Agents,
  row: unknown,
  options?: RestoreOptions,
) => Effect.Effect<Grant<ToolIdOf<Agents>, Opened<TypesOf<Agents>>>, InvalidSessionError | LevelError> =
  Effect.fnUntraced(function* <Agents extends Grants>(
    agents: Agents,
    row: unknown,
    given: RestoreOptions = {},
  ) {
    const { agent, tools, subagents, ...stored } = yield* readStoredSession(agents, row)
    const own = yield* checkGrant(agents[agent])
    // The policy may no longer have the open source of a stored server.
    const servers = Object.entries(stored.servers ?? {}).filter(([server]) => isOpen(own.catalog, server))
    const before = withServers(
      new Problems(),
      own,
      servers.length > 0 ? Object.fromEntries(servers) : undefined,
    )
    const { grant, options, filter } = yield* Effect.fromResult(
      foldFor(before, withStoredWhereDown(given, stored.servers)),
    )
    if (options.context != null) {
      const message = "a session's context cannot change, so restoreSession takes none"
      return yield* Effect.fail(new InvalidToolConfigError([{ path: ["context"], message }]))
    }
    const { catalog } = grant
    const context = restoreContext(grant.agent.policy.data.context, stored.context)
    if (options.connections) denyUnconnected(catalog, filter, connectedApps(options.connections))

    const session = grant.withContext(context).under(filter, false, (today, name) => {
      // A subagent that was declared after the session opened has no list.
      const held = name === agent ? tools : subagents?.[name]
      // With no levels at hand, those that enabled a tool when the session opened are taken to stand.
      return (
        held &&
        today.only(
          held.map((tool) => catalog.positions[tool] ?? -1),
          !options.levels,
        )
      )
    })
    return session as Grant as Grant<ToolIdOf<Agents>, Opened<TypesOf<Agents>>>
  })

/** A session that is stored again during an outage must not lose that server's tools for good. */
function withStoredWhereDown(given: RestoreOptions, stored: StoredSession["servers"] = {}): RestoreOptions {
  if (!isRecord(given) || !isRecord(given.servers)) return given
  const servers = Object.entries(given.servers).map(([server, names]) => [server, names ?? stored[server]])
  return { ...given, servers: Object.fromEntries(servers) }
}
