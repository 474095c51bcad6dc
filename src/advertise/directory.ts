import type { Catalog } from "../runtime/catalog.js"
import { idOf } from "../runtime/names.js"
import type { Place, Problems } from "../runtime/problems.js"

/** A fault in an option is told by the option's name. */
export const OPTIONS: Place = { path: [], where: ([key = "options"]) => ({ where: `${key}` }) }

/** Finds the registry's id for a name in a request. */
export class Directory {
  readonly #servers = new Map<string, readonly string[]>()
  readonly #sessions = new WeakMap<Catalog, Directory>()

  constructor(
    readonly catalog: Catalog,
    /** The id for each further name. */
    readonly names = new Map<string, string>(),
  ) {}

  /** For a session, which knows the tools of the registry's open servers. */
  of(catalog: Catalog): Directory {
    if (catalog === this.catalog || catalog.open.length === 0) return this
    if (!this.#sessions.has(catalog)) this.#sessions.set(catalog, new Directory(catalog, this.names))
    return this.#sessions.get(catalog) as Directory
  }

  find(name: string): string | undefined {
    const position = this.catalog.positions[name]
    return this.names.get(name) ?? (position === undefined ? undefined : this.catalog.ids[position])
  }

  /** A tool of a server or namespace. It is never mistaken for a local tool of the same name. */
  findIn(server: string, name: string): string | undefined {
    return (
      this.find(idOf(server, name)) ??
      (server.startsWith("mcp__") ? this.find(`${server}__${name}`) : undefined)
    )
  }

  /** What the registry knows of a server's tools, as the server names them. */
  toolsOf(server: string): readonly string[] {
    let tools = this.#servers.get(server)
    if (!tools) {
      const prefix = idOf(server, "")
      const known = [...this.catalog.ids, ...this.names.keys()].filter((name) => name.startsWith(prefix))
      tools = [...new Set(known)].map((name) => name.slice(prefix.length))
      // Only registered servers are remembered, so that requests cannot make this grow.
      if (tools.length > 0) this.#servers.set(server, tools)
    }
    return tools
  }
}

/** Reports `id` unless it is a current id: code does not use aliases or a spelling. */
export function checkId(catalog: Catalog, problems: Problems, where: string, id: unknown): void {
  if (typeof id === "string" && id in catalog.positions && catalog.toolAt(id).id === id) return
  // Its server may be down.
  if (typeof id === "string" && !id.startsWith("mcp__") && catalog.openSourceOf(id)) return
  problems.unknown({ path: [where], where }, "tool", id, catalog.ids)
}

export function checkStepIds(catalog: Catalog, problems: Problems, steps: readonly object[]): void {
  for (const [at, step] of steps.entries())
    if ("tool" in step) checkId(catalog, problems, `step ${at + 1}`, step.tool)
}
