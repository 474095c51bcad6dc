import * as Effect from "effect/Effect"
import type { Grant, ToolName } from "../runtime/grant.js"
import { levelWording } from "../runtime/problems.js"
import { connectedApps } from "./apps.js"
import { checkGrant, foldFor, foldLevels, type LevelError } from "./levels.js"
import type { RestoreOptions } from "./session-options.js"

/** One line of a form on which tools are ticked. */
export interface ToolRow<Id extends string = string> {
  readonly tool: ToolName<Id>
  readonly server: string | null
  /** The levels leave it on, for the agent or one of its subagents. */
  readonly on: boolean
  /** The highest level that denies it, so that none below can turn it on. */
  readonly lockedBy: string | null
  /** The app that must be connected before a session has it. */
  readonly needsApp: string | null
}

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
