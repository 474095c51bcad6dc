import * as Effect from "effect/Effect"
import { defaultsOf } from "../dsl/ceiling.js"
import { boundBy, isHistoryRule } from "../dsl/history-rules.js"
import type { AgentSpec, Policy, RuleSpec } from "../dsl/policy.js"
import { declaredBy, isReadOnly, isUndeclared, type KnownTool, pathArguments } from "../registry/does.js"
import { protectedFiles } from "../registry/protected-files.js"
import { indexOf } from "../registry/registry-data.js"
import { isRole } from "../registry/role.js"
import type { ToolSpec } from "../registry/source-types.js"
import type { Catalog } from "../runtime/catalog.js"
import type { CompiledGrant } from "../runtime/compiled-grant.js"
import { CompiledPolicy } from "../runtime/compiled-policy.js"
import { inOrder, sorted, without } from "../runtime/lists.js"
import { suggests } from "../runtime/names.js"
import {
  type AgentData,
  ANY_PATH,
  DATA_VERSION,
  type DoesData,
  EVERY_TOOL,
  type HistoryRule,
  type LimitsData,
  type PolicyData,
  type SourceData,
} from "../runtime/policy-data.js"
import { distinctApps } from "./apps.js"
import { foldLevels, type LevelError } from "./levels.js"

/** A list this long is written once, however many agents have it. */
const LONG_LIST = 20

/**
 * Resolves a checked policy's own levels. The result is what a generated module holds. `ownFiles` gives the config
 * and the other files of its project that decide grants.
 */
export const compileData: (
  policy: Policy,
  ownFiles?: () => readonly string[],
) => Effect.Effect<PolicyData, LevelError> = Effect.fnUntraced(function* (
  policy: Policy,
  ownFiles?: () => readonly string[],
) {
  const index = indexOf(policy.registry)
  const specs = sorted(Object.keys(policy.agents)).map(
    (name) => [name, policy.agents[name] as AgentSpec] as const,
  )
  const declared = specs.map(([name, spec]) => [
    name,
    { tools: defaultsOf(spec, index.starters), mayEnable: spec.mayEnable?.tools },
  ])
  const { catalog, grants } = new CompiledPolicy({ ...index.data, agents: Object.fromEntries(declared) })
  const { filter } = yield* foldLevels(catalog, { levels: policy.levels })
  const { includeDefaults, requiredApps } = filter

  const shorten = shortener(catalog)
  const known = (id: string): KnownTool => index.tools.get(id) as KnownTool
  const runsCommands = (id: string): boolean =>
    known(id).source.local && declaredBy(known(id)).shell !== undefined
  // An observed agent may call any tool.
  const granted = new Set<string>(policy.mode === "observe" ? catalog.ids : [])
  const agents = specs.map(([name, spec]): [string, AgentData] => {
    const states = (grants[name] as CompiledGrant).states(filter)
    const inCeiling = (id: string): boolean => states.inCeiling(catalog.positions[id] as number)
    const [tools, role] = [states.pick(catalog.ids, "held"), states.pick(catalog.ids, "role")]
    const {
      role: _,
      mayEnable: more,
      reaches,
      confirm: asking,
      limits: __,
      confirmUnless: ___,
      ...asWritten
    } = spec
    const mayEnable = more?.tools.filter(inCeiling) ?? []
    const confirm = asking?.tools.filter(inCeiling) ?? []
    const [limits, confirmUnless] = [spec.limits, spec.confirmUnless].map((each) => limitsOf(each, inCeiling))
    const ceiling = role.concat(mayEnable)
    for (const id of ceiling) granted.add(id)
    const sandboxed = spec.files && !spec.sandbox && ceiling.some(runsCommands)
    return [
      name,
      {
        tools,
        ...((role.length !== tools.length || includeDefaults === false) && { role }),
        ...(mayEnable.length > 0 && { mayEnable: shorten(name, mayEnable, inCeiling) }),
        ...(reaches?.length && { reaches }),
        ...(confirm.length > 0 && { confirm }),
        ...asWritten,
        ...(sandboxed && { sandbox: {} }),
        ...(limits && { limits }),
        ...(confirmUnless && { confirmUnless }),
      },
    ]
  })

  const history = policy.rules.filter(isHistoryRule).map((rule) => ruleData(rule, policy))
  const limited = agents.flatMap(([, { limits, confirmUnless }]) =>
    [limits ?? [], confirmUnless ?? []].flat(),
  )
  const onEvery = new Set(
    [...limited, ...history.map(({ unless }) => unless)].flatMap((each) =>
      Object.keys(each?.[EVERY_TOOL] ?? {}),
    ),
  )
  const asking = new Set([
    ...agents.flatMap(([, { confirm = [], confirmUnless = {} }]) => [
      ...confirm,
      ...Object.keys(confirmUnless),
    ]),
    ...history.flatMap(({ confirm = [] }) => confirm),
  ])
  const typed = (id: string): ToolSpec => (asking.has(id) || asking.has(EVERY_TOOL) ? known(id).spec : {})
  const sources = index.data.sources.map((source): SourceData => {
    const ids = Object.keys(source.tools).filter((id) => granted.has(id))
    const byTool = (field: keyof SourceData, of: (id: string) => object | undefined): object => {
      const entries = ids
        .map((id) => [id, of(id) ?? {}] as const)
        .filter(([, said]) => Object.keys(said).length > 0)
      return entries.length > 0 ? { [field]: Object.fromEntries(entries) } : {}
    }
    return {
      ...source,
      ...byTool("does", (id) => doesOf(known(id), limited)),
      ...(onEvery.size > 0 &&
        byTool("args", (id) => known(id).spec.args?.filter((name) => onEvery.has(name)))),
      ...(asking.size > 0 && byTool("types", (id) => typed(id).types)),
      ...(asking.size > 0 && byTool("optional", (id) => typed(id).optional)),
    }
  })
  const writes =
    agents.some(([, { sandbox }]) => typeof sandbox === "object") ||
    sources.some(({ does = {} }) => Object.values(does).some((each) => each.writes ?? each.mayWrite))
  const enabled = catalog.ids.filter((_, position) => filter.enables(position) && !filter.denies(position))
  return {
    version: DATA_VERSION,
    ...index.data,
    sources,
    ...(enabled.length > 0 && { enabled }),
    ...(includeDefaults !== undefined && { includeDefaults }),
    ...(requiredApps.length > 0 && { requiredApps: distinctApps(requiredApps) }),
    ...(writes && { protected: protectedFiles(policy.out, ownFiles?.()) }),
    ...(Object.keys(policy.context).length > 0 && { context: Object.fromEntries(inOrder(policy.context)) }),
    ...(history.length > 0 && { history }),
    ...(policy.mode === "observe" && { mode: policy.mode }),
    ...(policy.hosts.length > 0 && { hosts: policy.hosts }),
    ...(policy.main !== undefined && { main: policy.main }),
    agents: Object.fromEntries(agents),
  }
})

function ruleData(rule: RuleSpec, { agents }: Policy): HistoryRule {
  const fields = Object.entries({
    ...rule,
    unless: limitsOf(rule.unless, () => true),
    for: boundBy(rule, agents),
  })
  return Object.fromEntries(
    fields.flatMap(([key, value]) =>
      value === undefined ? [] : [[key, isRole(value) ? value.tools : value]],
    ),
  )
}

/** A tool may write to whatever looks like a path, or is limited as one, unless it says what it does with that. */
function doesOf(tool: KnownTool, limited: readonly AgentData["limits"][]): DoesData {
  const declared = declaredBy(tool)
  const undeclared = isUndeclared(tool) && !isReadOnly(tool)
  if (!undeclared && (tool.builtIn || !declared.writes)) return declared
  // To suspect every tool with unknown arguments would tie every policy to the file system.
  const byName =
    undeclared &&
    !tool.spec.args &&
    suggests("files", tool.id) &&
    (suggests("writing", tool.name) || !suggests("reading", tool.name))
  if (!byName && !tool.spec.args && limited.length === 0) return declared
  const mayWrite = without(
    [...(byName ? [ANY_PATH] : []), ...pathArguments(tool, limited)],
    Object.values(declared).flat(),
  )
  return mayWrite.length > 0 ? { ...declared, mayWrite } : declared
}

function limitsOf(
  limits: LimitsData | undefined,
  inCeiling: (id: string) => boolean,
): LimitsData | undefined {
  const kept = inOrder(limits ?? {}).filter(
    ([tool, byArgument]) => (tool === EVERY_TOOL || inCeiling(tool)) && Object.keys(byArgument).length > 0,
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
