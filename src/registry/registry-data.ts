import { Catalog } from "../runtime/catalog.js"
import { sorted } from "../runtime/lists.js"
import { idOf, spellingOf } from "../runtime/names.js"
import type { RegistryData, SourceData } from "../runtime/policy-data.js"
import type { Place, Problems } from "../runtime/problems.js"
import { quote } from "../runtime/text.js"
import { type KnownTool, knownTool } from "./does.js"
import type { SourceDefinition } from "./source-types.js"

export interface Declared {
  readonly sources: readonly SourceDefinition[]
  readonly retired: readonly string[]
}

/** A registry's tools as code may name them: by current id only. */
export class RegistryIndex {
  /** In an order that does not depend on how the registry was written. */
  readonly data: RegistryData
  readonly catalog: Catalog
  readonly tools = new Map<string, KnownTool>()
  /** The ids of the tools that start agents. */
  readonly starters: string[] = []

  constructor({ sources, retired }: Declared) {
    const key = (source: SourceData): string => `${source.server ?? ""}\n${Object.keys(source.tools)[0]}`
    const ordered = sources.map(sourceData).sort((a, b) => (key(a) < key(b) ? -1 : 1))
    this.data = { sources: ordered, ...(retired.length > 0 && { retired }) }
    this.catalog = new Catalog(this.data)
    for (const source of sources) {
      for (const [name, spec] of Object.entries(source.tools)) {
        const tool = knownTool(source, name, spec)
        this.tools.set(tool.id, tool)
        if (tool.spec.does?.starts?.length) this.starters.push(tool.id)
      }
    }
  }

  /** Reports `id` unless it is current, and says what became of it. */
  check(problems: Problems, place: Place, id: string): void {
    if (this.tools.has(id)) return
    const position = this.catalog.positions[id]
    const group = this.catalog.expand(id)
    const facts = { unknown: "tool", value: id }
    if (position !== undefined) {
      const nearest = this.catalog.ids[position]
      const hint = `Code uses current ids. Write ${quote(nearest)}.`
      problems.add(place, `${quote(id)} is another name for ${quote(nearest)}`, { ...facts, nearest, hint })
    } else if (group?.length === 0) {
      problems.add(place, `retired tool ${quote(id)}`, { ...facts, hint: "It no longer exists. Remove it." })
    } else if (group) {
      problems.add(place, `${quote(id)} is a whole server`, { ...facts, hint: "Use tools.server(name)." })
    } else problems.unknown(place, "tool", id, this.catalog.ids, "The registry has no such tool.")
  }
}

const indexes = new WeakMap<Declared, RegistryIndex>()

export function indexOf(registry: Declared): RegistryIndex {
  const index = indexes.get(registry) ?? new RegistryIndex(registry)
  indexes.set(registry, index)
  return index
}

function sourceData({
  server,
  app,
  builtIn,
  local,
  open,
  tools,
  aliases,
  retired,
}: SourceDefinition): SourceData {
  const aliasNames = sorted(Object.keys(aliases))
  return {
    ...(server !== undefined && { server }),
    ...(app !== undefined && { app }),
    ...(builtIn && { builtIn }),
    ...(!local && { local }),
    ...(open && { open }),
    tools: Object.fromEntries(
      sorted(Object.keys(tools)).map((name) => [idOf(server, name), spellingOf(server, name)]),
    ),
    ...(aliasNames.length > 0 && {
      aliases: Object.fromEntries(aliasNames.map((alias) => [alias, aliases[alias] as string])),
    }),
    ...(retired.length > 0 && { retired }),
  }
}
