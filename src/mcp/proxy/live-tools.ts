import { isRecord } from "../../runtime/lists.js"
import { quote } from "../../runtime/text.js"
import { type Fields, failure, type Id, INTERNAL_ERROR, type Message } from "../message.js"
import { listTools } from "../tool-list.js"
import { privately } from "./features.js"
import type { Gate, Offer } from "./gate.js"

const PAGE_MS = 60_000

/** The answer to `tools/list` for the client, and what it offers; or a JSON-RPC error. */
export type Listing = { readonly result: Fields; readonly offer: Offer } | { readonly error: Fields }

/** Asks the server for its tools, under ids of its own so that no page can reach the client unfiltered. */
export class LiveTools {
  /** From the latest list, unless the server has announced a change since. */
  offer: Offer | undefined
  readonly #prefix = `toolcrib-${Math.random().toString(36).slice(2)}-`
  readonly #waiting = new Map<Id, (response: Message) => void>()
  #sent = 0
  /** The newest listing that is under way. */
  #latest: Promise<Listing> | undefined
  #told = new Set<string>()

  constructor(
    private readonly gate: Gate,
    private readonly send: (message: Message) => void,
    private readonly log: (text: string) => void,
  ) {}

  changed(): void {
    this.offer = this.#latest = undefined
  }

  /** Whether this response was to one of its requests. */
  takes(response: Message): boolean {
    const waiting = this.#waiting.get(response.id as Id)
    waiting?.(response)
    return waiting !== undefined
  }

  list(params: Fields | undefined): Promise<Listing> {
    const listing = this.#fetch(params).then((listed) => {
      if (this.#latest === listing) {
        this.offer = "offer" in listed ? listed.offer : undefined
        this.#latest = undefined
      }
      return listed
    })
    this.#latest = listing
    return listing
  }

  /** For a call that comes before any list. Calls share one listing, made with the first one's credentials. */
  listFor({ _meta }: Fields): Promise<Listing> {
    return (
      this.#latest ??
      this.list(isRecord(_meta) ? { _meta: { ..._meta, progressToken: undefined } } : undefined)
    )
  }

  async #fetch(params: Fields | undefined): Promise<Listing> {
    let refused: Fields | undefined
    try {
      const list = await listTools(async (cursor) => {
        const { result, error } = await this.#request({ ...params, cursor })
        refused = error
        return result
      })
      const offer = this.gate.offer(list.tools)
      const reasons = [...offer.values()].filter((each) => typeof each === "string")
      for (const reason of reasons) if (!this.#told.has(reason)) this.log(reason)
      this.#told = new Set(reasons)
      const tools = [...offer.values()].filter((each) => typeof each !== "string")
      return { result: privately({ ...list, tools }), offer }
    } catch (error) {
      const message = `Server ${quote(this.gate.server)} ${(error as Error).message}.`
      return { error: refused ?? { code: INTERNAL_ERROR, message } }
    }
  }

  #request(params: Fields): Promise<Message> {
    const id = this.#prefix + this.#sent++
    return new Promise((resolve) => {
      const timer = setTimeout(() => {
        this.takes(
          failure(id, INTERNAL_ERROR, `Server ${quote(this.gate.server)} did not list its tools in time.`),
        )
        this.send({ jsonrpc: "2.0", method: "notifications/cancelled", params: { requestId: id } })
      }, PAGE_MS).unref()
      this.#waiting.set(id, (response) => {
        clearTimeout(timer)
        this.#waiting.delete(id)
        resolve(response)
      })
      this.send({ jsonrpc: "2.0", id, method: "tools/list", params })
    })
  }
}
