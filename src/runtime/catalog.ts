import { groupBy, ownValue } from "./lists.js"
import { idOf, serverSpelling, spellingOf, wildcardsOf } from "./names.js"
import type { DoesData, RegistryData, SourceData } from "./policy-data.js"

export interface CatalogTool {
  readonly id: string
  /** The id by which the policy knows it: its own, or that of the open source that it came from. */
  readonly declaredAs: string
  readonly spelling: string
  readonly does: DoesData
  /** Those of its arguments that a limit on every tool names. */
  readonly args: readonly string[] | undefined
  readonly source: SourceData
}

/** The names of the tools on offer, by server, for the open sources of a registry. */
export type Servers = Readonly<Record<string, readonly string[]>>

/** The start of the names of the servers that an open source stands for. */
export function prefixOf({ server = "" }: SourceData): string {
  return server.slice(0, -1)
}

function toolsOf(source: SourceData, servers: Servers | undefined): CatalogTool[] {
  const declared = Object.entries(source.tools).map(([id, spelling]) => ({
    id,
    declaredAs: id,
    spelling,
    does: ownValue(source.does, id) ?? NOTHING,
    args: ownValue(source.args, id),
    source,
  }))
  if (!source.open || !servers) return declared
  return Object.entries(servers).flatMap(([server, names]) => {
    const own = { ...source, server, open: false }
    return (server.startsWith(prefixOf(source)) ? names : []).flatMap((name) =>
      declared.map((tool) => ({
        ...tool,
        id: idOf(server, name),
        spelling: spellingOf(server, name),
        source: own,
      })),
    )
  })
}

const NONE: readonly number[] = []
const NOTHING: DoesData = Object.freeze({})

/** A registry's names, indexed once. Everything else refers to a tool by its position in `tools`. */
export class Catalog {
  /** Sorted by id. */
  readonly tools: readonly CatalogTool[]
  readonly ids: readonly string[]
  /** By id, spelling and alias. */
  readonly positions: Record<string, number | undefined> = Object.create(null)
  /** The tools of each app, by its name in lower case. */
  readonly apps: ReadonlyMap<string | undefined, readonly number[]>
  /** The sources whose tools are known only at run time. */
  readonly open: readonly SourceData[]
  /** Whole servers, and retired names, which stand for no tool. */
  readonly #groups = new Map<string, readonly number[]>()
  readonly #retiredPrefixes: string[] = []
  readonly #aliases: string[] = []
  #names: readonly string[] | undefined

  /** Without `offered`, each open source is one tool. */
  constructor({ sources, retired = [] }: RegistryData, offered?: Servers) {
    this.open = sources.filter((source) => source.open)
    this.tools = sources.flatMap((source) => toolsOf(source, offered)).sort((a, b) => (a.id < b.id ? -1 : 1))
    this.ids = this.tools.map((tool) => tool.id)

    for (const [position, { id, spelling, source }] of this.tools.entries())
      this.positions[id] = this.positions[source.open ? id : spelling] = position
    const servers = groupBy(this.tools.keys(), (position) => this.tools[position]?.source.server)
    this.apps = groupBy(this.tools.keys(), (position) => this.tools[position]?.source.app?.toLowerCase())
    for (const { server, open, aliases = {}, retired = [] } of sources) {
      for (const [alias, name] of Object.entries(aliases)) {
        const position = this.positions[idOf(server, name)]
        this.positions[idOf(server, alias)] = this.positions[spellingOf(server, alias)] = position
        this.#aliases.push(idOf(server, alias), spellingOf(server, alias))
      }
      for (const name of retired) this.#retire(server, name)
      if (server !== undefined && !open) this.#group(wildcardsOf(server), servers.get(server) ?? NONE)
    }
    for (const server of Object.keys(offered ?? {}))
      this.#group(wildcardsOf(server), servers.get(server) ?? NONE)
    for (const source of this.open) {
      const id = idOf(source.server, "*")
      this.#group(
        [id],
        [...this.tools.keys()].filter((position) => this.tools[position]?.declaredAs === id),
      )
    }
    for (const id of retired) {
      const dot = id.endsWith(".*") ? id.length - 2 : id.indexOf(".")
      const server = dot < 0 ? undefined : id.slice(0, dot)
      this.#retire(server, id.slice(dot + 1))
    }
  }

  /** The tool of a name that is known to be in `positions`. */
  toolAt(name: string): CatalogTool {
    return this.tools[this.positions[name] as number] as CatalogTool
  }

  /** The tool of an id, a spelling or an alias. */
  find(name: string): CatalogTool | undefined {
    return this.tools[this.positions[name] ?? -1]
  }

  /** The tools that a name in data stands for: none if it is retired or not on offer, `undefined` if it is unknown. */
  expand(name: string): readonly number[] | undefined {
    const position = this.positions[name]
    if (position !== undefined) return [position]
    const retired = !/[*(]/.test(name) && this.#retiredPrefixes.some((prefix) => name.startsWith(prefix))
    return this.#groups.get(name) ?? (retired || this.openSourceOf(name) ? NONE : undefined)
  }

  /** The open source that would have a tool or a whole server of this name, if it were on offer. */
  openSourceOf(name: string): SourceData | undefined {
    const [, server] = /^(?:mcp__|(?=[^*]+\.[^*]))([^*(]+)$/.exec(name.replace(/(?<=\.|__)\*$/, "_")) ?? []
    return this.open.find((source) => server?.startsWith(prefixOf(source)))
  }

  /** What data may name today, ids first. */
  get names(): readonly string[] {
    this.#names ??= this.ids.concat(
      this.tools.map((tool) => tool.spelling),
      this.#aliases,
      [...this.#groups].flatMap(([name, tools]) => (tools.length > 0 ? name : [])),
    )
    return this.#names
  }

  #retire(server: string | undefined, name: string): void {
    if (server !== undefined && name === "*") {
      this.#group(wildcardsOf(server), NONE)
      this.#retiredPrefixes.push(`${server}.`, `${serverSpelling(server)}__`)
    } else this.#group([idOf(server, name), spellingOf(server, name)], NONE)
  }

  #group(names: readonly string[], tools: readonly number[]): void {
    for (const name of names) this.#groups.set(name, tools)
  }
}
