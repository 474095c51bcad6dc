import * as Effect from "effect/Effect"
import type { SyncedServer } from "../../codegen/server-module.js"
import { compiled } from "../../project/config.js"
import type { ProjectError } from "../../project/project-error.js"
import { holdingChanges, isGain, type Standing, standingsOf } from "../../review/holdings.js"
import { sorted, without } from "../../runtime/lists.js"
import { idOf, spellingOf } from "../../runtime/names.js"
import type { PolicyData } from "../../runtime/policy-data.js"
import type { Drift } from "./drift.js"
import { type Preview, previewPolicy } from "./preview.js"

/** What one server's drift means for one agent, in the server's names. */
export interface AgentImpact {
  readonly agent: string
  readonly gains: readonly string[]
  /** New to its ceiling, for a level to enable. */
  readonly mayGain: readonly string[]
  readonly loses: readonly string[]
  /** Within its ceiling before and after, with another definition. */
  readonly changed: readonly string[]
}

export interface Forecast {
  /** Or why the config cannot tell. `undefined` if its registry has no such server. */
  impactOf(drift: Drift): readonly AgentImpact[] | "does not load" | "not previewed" | undefined
  /** What will be wrong with the config once the modules are written. */
  readonly broken: ProjectError | undefined
}

/** Runs the config against the drifted modules, given by file. `today` is what it compiles to now, if it does. */
export const forecast = Effect.fnUntraced(function* (
  config: string,
  today: PolicyData | undefined,
  drifts: ReadonlyMap<string, Drift>,
): Effect.fn.Return<Forecast> {
  const preview = (moduleOf: (drift: Drift) => SyncedServer): Effect.Effect<Preview, ProjectError> =>
    previewPolicy(config, new Map([...drifts].map(([file, drift]) => [file, moduleOf(drift)])))
  let broken: ProjectError | undefined
  const next = yield* preview((drift) => drift.after).pipe(
    Effect.catch((error) => {
      broken = error
      return preview(withNothingRemoved)
    }),
    Effect.orElseSucceed(() => undefined),
  )
  return {
    broken,
    impactOf(drift: Drift) {
      if (!next) return "does not load"
      if (!next.data.sources.some(({ server }) => server === drift.after.server)) return undefined
      return declares(next, drift.after) ? impactOf(drift, today, next.data) : "not previewed"
    },
  }
})

/** Who holds the tools of a module that has just been written where there was none. */
export function gainsFrom(drift: Drift, project: Preview): readonly AgentImpact[] {
  return declares(project, drift.after) ? impactOf(drift, undefined, project.data) : []
}

/** A config may get a server from elsewhere than its module, or by a route that the preview does not see. */
function declares({ policy }: Preview, { server, tools }: SyncedServer): boolean {
  const sources = policy.registry.sources.filter((source) => source.server === server)
  return tools.every(({ name, digest }) => sources.some((source) => source.tools[name]?.digest === digest))
}

/** A role that names a vanished tool stops the config, and must not hide what the other roles gain. */
function withNothingRemoved({ before, after, removed }: Drift): SyncedServer {
  const { server } = after
  const taken = new Set(after.tools.map(({ name }) => spellingOf(server, name)))
  const kept = new Set(removed.filter((name) => !taken.has(spellingOf(server, name))))
  return {
    server,
    tools: [
      ...after.tools.map((tool) => ({ ...tool, args: undefined, types: undefined, optional: undefined })),
      ...[...kept].map((name) => ({ name, description: "", ...before?.tools[name] })),
    ],
    retired: after.retired.filter((name) => !kept.has(name)),
  }
}

/** With no policy of `today`, no agent holds anything yet. */
function impactOf(drift: Drift, today: PolicyData | undefined, next: PolicyData): readonly AgentImpact[] {
  const [before, after] = [compiled(today ?? { ...next, agents: {} }), compiled(next)]
  const changed = drift.changed.map((tool) => tool.name)
  const among = (names: readonly string[], ids: Iterable<string>): readonly string[] => {
    const found = new Set(ids)
    return sorted(names.filter((name) => found.has(idOf(drift.after.server, name))))
  }
  return [...holdingChanges(before, after)].flatMap(([agent, changes]) => {
    const gained = (standing: Standing): readonly string[] =>
      among(
        [...drift.added, ...changed],
        changes.flatMap((each) => (isGain(each) && each.after === standing ? each.tool : [])),
      )
    const [gains, mayGain] = [gained("held"), gained("mayEnable")]
    const lost = among(
      changed,
      changes.flatMap((each) => (isGain(each) ? [] : each.tool)),
    )
    // Not by the changes, since a preview may have had to keep the removed tools.
    const loses = sorted([...lost, ...among(drift.removed, standingsOf(before, agent).keys())])
    const kept = without(among(changed, standingsOf(after, agent).keys()), [...gains, ...mayGain])
    return [gains, mayGain, loses, kept].flat().length > 0
      ? [{ agent, gains, mayGain, loses, changed: kept }]
      : []
  })
}
