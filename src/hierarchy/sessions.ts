import * as Effect from "effect/Effect"
import { MissingAppsError } from "../runtime/errors.js"
import { ENABLED, type Flags, HELD } from "../runtime/flags.js"
import type { Grant, Grants, ToolIdOf } from "../runtime/grant.js"
import { IndexedGrant, stateOf } from "../runtime/indexed-grant.js"
import { connectedApps, denyUnconnected, distinctApps, missingApps } from "./apps.js"
import { foldLevels, type LevelError, under } from "./levels.js"
import type { SessionOptions, Situation } from "./situation.js"
import { type RowError, readRow } from "./stored-session.js"

/** Fixes a session's tools: resolves the levels, keeps what is available, then narrows. */
export function openSession<Id extends string>(
  grant: Grant<Id>,
  options: SessionOptions<NoInfer<Id>> = {},
): Effect.Effect<Grant<Id>, LevelError | MissingAppsError> {
  const state = stateOf(grant)
  return Effect.flatMapEager(foldLevels(state.family, options), (folded) => {
    const connected = connectedApps(folded.options.connections ?? [])
    const missing = missingApps(folded.requiredApps, connected)
    if (missing.length > 0) return Effect.fail(new MissingAppsError(grant.name, distinctApps(missing)))
    denyUnconnected(state.family.catalog, folded.marks, connected)
    return Effect.succeed(
      new IndexedGrant(under(state, folded, lowerCeiling), grant.name) as Grant as Grant<Id>,
    )
  })
}

/** The grant of a stored session: its tools, less those that today's policy, levels or connections take away. */
export const restoreSession: <Agents extends Grants>(
  agents: Agents,
  row: unknown,
  situation?: Situation,
) => Effect.Effect<Grant<ToolIdOf<Agents>>, RowError | LevelError> = Effect.fnUntraced(function* <
  Agents extends Grants,
>(agents: Agents, row: unknown, situation: Situation = {}) {
  const { grant, toolsOf } = yield* readRow(agents, row)
  const state = stateOf(grant)
  const { catalog } = state.family
  const folded = yield* foldLevels(state.family, situation)
  const { levels, connections } = folded.options
  if (connections) denyUnconnected(catalog, folded.marks, connectedApps(connections))

  const family = under(state, folded, (today, name) => {
    const stored = toolsOf(name)
    if (!stored) return undefined
    const kept = new Uint8Array(today.length)
    for (const tool of stored) {
      const position = catalog.positions[tool]
      const flags = position === undefined ? 0 : (today[position] as number)
      // With no levels at hand, those that enabled a tool when the session opened are taken to stand.
      if (flags & HELD) kept[position as number] = flags
      else if (flags && !levels) kept[position as number] = flags | ENABLED | HELD
    }
    return kept
  })
  return new IndexedGrant(family, grant.name) as Grant as Grant<ToolIdOf<Agents>>
})

/** A session never grows: its ceiling is its tools. */
function lowerCeiling(flags: Flags): Flags {
  for (let position = 0; position < flags.length; position++) {
    if ((flags[position] as number) < HELD) flags[position] = 0
  }
  return flags
}
