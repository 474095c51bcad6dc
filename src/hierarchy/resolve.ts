import * as Effect from "effect/Effect"
import { Catalog } from "../runtime/catalog.js"
import { InvalidToolConfigError } from "../runtime/errors.js"
import type { Grant, Grants } from "../runtime/grant.js"
import { sorted } from "../runtime/lists.js"
import { connectedApps, distinctApps, isActive, missingApps } from "./apps.js"
import { type Ignored, ignoredEntries } from "./ignored.js"
import { parseJson } from "./json.js"
import { checkGrant, foldLevels, type LevelError } from "./levels.js"
import type { Connection } from "./session-options.js"
import type { ToolConfig } from "./tool-config.js"

/** What levels and connections make of one grant. */
export interface ResolvedToolConfig<Id extends string = string, Connected extends Connection = Connection> {
  readonly agent: string
  readonly enabled: readonly Id[]
  /** The enabled tools whose app is not connected. */
  readonly unavailable: readonly Id[]
  readonly required: readonly string[]
  /** The active ones. */
  readonly connections: readonly Connected[]
  readonly ignored: readonly Ignored[]
}

/** What failed to load must not pass for no levels, which would lift every denial. */
function notLoaded(what: string, value: null | undefined): InvalidToolConfigError {
  return new InvalidToolConfigError([{ path: ["levels"], message: `expected ${what} but found ${value}` }])
}

/** Checks one level against the registry of `agents`, before it is stored. `json` is a value or JSON text. */
export const parseToolConfig: (json: unknown, agents: Grants) => Effect.Effect<ToolConfig, LevelError> =
  Effect.fnUntraced(function* (json: unknown, agents: Grants) {
    if (json === undefined) return yield* Effect.fail(notLoaded("a level", json))
    const level = yield* parseJson(json, "the level", InvalidToolConfigError)
    const [grant] = Object.values(agents)
    const catalog = grant ? (yield* checkGrant(grant)).catalog : new Catalog({ sources: [] })
    const { options } = yield* foldLevels(catalog, { levels: [level] })
    const given = Object.entries(options.levels?.[0] ?? {}).filter(([, value]) => value !== undefined)
    return Object.freeze(
      Object.fromEntries(given.map(([key, value]) => [key, Array.isArray(value) ? sorted(value) : value])),
    )
  })

/** Resolves levels, top first, for one grant. */
export const resolveToolConfig: <Id extends string, Connected extends Connection>(
  levels: readonly unknown[],
  connections: readonly Connected[],
  grant: Grant<Id>,
) => Effect.Effect<ResolvedToolConfig<Id, Connected>, LevelError> = Effect.fnUntraced(function* <
  Id extends string,
  Connected extends Connection,
>(levels: readonly unknown[], connections: readonly Connected[], grant: Grant<Id>) {
  const before = yield* checkGrant(grant)
  if (levels == null) return yield* Effect.fail(notLoaded("a list of levels", levels))
  const folded = yield* foldLevels(before.catalog, { levels, connections })
  const after = before.under(folded.filter)
  const active = (connections ?? []).filter(isActive)
  const connected = connectedApps(active)
  const lacksApp = (id: Id): boolean => {
    const { app } = before.catalog.toolAt(id).source
    return app !== undefined && !connected.has(app.toLowerCase())
  }
  const enabled = after.tools as readonly Id[]
  return Object.freeze({
    agent: grant.name,
    enabled,
    unavailable: Object.freeze(enabled.filter(lacksApp)),
    required: distinctApps(after.requiredApps),
    connections: Object.freeze(active),
    ignored: ignoredEntries(before, folded),
  })
})

/** Is every required app connected? */
export function validateRequiredApps({ required, connections }: ResolvedToolConfig): {
  readonly valid: boolean
  readonly missingApps: readonly string[]
} {
  const missing = sorted(missingApps(required, connectedApps(connections)))
  return Object.freeze({ valid: missing.length === 0, missingApps: missing })
}

/** The enabled tools, less those whose app is not connected. */
export function getAvailableTools<Id extends string>({
  enabled,
  unavailable,
}: ResolvedToolConfig<Id>): readonly Id[] {
  const lacking = new Set(unavailable)
  return Object.freeze(enabled.filter((id) => !lacking.has(id)))
}
