// Finds the roles that agents share, names them, and spells each list from the nearest.

import { groupBy, without } from "../../../runtime/lists.js"

type Tools = readonly string[]

export interface Holder {
  readonly name: string
  /** Sorted. */
  readonly tools: Tools
}

/** A list as a named role with some tools added and some removed. With no `base`, it is `added` alone. */
export interface Recipe {
  readonly base?: string
  readonly added: Tools
  readonly removed: Tools
}

export interface SharedRole {
  readonly name: string
  readonly tools: Tools
  /** From the roles before it. */
  readonly recipe: Recipe
}

/** What a `union` or a `difference` costs a reader, in tool names. */
const [UNION, DIFFERENCE] = [1.5, 2.5]
const READING = ["Glob", "Grep", "Read"]

export function recipeFor(tools: Tools, roles: readonly Omit<SharedRole, "recipe">[]): Recipe {
  return roles
    .map(({ name, tools: own }) => ({ base: name, added: without(tools, own), removed: without(own, tools) }))
    .reduce<Recipe>((best, next) => (costOf(next) < costOf(best) ? next : best), {
      added: tools,
      removed: [],
    })
}

function costOf({ base, added, removed }: Recipe): number {
  const step = (tools: Tools, cost: number): number => (tools.length > 0 ? tools.length + cost : 0)
  return base === undefined ? added.length : step(added, UNION) + step(removed, DIFFERENCE)
}

/** `taken` has the config's other names, and gains these. */
export function sharedRoles(holders: readonly Holder[], taken: Set<string>): readonly SharedRole[] {
  const groups = groupBy(holders, ({ tools }) => JSON.stringify(tools))
  const lists = [...groups.values()].map(([first]) => (first as Holder).tools)
  const holdersOf = (tools: Tools): readonly Holder[] => groups.get(JSON.stringify(tools)) ?? []
  const chosen = lists.filter((tools) => tools.length > 1 && holdersOf(tools).length > 1)

  // A list that only one agent holds, or none, earns a name if that shortens others by more than it costs.
  for (const core of coresOf(lists)) {
    const cost = (tools: Tools, bases: readonly Tools[]): number => {
      const usable = chosen.includes(tools) ? bases.filter(({ length }) => length < tools.length) : bases
      return costOf(
        recipeFor(
          tools,
          usable.map((each) => ({ name: "", tools: each })),
        ),
      )
    }
    const savings = lists
      .map((tools) => [tools, cost(tools, [core])] as const)
      .flatMap(([tools, near]) => (near < tools.length ? cost(tools, chosen) - near : []))
      .filter((saving) => saving > 0)
    const saved = savings.reduce((sum, saving) => sum + saving, 0)
    if (savings.length > 1 && saved > cost(core, chosen)) chosen.push(core)
  }

  const roles: SharedRole[] = []
  for (const tools of chosen.sort((a, b) => a.length - b.length)) {
    const recipe = recipeFor(tools, roles)
    const names = namesFor(tools, holdersOf(tools), recipe)
    let name = names.find((each) => !taken.has(each)) ?? ""
    for (let number = 2; name === "" || taken.has(name); number++) name = `${names[0]}${number}`
    taken.add(name)
    roles.push({ name, tools, recipe })
  }
  return roles
}

/** What each list has in common with the one most like it, the most widely held first. */
function coresOf(lists: readonly Tools[]): readonly Tools[] {
  const cores = lists.map((tools) =>
    lists
      .filter((other) => other !== tools)
      .map((other) => without(tools, without(tools, other)))
      .reduce((best, next) => (next.length > best.length ? next : best), []),
  )
  const weighed = [...groupBy([READING, ...cores], (core) => JSON.stringify(core)).values()].map(
    ([core = []]) => ({
      core,
      weight: core.length * lists.filter((tools) => without(core, tools).length === 0).length,
    }),
  )
  return weighed
    .filter(({ core, weight }) => core.length > 2 && weight > core.length)
    .sort((a, b) => b.weight - a.weight)
    .map(({ core }) => core)
}

/** The best first: the job that its agents are named for, what its tools do, and what sets it apart. */
function namesFor(tools: Tools, holders: readonly Holder[], { base, added }: Recipe): readonly string[] {
  const jobs = groupBy(
    holders,
    ({ name }) => /(?<![a-z])([a-z]{2,}(er|or|ist|yst|ect)|lead|expert)$/.exec(name)?.[0],
  )
  const [job] =
    [...jobs].find(([word, own]) => word && own.length > 1 && own.length * 2 > holders.length) ?? []
  const kind = kindOf(tools)
  const traits = (base ? added : without(tools, READING)).map(traitOf)
  return [
    ...(job ? [job] : []),
    kind,
    ...traits.map((trait) => `${base && !base.includes("With") ? base : kind}With${trait}`),
  ]
}

function kindOf(tools: Tools): string {
  const has = (...any: Tools): boolean => any.some((tool) => tools.includes(tool))
  if (has("Agent")) return "lead"
  if (has("Edit", "Write")) return has("Bash") ? "developer" : "editor"
  if (has("Bash")) return "inspector"
  if (has("WebFetch", "WebSearch")) return "researcher"
  const servers = new Set(tools.flatMap((id) => (id.includes(".") ? traitOf(id) : [])))
  const [server = ""] = servers
  if (servers.size === 1 && /^[A-Z]/.test(server))
    return `${server.replace(/^./, (first) => first.toLowerCase())}User`
  return has(...READING) && servers.size === 0 ? "reader" : "assistant"
}

/** A built-in's name, or an MCP tool's server, as part of an identifier. */
function traitOf(id: string): string {
  return pascalCase(id.replace(/\..*/s, "").replace(/^Web(Fetch|Search)$/, "Web"))
}

export function pascalCase(text: string): string {
  const words = text.match(/[A-Za-z0-9]+/g) ?? []
  return words.map((word) => word.replace(/^./, (first) => first.toUpperCase())).join("")
}
