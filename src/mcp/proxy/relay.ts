import { quote } from "../../runtime/text.js"
import {
  failure,
  type Id,
  INTERNAL_ERROR,
  INVALID_PARAMS,
  INVALID_REQUEST,
  isRequest,
  METHOD_NOT_FOUND,
  type Message,
  type Request,
  versionOf,
} from "../message.js"
import type { Receiver } from "../message-stream.js"
import {
  allowedTopics,
  type Features,
  offeredCapabilities,
  passesNotification,
  refuseRequest,
} from "./features.js"
import type { Gate, Offer, Refusal } from "./gate.js"
import type { Link } from "./link.js"
import { type Listing, LiveTools } from "./live-tools.js"

const MOST_OPEN = 10_000

export interface Outlets {
  client(message: Message): void
  readonly server: Link["send"]
  log(text: string): void
}

/** A client's request that has no answer yet. */
interface Open {
  readonly method: string
  /** Only then may the server answer it. */
  forwarded: boolean
}

/** Passes messages between a client and a server, as far as the gate and the features let them. */
export class Relay {
  readonly #open = new Map<Id, Open>()
  readonly #tools: LiveTools

  constructor(
    private readonly gate: Gate,
    private readonly features: Features,
    private readonly to: Outlets,
  ) {
    this.#tools = new LiveTools(gate, to.server, to.log)
  }

  readonly fromClient: Receiver = {
    message: (message) => {
      if (isRequest(message)) this.#request(message)
      else if (message.method === undefined) this.to.server(message)
      else if (passesNotification(this.features, message.method)) {
        if (message.method === "notifications/cancelled") this.#open.delete(message.params?.requestId as Id)
        this.to.server(message)
      } else this.to.log(`Dropped ${quote(message.method)}, which the client sent with no id.`)
    },
    junk: ({ code, why, id, isResponse }) => {
      const reason = `Refused a message from the client: ${why}.`
      this.to.log(reason)
      if (!isResponse) this.to.client(failure(id ?? null, code, reason))
      else if (id !== undefined) this.to.server(failure(id, INTERNAL_ERROR, reason))
    },
  }

  readonly fromServer: Receiver = {
    message: (message) => {
      if (message.method === "notifications/tools/list_changed") this.#tools.changed()
      if (message.method === undefined) this.#response(message)
      else if (isRequest(message) || passesNotification(this.features, message.method))
        this.to.client(message)
    },
    junk: ({ code, why, id, isResponse }) => {
      const reason = `Refused a message from server ${quote(this.gate.server)}: ${why}.`
      this.to.log(reason)
      if (id === undefined) return
      if (isResponse) this.#response(failure(id, INTERNAL_ERROR, reason))
      else this.to.server(failure(id, code, reason))
    },
  }

  /** Whether the client is owed an answer. A subscription has none until it ends. */
  get busy(): boolean {
    return [...this.#open.values()].some(({ method }) => method !== "subscriptions/listen")
  }

  failAll(reason: string): void {
    for (const id of this.#open.keys()) this.#answer(failure(id, INTERNAL_ERROR, reason))
  }

  /** For a call that was let through, but that the server did not take. */
  callAgain(request: Request): void {
    const open = this.#open.get(request.id)
    if (open) this.#forward(request, open)
  }

  #request(request: Request): void {
    const { id, method, params } = request
    const refuse = (code: number, why: string): void =>
      this.to.client(failure(id, code, `Refused ${quote(method)}: ${why}.`))
    const barred = refuseRequest(this.features, request)
    if (barred) refuse(METHOD_NOT_FOUND, barred)
    else if (this.#open.has(id)) refuse(INVALID_REQUEST, "a request with this id is still open")
    else if (this.#open.size >= MOST_OPEN) refuse(INTERNAL_ERROR, `${MOST_OPEN} requests are still open`)
    else if (method === "tools/list" && params?.cursor) refuse(INVALID_PARAMS, "the list has only one page")
    else {
      const open = { method, forwarded: method !== "tools/call" && method !== "tools/list" }
      this.#open.set(id, open)
      if (method === "tools/call") this.#call(request, open)
      else if (method === "tools/list") {
        this.#after(this.#tools.list(params), id, open, ({ result }) =>
          this.#answer({ jsonrpc: "2.0", id, result }),
        )
      } else if (method !== "subscriptions/listen") this.to.server(request)
      else this.to.server({ ...request, params: allowedTopics(this.features, params) })
    }
  }

  #call(request: Request, open: Open): void {
    const judged = this.gate.judge(request.params ?? {})
    if ("params" in judged) this.#forward({ ...request, params: judged.params }, open)
    else this.#refuseCall(request, judged)
  }

  /** `fresh` is the offer of a list that was fetched for this call. */
  #forward(request: Request, open: Open, fresh?: Offer): void {
    const params = request.params ?? {}
    const tool = (fresh ?? this.#tools.offer)?.get(params.name as string)
    if (typeof tool === "object") {
      open.forwarded = true
      this.to.server(request, tool)
    } else if (!fresh) {
      this.#after(this.#tools.listFor(params), request.id, open, ({ offer }) =>
        this.#forward(request, open, offer),
      )
    } else {
      const reason = tool ?? `Server ${quote(this.gate.server)} does not list tool ${quote(params.name)}.`
      this.#refuseCall(request, { shown: false, reason })
    }
  }

  #refuseCall(request: Request, { reason, shown }: Refusal): void {
    this.to.log(reason)
    const { id } = request
    const result = {
      content: [{ type: "text", text: reason }],
      isError: true,
      ...(versionOf(request) !== undefined && { resultType: "complete" }),
    }
    // A client that asked for a task takes no other result.
    const asResult = shown && request.params?.task === undefined
    this.#answer(asResult ? { jsonrpc: "2.0", id, result } : failure(id, INVALID_PARAMS, reason))
  }

  /** Goes on with a request once the tools are listed, unless it was cancelled meanwhile. */
  #after(
    listing: Promise<Listing>,
    id: Id,
    open: Open,
    next: (listed: Exclude<Listing, { error: unknown }>) => void,
  ): void {
    void listing.then((listed) => {
      if (this.#open.get(id) !== open) return
      if ("error" in listed) this.#answer({ jsonrpc: "2.0", id, error: listed.error })
      else next(listed)
    })
  }

  #response(response: Message): void {
    if (this.#tools.takes(response)) return
    const open = this.#open.get(response.id as Id)
    if (!open?.forwarded) {
      if (response.id == null) this.to.log(`The server reported: ${quote(response.error?.message)}`)
      return
    }
    const { result } = response
    const greeting = result && (open.method === "initialize" || open.method === "server/discover")
    this.#answer(greeting ? { ...response, result: offeredCapabilities(this.features, result) } : response)
  }

  #answer(response: Message): void {
    this.#open.delete(response.id as Id)
    this.to.client(response)
  }
}
