import { posix } from "node:path"
import { connectedApps, missingApps } from "../hierarchy/apps.js"
import type { Catalog } from "../runtime/catalog.js"
import type { CompiledPolicy } from "../runtime/compiled-policy.js"
import { groupBy, without } from "../runtime/lists.js"
import type { Widening } from "../runtime/restriction.js"
import { quote, quoteAll } from "../runtime/text.js"
import { describeAccess } from "./access.js"
import { serverWidenings } from "./confinement.js"
import { type DelegationPath, describePath } from "./delegation.js"
import { type HoldingChange, holdingChanges, isGain } from "./holdings.js"
import { describeRoute, type Routes, routeWidenings } from "./routes.js"
import { Survey } from "./survey.js"
import { defaultsWidenings, NOW_HELD, restrictionWidenings } from "./widening.js"

/** The path leads to the agent that has the tool. */
export interface Change extends DelegationPath {
  /** `null` for a change to the policy as a whole, such as its mode, hosts or required apps. */
  readonly agent: string | null
  /** `null` also for a change to an agent's `agentFile`, or to the sandbox of its servers. */
  readonly tool: string | null
  readonly what: string
}

export interface Changes {
  readonly gains: readonly Change[]
  readonly losses: readonly Change[]
}

/** Who gains and loses what. A loss is what would be a gain if the change were undone. */
export function changesBetween(before: CompiledPolicy, after: CompiledPolicy): Changes {
  const survey = new Survey()
  const [gained, lost] = [new ChangeList(before, after, "gain"), new ChangeList(after, before, "loss")]
  for (const [agent, holdings] of holdingChanges(before, after)) {
    const [old, now] = [survey.routes(before.grants[agent]), survey.routes(after.grants[agent])]
    const byDirection = groupBy(holdings, isGain)
    gained.addAgent(agent, old, now, byDirection.get(true))
    lost.addAgent(agent, now, old, byDirection.get(false))
  }
  return { gains: gained.changes, losses: lost.changes }
}

export function describeChange(change: Change): string {
  return change.through.length > 0 ? `${describePath(change)}, ${change.what}` : change.what
}

/** What binds every agent, or decides where they are held. */
function policyWidenings(
  { data: narrow }: CompiledPolicy,
  { data: wide }: CompiledPolicy,
): readonly Widening[] {
  const kept = connectedApps((wide.requiredApps ?? []).map((app) => ({ app, status: "active" })))
  const held = (who: string, to: string): Widening => ({
    gain: `${who} is no longer held to ${to}`,
    loss: `${who} is now held to ${to}`,
  })
  const observing = {
    gain: 'mode is "observe": nothing is enforced, and every agent may run every tool',
    loss: 'mode is no longer "observe": the policy is enforced',
  }
  return [
    ...(wide.mode === "observe" && narrow.mode !== "observe" ? [observing] : []),
    ...Object.keys(wide.context ?? {})
      .filter((key) => wide.context?.[key] === "string[]" && narrow.context?.[key] === "string")
      .map((key) => ({
        gain: `the context's ${quote(key)} may now be a list`,
        loss: `the context's ${quote(key)} is now one value`,
      })),
    ...without(narrow.hosts ?? [], wide.hosts ?? []).map((host) => held(`host ${quote(host)}`, "the policy")),
    ...(narrow.main !== undefined && narrow.main !== wide.main
      ? [held("a person's own session", quote(narrow.main))]
      : []),
    ...missingApps(narrow.requiredApps ?? [], kept)
      .map(connectionDropped)
      .map(({ gain, loss }) => ({ gain: `a session ${gain}`, loss: `a session ${loss}` })),
  ]
}

type Found = readonly [tool: string, widenings: readonly Widening[], path?: DelegationPath]

/** What `wide` allows beyond `narrow`, worded `as` gains or losses. */
class ChangeList {
  readonly changes: Change[] = []
  readonly #byRegistry: ReadonlyMap<string, readonly Widening[]>

  constructor(
    private readonly narrow: CompiledPolicy,
    private readonly wide: CompiledPolicy,
    private readonly as: keyof Widening,
  ) {
    this.#byRegistry = registryWidenings(narrow.catalog, wide.catalog, as)
    for (const widening of policyWidenings(narrow, wide))
      this.changes.push({ agent: null, tool: null, through: [], what: widening[as] })
  }

  /** `raised` has the tools with which the agent stands higher in `wide`. */
  addAgent(agent: string, narrow: Routes, wide: Routes, raised: readonly HoldingChange[] = []): void {
    // An agent file that the policy lets go of still runs, with whatever tools are then written into it.
    const file = agentFileOf(this.narrow, agent)
    if (file !== undefined && file !== agentFileOf(this.wide, agent)) {
      const what = `agentFile ${quote(file)} is ${this.as === "gain" ? "no longer" : "now"} held to this grant`
      this.changes.push({ agent, tool: null, through: [], what })
    }
    for (const each of serverWidenings(this.narrow.grants[agent], this.wide.grants[agent]))
      this.changes.push({ agent, tool: null, through: [], what: each[this.as] })
    const own = ownExcess(narrow, wide, new Set(raised.map(({ tool }) => tool)), this.#byRegistry)
    const found = [...own, ...reachedExcess(narrow, wide)].sort(([a], [b]) => (a < b ? -1 : Number(a > b)))
    for (const [tool, widenings, path = { through: [] }] of found)
      for (const each of widenings) this.changes.push({ agent, tool, ...path, what: each[this.as] })
  }
}

/** To hold a tool is more than to reach it, so an agent's own is compared with its own alone. */
function* ownExcess(
  narrow: Routes,
  wide: Routes,
  raised: ReadonlySet<string>,
  byRegistry: ReadonlyMap<string, readonly Widening[]>,
): Iterable<Found> {
  for (const { access } of wide.all.filter(({ path }) => path.through.length === 0)) {
    const { tool } = access
    const [nearest] = narrow.byTool.get(tool) ?? []
    const old = nearest?.path.through.length === 0 ? nearest.access : undefined
    const found = byRegistry.get(tool) ?? []
    if (old === access && found.length === 0) continue
    if (raised.has(tool)) yield [tool, [old ? NOW_HELD : added(describeAccess(access))]]
    else if (old) yield [tool, defaultsWidenings(old, access)]
    if (old) yield [tool, [...restrictionWidenings(old, access), ...found]]
  }
}

function* reachedExcess(narrow: Routes, wide: Routes): Iterable<Found> {
  const looser = wide.all.filter((route) => route.path.through.length > 0 && !narrow.covers(route))
  for (const [tool, routes] of groupBy(looser, ({ access }) => access.tool)) {
    const known = narrow.byTool.get(tool) ?? []
    const byHolder = groupBy(known, ({ path }) => path.through.at(-1))
    const wasInSession = known.length > 0 && known.every(({ conditions }) => conditions.inSession)
    for (const route of routes) {
      const [closest] = (byHolder.get(route.path.through.at(-1)) ?? [])
        .map((each) => routeWidenings(each, route))
        .sort((a, b) => a.length - b.length)
      // Says why a further path to a tool counts, where it looks the same as the old ones.
      const note = wasInSession && !route.conditions.inSession ? "; not bound by the caller's session" : ""
      yield [tool, closest ?? [added(describeRoute(route) + note)], route.path]
    }
  }
}

function added(what: string): Widening {
  return { gain: `new: ${what}`, loss: `gone: ${what}` }
}

function connectionDropped(app: string): Widening {
  const connection = `a connection to ${quote(app)}`
  return { gain: `no longer needs ${connection}`, loss: `now needs ${connection}` }
}

function agentFileOf(policy: CompiledPolicy, agent: string): string | undefined {
  const path = policy.agents.get(agent)?.data.agentFile
  return path === undefined ? undefined : posix.normalize(path)
}

/** By tool: the app that it needs in `narrow` alone, and the names that it has in only one of the two. */
function registryWidenings(
  narrow: Catalog,
  wide: Catalog,
  as: keyof Widening,
): Map<string, readonly Widening[]> {
  const [fresh, former] = [namesOnlyIn(wide, narrow), namesOnlyIn(narrow, wide)]
  return new Map(
    wide.tools.map(({ id, source }) => {
      const app = narrow.find(id)?.source.app
      const isDropped = app !== undefined && app.toLowerCase() !== source.app?.toLowerCase()
      const found = isDropped ? [connectionDropped(app)] : []
      const names = quoteAll(fresh.get(id) ?? [])
      if (names) found.push({ gain: `now also answers to ${names}`, loss: `no longer answers to ${names}` })
      // Data may still use these, but they now stand for another tool or for none. That has no reverse.
      const stray = quoteAll(former.get(id)?.filter((name) => wide.expand(name)) ?? [])
      if (stray && as === "gain")
        found.push({ gain: `a stored level that disables ${stray} no longer denies it`, loss: "" })
      return [id, found]
    }),
  )
}

/** By tool: the names that stand for it in `catalog` and not in `other`. */
function namesOnlyIn(catalog: Catalog, other: Catalog): ReadonlyMap<string | undefined, readonly string[]> {
  const names = Object.keys(catalog.positions).filter(
    (name) => other.find(name)?.id !== catalog.find(name)?.id,
  )
  return groupBy(names, (name) => catalog.find(name)?.id)
}
