// The programs of toolcrib/effect, run at once. runSync throws a program's tagged error as it is.

import { runSync } from "effect/Effect"
import { getOrThrow } from "effect/Result"
import type { Grant, Grants, GrantTypes, Opened, ToolIdOf, TypesOf } from "../runtime/grant.js"
import * as resolving from "./resolve.js"
import type { ResolvedToolConfig, ToolRow } from "./resolved.js"
import * as rows from "./rows.js"
import type {
  Connection,
  RestoreOptions,
  ServerOptions,
  SessionArguments,
  SessionOptions,
} from "./session-options.js"
import * as sessions from "./sessions.js"
import type { ToolConfig } from "./standard-schema.js"

export { getAvailableTools, validateRequiredApps } from "./resolved.js"
export { ToolConfig } from "./standard-schema.js"

/** Checks one level against the registry of `agents`, before it is stored. `json` is a value or JSON text. */
export function parseToolConfig(json: unknown, agents: Grants, options?: ServerOptions): ToolConfig {
  return runSync(resolving.parseToolConfig(json, agents, options))
}

/** Resolves levels, top first, for one grant. */
export function resolveToolConfig<Id extends string, Connected extends Connection>(
  levels: readonly unknown[],
  connections: readonly Connected[],
  grant: Grant<Id>,
  options?: ServerOptions,
): ResolvedToolConfig<Id, Connected> {
  return runSync(resolving.resolveToolConfig(levels, connections, grant, options))
}

/** The rows of a form on which tools are ticked: each tool, whether it is on, and which level locks it. */
export function toolRows<Id extends string>(
  grant: Grant<Id>,
  options?: RestoreOptions,
): readonly ToolRow<Id>[] {
  return runSync(rows.toolRows(grant, options))
}

/**
 * Fixes a session's tools: resolves the levels, keeps what is available, then narrows.
 *
 * @example
 * ```ts
 * import { openSession, restoreSession } from "toolcrib/hierarchy"
 * import { agents } from "./generated/agents.js"
 *
 * const session = openSession(agents.indexer, { levels: [{ name: "org", disabled: ["willow.delete_node"] }] })
 * const row = JSON.stringify(session)
 * restoreSession(agents, JSON.parse(row)).can("willow.delete_node") // false
 * ```
 */
export function openSession<Id extends string, Types extends GrantTypes = GrantTypes>(
  grant: Grant<Id, Types>,
  ...[options]: SessionArguments<NoInfer<Id>, NoInfer<Types>["context"]>
): Grant<Id, Opened<Types>> {
  return getOrThrow(sessions.sessionOf(grant, options as SessionOptions<Id>))
}

/** The grant of a stored session: its tools, less those that today's policy, levels or connections take away. */
export function restoreSession<Agents extends Grants>(
  agents: Agents,
  row: unknown,
  options?: RestoreOptions,
): Grant<ToolIdOf<Agents>, Opened<TypesOf<Agents>>> {
  return runSync(sessions.restoreSession(agents, row, options))
}
