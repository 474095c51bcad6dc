import * as Effect from "effect/Effect"
import type { SyncedServer } from "../../codegen/server-module.js"
import type { Project } from "../../project/config.js"
import type { ProjectError } from "../../project/project-error.js"
import { CompiledPolicy } from "../../runtime/compiled-policy.js"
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

const [OUTSIDE, IN_CEILING, HOLDS] = [0, 1, 2]

/** Runs the config against the drifted modules, given by file. `today` is what it compiles to now, if it does. */
export const forecast: (
  config: string,
  today: PolicyData | undefined,
  drifts: ReadonlyMap<string, Drift>,
) => Effect.Effect<Forecast> = Effect.fnUntraced(function* (
  config: string,
  today: PolicyData | undefined,
  drifts: ReadonlyMap<string, Drift>,
) {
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
  const [before, after] = [today, next?.data].map((data) => data && new CompiledPolicy(data))
  return {
    broken,
    impactOf(drift: Drift) {
      if (!next || !after) return "does not load"
      if (!next.data.sources.some(({ server }) => server === drift.after.server)) return undefined
      return declares(next, drift.after) ? impactOf(drift, before ?? after, after) : "not previewed"
    },
  }
})

/** Who holds the tools of a module that has just been written where there was none. */
export function gainsFrom(drift: Drift, project: Project): readonly AgentImpact[] {
  if (!declares(project, drift.after)) return []
  const family = new CompiledPolicy(project.data)
  return impactOf(drift, family, family)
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
      ...after.tools.map((tool) => ({ ...tool, args: undefined })),
      ...[...kept].map((name) => ({ name, description: "", ...before?.tools[name] })),
    ],
    retired: after.retired.filter((name) => !kept.has(name)),
  }
}

function impactOf(drift: Drift, before: CompiledPolicy, after: CompiledPolicy): readonly AgentImpact[] {
  const { added, removed } = drift
  const changed = drift.changed.map((tool) => tool.name)
  const [isNew, isGone] = [new Set(added), new Set(removed)]
  return [...after.agents.keys()].flatMap((agent) => {
    const standing = ({ catalog, grants }: CompiledPolicy, name: string): number => {
      const [states, position = -1] = [
        grants[agent]?.states(),
        catalog.positions[idOf(drift.after.server, name)],
      ]
      return states?.holds(position) ? HOLDS : states?.inCeiling(position) ? IN_CEILING : OUTSIDE
    }
    const was = (name: string): number => (isNew.has(name) ? OUTSIDE : standing(before, name))
    const will = (name: string): number => (isGone.has(name) ? OUTSIDE : standing(after, name))
    const raised = [...added, ...changed].filter((name) => will(name) > was(name)).sort()
    const lists = {
      gains: raised.filter((name) => will(name) === HOLDS),
      mayGain: raised.filter((name) => will(name) === IN_CEILING),
      loses: [...removed, ...changed].filter((name) => will(name) < was(name)).sort(),
      changed: changed.filter((name) => will(name) !== OUTSIDE && will(name) <= was(name)),
    }
    return Object.values(lists).some((list) => list.length > 0) ? [{ agent, ...lists }] : []
  })
}
