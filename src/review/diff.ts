import { posix } from "node:path"
import { connectedApps, missingApps } from "../hierarchy/apps.js"
import type { Catalog } from "../runtime/catalog.js"
import { groupBy, sorted } from "../runtime/lists.js"
import type { Widening } from "../runtime/restriction.js"
import { quote, quoteAll } from "../runtime/text.js"
import { describeWay } from "./access.js"
import { covers, describeRoute, type Route, routeWidenings, type Survey } from "./survey.js"
import { IN_SESSION } from "./way-terms.js"

export interface Change {
  /** `null` for a change to the required apps, which bind every agent and every tool. */
  readonly agent: string | null
  /** `null` also for a change to an agent's `agentFile`. */
  readonly tool: string | null
  /** The agents on the way to the tool. Empty for the agent's own. */
  readonly through: readonly string[]
  readonly what: string
}

export interface Changes {
  readonly gains: readonly Change[]
  readonly losses: readonly Change[]
}

/** Who gains and loses what. A loss is what would be a gain if the change were undone. */
export function changesBetween(before: Survey, after: Survey): Changes {
  const [oldTools, newTools] = [before.policy.catalog, after.policy.catalog]
  const gains = appsDropped(before, after, "gain")
  const losses = appsDropped(after, before, "loss")
  const wider = registryWidenings(oldTools, newTools, "gain")
  const narrower = registryWidenings(newTools, oldTools, "loss")
  for (const [tool, names] of strayNames(oldTools, newTools)) {
    const gain = `a stored level that disables ${quoteAll(names)} no longer denies it`
    wider.set(tool, [...(wider.get(tool) ?? []), gain])
  }

  for (const agent of sorted([...before.names, ...after.names])) {
    gains.push(...fileReleased(agent, before, after, "gain"))
    losses.push(...fileReleased(agent, after, before, "loss"))
    const [old, now] = [before.routes(agent), after.routes(agent)]
    for (const change of excess(agent, old, now, wider, "gain")) gains.push(change)
    for (const change of excess(agent, now, old, narrower, "loss")) losses.push(change)
  }
  return { gains, losses }
}

type Routes = ReadonlyMap<string, readonly Route[]>

/** What the routes of `wide` allow beyond those of `narrow`. */
function* excess(
  agent: string,
  narrow: Routes,
  wide: Routes,
  byRegistry: ReadonlyMap<string, readonly string[]>,
  as: keyof Widening,
): Iterable<Change> {
  for (const tool of [...wide.keys()].sort()) {
    const known = narrow.get(tool) ?? []
    for (const route of wide.get(tool) ?? []) {
      const { way } = route
      const own = way.length === 0
      // To hold a tool is more than to reach it, so an agent's own is compared with its own alone.
      if (!own && covers(known, route)) continue
      const [closest] = known
        .filter((each) => each.way.at(-1) === way.at(-1))
        .map((each) => routeWidenings(each, route))
        .sort((a, b) => a.length - b.length)
      const whats = closest
        ? [...closest.map((each) => each[as]), ...((own && byRegistry.get(tool)) || [])]
        : [`${as === "gain" ? "new" : "gone"}: ${describeRoute(route)}${escapeNote(known, route)}`]
      for (const what of whats) yield { agent, tool, through: way, what }
    }
  }
}

/** Says why a further way to a tool counts, where its terms look the same as the old ones. */
function escapeNote(known: readonly Route[], { terms }: Route): string {
  const escapes = known.length > 0 && known.every((each) => each.terms & ~terms & IN_SESSION)
  return escapes ? "; not bound by the caller's session" : ""
}

/** An agent file that the policy lets go of still runs, with whatever tools are then written into it. */
function fileReleased(agent: string, narrow: Survey, wide: Survey, as: keyof Widening): Change[] {
  const [file, other] = [narrow, wide].map(({ policy }) => {
    const path = policy.agents.get(agent)?.data.agentFile
    return path === undefined ? undefined : posix.normalize(path)
  })
  if (file === undefined || file === other) return []
  const what = `agentFile ${quote(file)} is ${as === "gain" ? "no longer" : "now"} held to this grant`
  return [{ agent, tool: null, through: [], what }]
}

function appsDropped(narrow: Survey, wide: Survey, as: keyof Widening): Change[] {
  const kept = connectedApps((wide.policy.data.requiredApps ?? []).map((app) => ({ app, status: "active" })))
  return missingApps(narrow.policy.data.requiredApps ?? [], kept).map((app) => ({
    agent: null,
    tool: null,
    through: [],
    what: `a session ${as === "gain" ? "no longer needs" : "now needs"} a connection to ${quote(app)}`,
  }))
}

/** By tool that both have: the app that it needs in `narrow` alone, and the names that it has in `wide` alone. */
function registryWidenings(
  narrow: Catalog,
  wide: Catalog,
  as: keyof Widening,
): Map<string, readonly string[]> {
  const fresh = namesByTool(wide, (name, id) => idIn(narrow, name) !== id)
  const found = new Map<string, readonly string[]>()
  for (const { id, source } of wide.tools) {
    if (idIn(narrow, id) !== id) continue
    const { app } = narrow.toolAt(id).source
    const names = quoteAll(fresh.get(id) ?? [])
    const ways: Widening[] = []
    if (app !== undefined && app.toLowerCase() !== source.app?.toLowerCase()) {
      const connection = `a connection to ${quote(app)}`
      ways.push({ gain: `no longer needs ${connection}`, loss: `now needs ${connection}` })
    }
    if (names) ways.push({ gain: `now also answers to ${names}`, loss: `no longer answers to ${names}` })
    found.set(
      id,
      ways.map((each) => each[as]),
    )
  }
  return found
}

/** By tool: its former names that data may still use, but that now stand for another tool or for none. */
function strayNames(before: Catalog, after: Catalog): ReadonlyMap<string, readonly string[]> {
  return namesByTool(before, (name, id) => idIn(after, name) !== id && after.expand(name) !== undefined)
}

function namesByTool(
  catalog: Catalog,
  wanted: (name: string, id: string | undefined) => boolean,
): ReadonlyMap<string, readonly string[]> {
  const names = Object.keys(catalog.positions).filter((name) => wanted(name, idIn(catalog, name)))
  return groupBy(names, (name) => idIn(catalog, name) ?? "")
}

function idIn(catalog: Catalog, name: string): string | undefined {
  return catalog.ids[catalog.positions[name] ?? -1]
}

/** A change in words, with the way to it. */
export function describeChange({ through, what }: Change): string {
  return through.length > 0 ? `${describeWay(through)}, ${what}` : what
}
