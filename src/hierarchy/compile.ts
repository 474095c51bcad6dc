import * as Effect from "effect/Effect"
import { defaultsOf, grantingField } from "../dsl/ceiling.js"
import type { AgentSpec, Policy } from "../dsl/policy.js"
import { protectedFiles } from "../registry/protected-files.js"
import { indexOf } from "../registry/registry-data.js"
import type { Catalog } from "../runtime/catalog.js"
import { familyOf } from "../runtime/family.js"
import { fileAccessOf } from "../runtime/file-tools.js"
import { applyMarks, DENIED, ENABLED, type Flags, flagged, HELD, IN_ROLE } from "../runtime/flags.js"
import { sorted } from "../runtime/lists.js"
import type { AgentData, PolicyData } from "../runtime/policy-data.js"
import { distinctApps } from "./apps.js"
import { foldLevels, type LevelError } from "./levels.js"

/** A list this long is written once, however many agents have it. */
const LONG_LIST = 20

/** Resolves a checked policy's own levels. The result is what a generated module holds. */
export const compileData: (
  policy: Policy,
  ownFiles?: () => readonly string[],
) => Effect.Effect<PolicyData, LevelError> = Effect.fnUntraced(function* (
  policy: Policy,
  ownFiles?: () => readonly string[],
) {
  const registry = indexOf(policy.registry).data
  const specs = sorted(Object.keys(policy.agents)).map(
    (name) => [name, policy.agents[name] as AgentSpec] as const,
  )
  const declared = specs.map(([name, spec]) => [
    name,
    { tools: defaultsOf(spec), mayEnable: spec.mayEnable?.tools },
  ])
  const family = familyOf({ ...registry, agents: Object.fromEntries(declared) }, undefined)
  const { catalog } = family
  const { marks, includeDefaults, requiredApps } = yield* foldLevels(family, { levels: policy.levels })

  const shorten = shortener(catalog)
  const agents = specs.map(([name, spec]): [string, AgentData] => {
    const flags = applyMarks(family.flags.get(name) as Flags, marks, includeDefaults)
    const inCeiling = (id: string): boolean => flags[catalog.positions[id] as number] !== 0
    const tools = flagged(catalog.ids, flags, HELD)
    const role = flagged(catalog.ids, flags, IN_ROLE)
    const mayEnable = spec.mayEnable?.tools.filter(inCeiling) ?? []
    const confirm = spec.confirm?.tools.filter(inCeiling) ?? []
    const limits = limitsOf(spec, inCeiling)
    return [
      name,
      {
        tools,
        ...((role.length !== tools.length || includeDefaults === false) && { role }),
        ...(mayEnable.length > 0 && { mayEnable: shorten(name, mayEnable, inCeiling) }),
        ...(spec.subagents && { subagents: spec.subagents }),
        ...(spec.reaches?.length && { reaches: spec.reaches }),
        ...(confirm.length > 0 && { confirm }),
        ...(spec.files && { files: spec.files }),
        ...(limits && { limits }),
        ...(spec.agentFile !== undefined && { agentFile: spec.agentFile }),
      },
    ]
  })

  const enabled = catalog.ids.filter(
    (_, position) => ((marks[position] as number) & (ENABLED | DENIED)) === ENABLED,
  )
  const writers = catalog.ids.filter((id) => fileAccessOf(id) === "write")
  const writes = specs.some(([, spec]) => writers.some((id) => grantingField(spec, id)))
  return {
    ...registry,
    ...(enabled.length > 0 && { enabled }),
    ...(includeDefaults !== undefined && { includeDefaults }),
    ...(requiredApps.length > 0 && { requiredApps: distinctApps(requiredApps) }),
    ...(writes && { protected: protectedFiles(policy.out, ownFiles?.()) }),
    agents: Object.fromEntries(agents),
  }
})

function limitsOf({ limits = {} }: AgentSpec, inCeiling: (id: string) => boolean): AgentData["limits"] {
  const inOrder = <Value>(record: Readonly<Record<string, Value>>): [string, Value][] =>
    Object.entries(record).sort(([a], [b]) => (a < b ? -1 : 1))
  const kept = inOrder(limits).filter(
    ([tool, byArgument]) => inCeiling(tool) && Object.keys(byArgument).length > 0,
  )
  if (kept.length === 0) return undefined
  return Object.fromEntries(kept.map(([tool, byArgument]) => [tool, Object.fromEntries(inOrder(byArgument))]))
}

/** Keeps `mayEnable`, which is often most of the registry, from making the file grow as tools times agents. */
function shortener(
  catalog: Catalog,
): (agent: string, ids: readonly string[], inCeiling: (id: string) => boolean) => AgentData["mayEnable"] {
  const firstWith = new Map<string, string>()
  const wildcards = catalog.tools.map(({ source }) =>
    source.server === undefined ? undefined : `${source.server}.*`,
  )
  return (agent, ids, inCeiling) => {
    if (ids.length < LONG_LIST) return ids
    const whole = new Map<string, boolean>()
    const names = sorted(
      ids.map((id) => {
        const wildcard = wildcards[catalog.positions[id] as number]
        if (wildcard === undefined) return id
        if (!whole.has(wildcard)) {
          whole.set(
            wildcard,
            (catalog.expand(wildcard) ?? []).every((position) => inCeiling(catalog.ids[position] as string)),
          )
        }
        return whole.get(wildcard) ? wildcard : id
      }),
    )
    if (names.length < LONG_LIST) return names
    const key = JSON.stringify(names)
    const sameAs = firstWith.get(key)
    if (sameAs !== undefined) return { sameAs }
    firstWith.set(key, agent)
    return names
  }
}
