import type { Options } from "@anthropic-ai/claude-agent-sdk"
import type { Catalog } from "../../runtime/catalog.js"
import { serverSpelling, spellingOf } from "../../runtime/names.js"
import { quote } from "../../runtime/text.js"

type Servers = NonNullable<Options["mcpServers"]>

/** Claude's names for a registry's tools, among the servers of one session. */
export class ToolNames {
  /** The caller's servers, less any that Claude would take for a registered one. No tool of those is granted. */
  readonly servers: Servers
  /** The in-process server of each `toolset` tool that has one. */
  readonly #serving = new Map<string, string>()
  readonly #ids = new Map<string, string>()

  constructor(
    private readonly catalog: Catalog,
    given: Servers,
    refuse: (field: string, why: string) => never,
  ) {
    const others = Object.keys(given).filter((name) => !catalog.expand(`${name}.*`)?.length)
    const impostors = others.filter((name) => catalog.expand(serverSpelling(name))?.length)
    this.servers = Object.fromEntries(Object.entries(given).filter(([name]) => !impostors.includes(name)))

    for (const server of others) {
      // The MCP SDK has no public, synchronous list of a server's tools. Without this field none is shown.
      const { instance } = (this.servers[server] ?? {}) as { instance?: { _registeredTools?: object } }
      for (const name of Object.keys(instance?._registeredTools ?? {})) {
        if (catalog.positions[name] === undefined) continue
        const { id, source } = catalog.toolAt(name)
        if (id !== name || source.server !== undefined || source.builtIn) continue
        const spelling = spellingOf(server, id)
        if (this.#serving.has(id) || this.#ids.has(spelling) || spelling in catalog.positions)
          refuse(`mcpServers.${server}`, `its tool ${quote(id)} cannot be told from another. Serve it once.`)
        this.#serving.set(id, server)
        this.#ids.set(spelling, id)
      }
    }
  }

  /** Claude's name for a registered tool. */
  spell(tool: string): string {
    const { id, spelling } = this.catalog.toolAt(this.idOf(tool))
    return this.#serving.has(id) ? spellingOf(this.#serving.get(id), id) : spelling
  }

  /** The name by which a grant knows what Claude calls `name`. */
  idOf(name: string): string {
    return this.#ids.get(name) ?? name
  }

  /** The key in `mcpServers` of the server that must answer a call of a registered tool. */
  serverOf(tool: string): string | undefined {
    const { id, source } = this.catalog.toolAt(tool)
    return source.server ?? this.#serving.get(id)
  }
}
