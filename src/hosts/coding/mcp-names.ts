import type { Catalog, CatalogTool } from "../../runtime/catalog.js"
import type { CompiledGrant } from "../../runtime/compiled-grant.js"
import { UnenforceableError } from "../../runtime/errors.js"
import { groupBy } from "../../runtime/lists.js"
import { quote } from "../../runtime/text.js"

/** A tool of a registered server, as one host knows it. */
export interface McpTool {
  readonly id: string
  readonly server: string
  /** The server's own name for it. */
  readonly tool: string
  /** The host's. */
  readonly name: string
}

/** One host's names for the tools of a registry's servers. Hosts replace characters and shorten, so two may meet. */
export class McpNames {
  readonly tools: readonly McpTool[]
  readonly #byName: ReadonlyMap<string, readonly McpTool[]>

  /** `builtIns` are the host's own names, which a server's tool may not take either. */
  constructor(
    private readonly host: string,
    catalog: Catalog,
    spell: (server: string, tool: string) => string,
    private readonly builtIns: readonly string[] = [],
  ) {
    this.tools = catalog.tools.flatMap(({ id, source: { server, open } }: CatalogTool) => {
      if (server === undefined || open) return []
      const tool = id.slice(server.length + 1)
      return { id, server, tool, name: spell(server, tool) }
    })
    this.#byName = groupBy(this.tools, ({ name }) => name)
  }

  /** The one tool that the host calls `name`. None if there are several. */
  find(name: string): McpTool | undefined {
    const [only, other] = this.#byName.get(name) ?? []
    return other || this.builtIns.includes(name) ? undefined : only
  }

  /** Those that an agent holds. Throws an `UnenforceableError` if the host cannot tell one from another tool. */
  granted(grant: CompiledGrant): readonly McpTool[] {
    refuseOpenServers(this.host, grant)
    const held = this.tools.filter(({ id }) => grant.can(id))
    const unclear = held.find(({ name }) => !this.find(name))
    if (!unclear) return held
    const other = this.#byName.get(unclear.name)?.find((each) => each !== unclear)
    throw new UnenforceableError(
      this.host,
      grant.name,
      "role",
      `it calls both ${quote(unclear.id)} and ${other ? quote(other.id) : "a built-in"} ${quote(unclear.name)}. Rename a server or a tool.`,
    )
  }
}

/** Throws an `UnenforceableError` if the agent holds an open server, whose tools have no names to map back. */
function refuseOpenServers(host: string, grant: CompiledGrant): void {
  const id = grant.tools.find((each) => grant.catalog.toolAt(each).source.open)
  if (id === undefined) return
  const why = `its names do not tell which server a tool is of, so it cannot hold ${quote(id)}. Register that server's tools with toolcrib sync.`
  throw new UnenforceableError(host, grant.name, "role", why)
}
