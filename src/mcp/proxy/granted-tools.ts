import type { SourceDefinition } from "../../registry/source-types.js"
import type { CompiledGrant } from "../../runtime/compiled-grant.js"
import type { HostGuard } from "../../runtime/guard.js"
import { isRecord } from "../../runtime/lists.js"
import { idOf } from "../../runtime/names.js"
import { quote, quoteAll } from "../../runtime/text.js"
import { changedParts, digestOf } from "../digest.js"
import { type Definition, listTools } from "../tool-list.js"
import {
  type Fields,
  failure,
  INTERNAL_ERROR,
  type Message,
  notification,
  reasonOf,
} from "../transport/message.js"
import { privately } from "./features.js"

const PAGE_MS = 60_000
const NAMES_SHOWN = 20

/** A server's list of tools, cut down to a grant. */
export interface Listing {
  /** The answer to `tools/list`. */
  readonly response: Pick<Message, "result" | "error">
  /** Each granted tool that the server listed: its definition, or else why it is hidden. */
  readonly tools: ReadonlyMap<unknown, Definition | string>
  /** All that it listed. */
  readonly offered?: readonly Definition[]
}

export interface Granted {
  readonly guard: HostGuard
  readonly server: string
  readonly sources: readonly SourceDefinition[]
  /** For an open server that no session has fixed: gives the guard's grant the tools that it lists. */
  readonly fill?: ((names: readonly string[]) => void) | undefined
  log(text: string): void
}

function digestsOf(grant: CompiledGrant, { server, sources }: Granted): Map<unknown, string | undefined> {
  const declared = new Map(
    sources.flatMap((source) => (source.server === server ? Object.entries(source.tools) : [])),
  )
  const names = grant.catalog.tools.flatMap(({ id, source }) =>
    source.server === server && grant.can(id) ? id.slice(idOf(server, "").length) : [],
  )
  return new Map(names.map((name) => [name, declared.get(name)?.digest]))
}

/** The tools that a client is shown. It asks for them under ids of its own, so that no page passes unfiltered. */
export class GrantedTools {
  /** By current name alone: a live tool that is named like an alias is not the tool that was granted. */
  #digests: ReadonlyMap<unknown, string | undefined>
  readonly #waiting = new Map<unknown, (response: Message) => void>()
  /** The newest listing, done or under way, unless it failed or the server has announced a change since. */
  #latest: Listing | Promise<Listing> | undefined
  #told = new Set<string>()

  constructor(
    private readonly granted: Granted,
    private readonly send: (message: Message) => void,
  ) {
    this.#digests = digestsOf(granted.guard.grant(), granted)
  }

  changed(): void {
    this.#latest = undefined
  }

  /** Whether this response was to one of its requests. */
  takes(response: Message): boolean {
    const waiting = this.#waiting.get(response.id)
    waiting?.(response)
    return waiting !== undefined
  }

  list(params: Fields | undefined): Promise<Listing> {
    const listing = this.#fetch(params).then((listed) => {
      if (this.#latest === listing) this.#latest = listed.response.error ? undefined : listed
      return listed
    })
    this.#latest = listing
    return listing
  }

  /** The listing that a call goes by. Calls that need a new one share it, made with the first one's credentials. */
  listingFor({ name, _meta }: Fields): Listing | Promise<Listing> {
    const { guard, fill } = this.granted
    const observes = guard.mode === "observe"
    if (!this.#digests.has(name) && !fill && !observes) return { response: {}, tools: new Map() }
    const latest = this.#latest
    if (latest && ("then" in latest || typeof latest.tools.get(name) === "object")) return latest
    if (latest && observes && latest.offered?.some((tool) => tool.name === name)) return latest
    return this.list(isRecord(_meta) ? { _meta: { ..._meta, progressToken: undefined } } : undefined)
  }

  /** The definition of a tool that may be called, or else why it is hidden. */
  find({ tools }: Listing, name: unknown): Definition | string {
    if (!this.#digests.has(name)) return this.#notHeld(name)
    return tools.get(name) ?? `Server ${quote(this.granted.server)} does not list tool ${quote(name)}.`
  }

  async #fetch(params: Fields | undefined): Promise<Listing> {
    let refused: Fields | undefined
    try {
      const list = await listTools(async (cursor) => {
        const { result, error } = await this.#request({ ...params, cursor })
        refused = error
        return result
      })
      const { guard, fill } = this.granted
      if (fill) {
        fill(list.tools.map(({ name }) => name))
        this.#digests = digestsOf(guard.grant(), this.granted)
      }
      const tools = this.#compare(list.tools)
      const shown =
        guard.mode === "observe" ? list.tools : [...tools.values()].filter((each) => typeof each !== "string")
      return { response: { result: privately({ ...list, tools: shown }) }, tools, offered: list.tools }
    } catch (error) {
      const message = `Server ${quote(this.granted.server)} ${reasonOf(error)}.`
      return { response: { error: refused ?? { code: INTERNAL_ERROR, message } }, tools: new Map() }
    }
  }

  #compare(definitions: readonly Definition[]): Listing["tools"] {
    const tools = new Map<string, Definition | string>()
    for (const tool of definitions) {
      const { name } = tool
      // Of two tools with one name, nothing says which a call would run.
      if (!this.#digests.has(name) || typeof tools.get(name) === "string") continue
      const digest = this.#digests.get(name)
      const changed = digest === undefined ? "" : changedParts(digest, digestOf(tool)).join(" and ")
      const why = `Tool ${quote(idOf(this.granted.server, name))} is hidden: its ${changed} changed since it was synced. Review it with toolcrib sync.`
      tools.set(name, changed ? why : tool)
    }
    const reasons = [...tools.values()].filter((each) => typeof each === "string")
    for (const reason of reasons)
      if (!this.#told.has(reason) && this.granted.guard.mode === "enforce") this.granted.log(reason)
    this.#told = new Set(reasons)
    return tools
  }

  #request(params: Fields): Promise<Message> {
    const id = `toolcrib-${Math.random().toString(36).slice(2)}`
    return new Promise((resolve) => {
      const timer = setTimeout(() => {
        const why = `Server ${quote(this.granted.server)} did not list its tools in time.`
        this.takes(failure(id, INTERNAL_ERROR, why))
        this.send(notification("cancelled", { requestId: id }))
      }, PAGE_MS).unref()
      this.#waiting.set(id, (response) => {
        clearTimeout(timer)
        this.#waiting.delete(id)
        resolve(response)
      })
      this.send({ jsonrpc: "2.0", id, method: "tools/list", params })
    })
  }

  #notHeld(name: unknown): string {
    const { guard, server } = this.granted
    const held =
      this.#digests.size > NAMES_SHOWN ? "only the tools it was shown" : quoteAll([...this.#digests.keys()])
    return `Agent ${quote(guard.grant().name)} does not hold tool ${quote(name)} of server ${quote(server)}. It may use ${held || "none of its tools"}.`
  }
}
