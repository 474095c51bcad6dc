import * as Effect from "effect/Effect"
import { Catalog } from "../runtime/catalog.js"
import { errorOf, InvalidToolConfigError } from "../runtime/errors.js"
import type { Grant, Grants } from "../runtime/grant.js"
import { sorted } from "../runtime/lists.js"
import { idOf, spellingOf } from "../runtime/names.js"
import { inside, Problems } from "../runtime/problems.js"
import { connectedApps, distinctApps, isActive } from "./apps.js"
import { ignoredEntries } from "./ignored.js"
import { parseJson } from "./json.js"
import { checkGrant, foldFor, foldLevels, type LevelError } from "./levels.js"
import type { ResolvedToolConfig } from "./resolved.js"
import {
  type Connection,
  placeOfOptions,
  type RestoreOptions,
  type ServerOptions,
} from "./session-options.js"
import type { ToolConfig } from "./tool-config.js"

/** What failed to load must not pass for no levels, which would lift every denial. */
function notLoaded(what: string, value: null | undefined): InvalidToolConfigError {
  return new InvalidToolConfigError([{ path: ["levels"], message: `expected ${what} but found ${value}` }])
}

/** Checks one level against the registry of `agents`, before it is stored. `json` is a value or JSON text. */
export const parseToolConfig: (
  json: unknown,
  agents: Grants,
  options?: ServerOptions,
) => Effect.Effect<ToolConfig, LevelError> = Effect.fnUntraced(function* (
  json: unknown,
  agents: Grants,
  more: ServerOptions = {},
) {
  if (json === undefined) return yield* Effect.fail(notLoaded("a level", json))
  const level = yield* parseJson(json, "the level", InvalidToolConfigError)
  const [first] = Object.values(agents)
  const asked = { ...more, levels: [level] }
  const filled = first && (yield* Effect.fromResult(foldFor(yield* checkGrant(first), asked)))
  const { options } = filled ?? (yield* foldLevels(new Catalog({ sources: [] }), asked))
  if (filled && more.servers) yield* mustBeOnOffer(filled.grant.catalog, asked, options.levels?.[0] ?? {})
  const given = Object.entries(options.levels?.[0] ?? {}).filter(([, value]) => value !== undefined)
  return Object.freeze(
    Object.fromEntries(given.map(([key, value]) => [key, Array.isArray(value) ? sorted(value) : value])),
  )
})

/** A name of a server that is down cannot be checked, and passes. */
function mustBeOnOffer(
  catalog: Catalog,
  options: RestoreOptions,
  level: ToolConfig,
): Effect.Effect<void, LevelError> {
  const problems = new Problems()
  const place = inside(inside(placeOfOptions(options), "levels"), 0)
  const down = Object.entries(options.servers ?? {}).flatMap(([server, names]) => (names ? [] : server))
  const isDown = (name: string): boolean =>
    down.some((server) => name.startsWith(idOf(server, "")) || `${name}__`.startsWith(spellingOf(server, "")))
  for (const field of ["enabled", "disabled", "only"] as const) {
    for (const [at, name] of level[field]?.entries() ?? []) {
      if (!catalog.openSourceOf(name) || catalog.expand(name)?.length || isDown(name)) continue
      problems.unknown(inside(inside(place, field), at), "tool", name, catalog.names, "No server offers it.")
    }
  }
  return problems.found.length > 0 ? Effect.fail(errorOf(problems, InvalidToolConfigError)) : Effect.void
}

/** Resolves levels, top first, for one grant. */
export const resolveToolConfig: <Id extends string, Connected extends Connection>(
  levels: readonly unknown[],
  connections: readonly Connected[],
  grant: Grant<Id>,
  options?: ServerOptions,
) => Effect.Effect<ResolvedToolConfig<Id, Connected>, LevelError> = Effect.fnUntraced(function* <
  Id extends string,
  Connected extends Connection,
>(levels: readonly unknown[], connections: readonly Connected[], grant: Grant<Id>, more?: ServerOptions) {
  const own = yield* checkGrant(grant)
  if (levels == null) return yield* Effect.fail(notLoaded("a list of levels", levels))
  const folded = yield* Effect.fromResult(foldFor(own, { ...more, levels, connections }))
  const before = folded.grant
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
