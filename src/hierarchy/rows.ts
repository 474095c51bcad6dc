import * as Effect from "effect/Effect"
import type { Grant } from "../runtime/grant.js"
import { levelWording } from "../runtime/problems.js"
import { connectedApps } from "./apps.js"
import { checkGrant, foldFor, foldLevels, type LevelError } from "./levels.js"
import type { ToolRow } from "./resolved.js"
import type { RestoreOptions } from "./session-options.js"

/** A row for each tool that levels could give an agent or its subagents, sorted by id. */
export const toolRows: <Id extends string>(
  grant: Grant<Id>,
  options?: RestoreOptions,
) => Effect.Effect<readonly ToolRow<Id>[], LevelError> = Effect.fnUntraced(function* (
  given: Grant,
  asked: RestoreOptions = {},
) {
  const { grant, options, filter } = yield* Effect.fromResult(foldFor(yield* checkGrant(given), asked))
  const { catalog } = grant
  const locks: string[] = []
  for (const [at, level] of options.levels?.entries() ?? []) {
    const own = yield* foldLevels(catalog, { levels: [level] })
    for (const position of catalog.ids.keys())
      if (own.filter.denies(position)) locks[position] ??= levelWording(level, at).level
  }

  const team = grant.agent.tree.flatMap((name) => grant.relative(name) ?? [])
  const [before, after] = [team.map((each) => each.states()), team.map((each) => each.states(filter))]
  const connected = connectedApps(options.connections ?? [])
  return catalog.tools.flatMap(({ id, source: { server = null, app } }, position) =>
    before.some((states) => states.inCeiling(position))
      ? {
          tool: id,
          server,
          on: after.some((states) => states.holds(position)),
          lockedBy: locks[position] ?? null,
          needsApp: app === undefined || connected.has(app.toLowerCase()) ? null : app,
        }
      : [],
  )
})
