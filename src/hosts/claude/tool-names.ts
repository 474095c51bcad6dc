import type { Options } from "@anthropic-ai/claude-agent-sdk"
import type { Catalog, CatalogTool } from "../../runtime/catalog.js"
import { groupBy } from "../../runtime/lists.js"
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
    const isRegistered = (server: string): boolean => Boolean(catalog.expand(`${server}.*`)?.length)
    const kept = Object.entries(given).filter(([name]) => {
      const prefix = spellingOf(name, "")
      const meant = isRegistered(name)
        ? undefined
        : catalog.tools.find((tool) => tool.spelling.startsWith(prefix))?.source.server
      if (meant !== undefined && !(meant in given) && serverSpelling(meant) === serverSpelling(name))
        refuse(
          `mcpServers.${name}`,
          `Claude would take it for the registered ${quote(meant)}. Give it that key, or another.`,
        )
      return meant === undefined
    })
    this.servers = Object.fromEntries(kept)

    for (const [server, config] of kept) {
      // The MCP SDK has no public, synchronous list of a server's tools. Without this field none is shown.
      const names = Object.keys(
        (config as { instance?: { _registeredTools?: object } }).instance?._registeredTools ?? {},
      )
      for (const [spelling, alike] of groupBy(names, (name) => spellingOf(server, name))) {
        const registered = spelling in catalog.positions
        const id = registered ? undefined : alike.find((name) => this.#isOwnFunction(name))
        if (
          (registered || id) &&
          (alike.length > 1 || this.#serving.has(id ?? "") || this.#ids.has(spelling))
        )
          refuse(
            `mcpServers.${server}`,
            `its tool ${quote(alike[0])} cannot be told from another. Rename one, or serve it once.`,
          )
        if (id === undefined) continue
        this.#serving.set(id, server)
        this.#ids.set(spelling, id)
      }
    }
  }

  #isOwnFunction(name: string): boolean {
    const tool = this.catalog.find(name)
    return tool?.id === name && tool.source.server === undefined && !tool.source.builtIn
  }

  /** The names that `narrow` must deny for these rules. Claude passes over a name that it does not know. */
  denied(rules: readonly string[] = []): string[] {
    const { catalog } = this
    return rules.flatMap((rule) => {
      const [tool = "", scope] = rule.split("(", 2)
      const isServer = Object.keys(this.servers).some((server) => serverSpelling(server) === tool)
      if (catalog.expand(tool) || (!isServer && !tool.includes("*"))) {
        // A scoped rule goes to Claude as it is, once its tool is known to exist.
        return scope !== undefined && catalog.expand(this.idOf(tool)) ? [] : this.idOf(tool)
      }
      const parts = (isServer ? `${tool}__*` : tool).split("*").map((part) => part.replace(/\W/g, "\\$&"))
      const pattern = new RegExp(`^${parts.join(".*")}$`)
      const matching = catalog.ids.filter((id) => pattern.test(id) || pattern.test(this.spell(id)))
      if (matching.length === 0 && !tool.startsWith("mcp__")) return tool
      return scope === undefined ? matching : []
    })
  }

  /** Claude's name for a registered tool. */
  nameOf({ id, spelling }: CatalogTool): string {
    return this.#serving.size > 0 && this.#serving.has(id) ? spellingOf(this.#serving.get(id), id) : spelling
  }

  /** The same, for any of its names. */
  spell(tool: string): string {
    return this.nameOf(this.catalog.toolAt(this.idOf(tool)))
  }

  /** The name by which a grant knows what Claude calls `name`. */
  idOf(name: string): string {
    return this.#ids.get(name) ?? name
  }

  /** The key in `mcpServers` of the server that must answer a call of a registered tool. */
  serverOf({ id, source }: CatalogTool): string | undefined {
    return source.server ?? this.#serving.get(id)
  }
}
