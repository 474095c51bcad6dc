import type { Decision } from "../../runtime/grant.js"
import type { HostCall } from "../../runtime/guard.js"
import { isRecord } from "../../runtime/lists.js"
import { idOf, lookalike } from "../../runtime/names.js"
import { recordsSuccess } from "../../runtime/needs.js"
import { quote } from "../../runtime/text.js"
import { LEDGERS_FOLDER } from "../../sinks/project-log.js"
import type { Connection } from "../transport/connection.js"
import {
  type Fields,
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
} from "../transport/message.js"
import type { Receiver } from "../transport/message-stream.js"
import {
  allowedTopics,
  type Features,
  passedCapabilities,
  passesNotification,
  refuseRequest,
} from "./features.js"
import { type Granted, GrantedTools, type Listing } from "./granted-tools.js"

const MOST_OPEN = 10_000
const LEDGER_HINT = `Start toolcrib proxy with --ledger ${LEDGERS_FOLDER}/NAME.json, one file for each session.`

export interface RelayOptions extends Granted {
  readonly features: Features
  /** The server runs in its agent's sandbox, and so do its commands. */
  readonly isConfined?: boolean
  toClient(message: Message): void
  readonly toServer: Connection["send"]
}

/** A client's request that has no answer yet. */
interface Open {
  readonly request: Request
  /** Only then may the server answer it. */
  forwarded?: boolean
  /** Once the guard has admitted it. */
  call?: HostCall
}

/** Passes messages between a client and a server, as far as the guard and the features let them. */
export class Relay {
  readonly #open = new Map<unknown, Open>()
  readonly #tools: GrantedTools
  /** How many answers wait for the ledger. */
  #settling = 0

  constructor(private readonly options: RelayOptions) {
    this.#tools = new GrantedTools(options, options.toServer)
  }

  readonly fromClient: Receiver = {
    message: (message) => {
      const { features, toServer, log } = this.options
      if (isRequest(message)) this.#request(message)
      else if (message.method === undefined || passesNotification(features, message.method)) {
        if (message.method === "notifications/cancelled") this.#close(message.params?.requestId)
        toServer(message)
      } else log(`Dropped ${quote(message.method)}, which the client sent with no id.`)
    },
    junk: ({ code, why, id, isResponse }) => {
      const reason = `Refused a message from the client: ${why}.`
      this.options.log(reason)
      if (!isResponse) this.options.toClient(failure(id ?? null, code, reason))
      else if (id !== undefined) this.options.toServer(failure(id, INTERNAL_ERROR, reason))
    },
  }

  readonly fromServer: Receiver = {
    message: (message) => {
      if (message.method === "notifications/tools/list_changed") this.#tools.changed()
      if (message.method === undefined) this.#response(message)
      else if (isRequest(message) || passesNotification(this.options.features, message.method))
        this.options.toClient(message)
    },
    junk: ({ code, why, id, isResponse }) => {
      const reason = `Refused a message from server ${quote(this.options.server)}: ${why}.`
      this.options.log(reason)
      if (id === undefined) return
      if (isResponse) this.#response(failure(id, INTERNAL_ERROR, reason))
      else this.options.toServer(failure(id, code, reason))
    },
  }

  /** Whether the client is owed an answer. A subscription has none until it ends. */
  get busy(): boolean {
    return (
      this.#settling > 0 ||
      [...this.#open.values()].some(({ request }) => request.method !== "subscriptions/listen")
    )
  }

  failAll(reason: string): void {
    for (const { request } of this.#open.values()) this.#answer(failure(request.id, INTERNAL_ERROR, reason))
  }

  /** For a call that was admitted, but that the server did not take. Its tool may have changed since. */
  callAgain(request: Request): void {
    const open = this.#open.get(request.id)
    if (!open) return
    this.#withTool(open, (tool, listing) => {
      if (typeof tool === "string" && this.options.guard.mode === "enforce")
        this.#refuse(request.id, tool, listing.response.error)
      else this.#forward(open, request, definitionOf(request, tool, listing))
    })
  }

  #request(request: Request): void {
    const { id, method, params } = request
    const { features, toClient } = this.options
    const refuse = (code: number, why: string): void =>
      toClient(failure(id, code, `Refused ${quote(method)}: ${why}.`))
    const barred = refuseRequest(features, request)
    if (barred) refuse(METHOD_NOT_FOUND, barred)
    else if (this.#open.has(id)) refuse(INVALID_REQUEST, "a request with this id is still open")
    else if (this.#open.size >= MOST_OPEN) refuse(INTERNAL_ERROR, `${MOST_OPEN} requests are still open`)
    else if (method === "tools/list" && params?.cursor) refuse(INVALID_PARAMS, "the list has only one page")
    else {
      const open = { request }
      this.#open.set(id, open)
      if (method === "tools/call") this.#withTool(open, (tool, listing) => this.#admit(open, tool, listing))
      else if (method === "tools/list")
        this.#after(this.#tools.list(params), open, ({ response }) =>
          this.#answer({ jsonrpc: "2.0", id, ...response }),
        )
      else if (method !== "subscriptions/listen") this.#forward(open, request)
      else this.#forward(open, { ...request, params: allowedTopics(features, params) })
    }
  }

  /** Goes on with the definition of the called tool, or else with why it is hidden. */
  #withTool(open: Open, next: (tool: Fields | string, listing: Listing) => void): void {
    const params = open.request.params ?? {}
    this.#after<Listing>(this.#tools.listingFor(params), open, (listing) =>
      next(this.#tools.find(listing, params.name), listing),
    )
  }

  /** The guard sees every call, also one that is refused here. */
  #admit(open: Open, tool: Fields | string, listing: Listing): void {
    const { guard, server } = this.options
    const { request } = open
    const params = request.params ?? {}
    const input = params.arguments ?? {}
    const id = idOf(server, typeof params.name === "string" ? params.name : quote(params.name))
    const invalid =
      typeof tool === "string"
        ? tool
        : isRecord(input)
          ? undefined
          : "The arguments of a call must be an object."
    const call = {
      tool: id,
      input,
      confinesLater: this.options.isConfined,
      cannotAsk: true,
      ledgerHint: LEDGER_HINT,
      objection: () => invalid ?? this.#ambiguity(id, params, input as Fields),
    }
    const admission = guard.admit(call)
    // At once if it can be, so that no later message overtakes the call.
    this.#after<Decision>(admission.now ?? admission, open, ({ verdict, reason, input: judged }) => {
      if (verdict === "allow") {
        open.call = call
        // The server must open the very paths that were judged.
        this.#forward(
          open,
          judged ? { ...request, params: { ...params, arguments: judged } } : request,
          definitionOf(request, tool, listing),
        )
      } else if (invalid !== undefined) this.#refuse(request.id, invalid, listing.response.error)
      else this.#failCall(request, reason)
    })
  }

  #ambiguity(tool: string, params: Fields, input: Fields): string | undefined {
    const restrictions = this.options.guard.grant().restrictionsOn(tool)
    const judged = restrictions.flatMap(({ argument }) => argument ?? [])
    const twin = lookalike(params, ["name", "arguments"]) ?? lookalike(input, judged)
    return twin === undefined
      ? undefined
      : `The server could take ${quote(twin)} for another field. Leave it out.`
  }

  /** The agent was shown the tool, so this is a failed call rather than a fault of the protocol. */
  #failCall(request: Request, reason: string): void {
    const result = {
      content: [{ type: "text", text: reason }],
      isError: true,
      ...(versionOf(request) !== undefined && { resultType: "complete" }),
    }
    this.options.log(reason)
    // A client that asked for a task takes no other result.
    const asResult = request.params?.task === undefined
    this.#answer(
      asResult ? { jsonrpc: "2.0", id: request.id, result } : failure(request.id, INVALID_PARAMS, reason),
    )
  }

  #refuse(id: Id, reason: string, error: Fields | undefined): void {
    if (!error) this.options.log(reason)
    this.#answer(error ? { jsonrpc: "2.0", id, error } : failure(id, INVALID_PARAMS, reason))
  }

  /** Goes on with a request once the value is there, unless it was cancelled meanwhile. */
  #after<Value>(value: Value | Promise<Value>, open: Open, next: (value: Value) => void): void {
    if (value instanceof Promise) void value.then((awaited) => this.#after(awaited, open, next))
    else if (this.#open.get(open.request.id) === open) next(value)
  }

  #forward(open: Open, request: Request, tool?: Fields): void {
    open.forwarded = true
    this.options.toServer(request, tool)
  }

  #response(response: Message): void {
    if (this.#tools.takes(response)) return
    const open = this.#open.get(response.id)
    if (!open?.forwarded) {
      if (response.id == null) this.options.log(`The server reported: ${quote(response.error?.message)}`)
      return
    }
    const { result } = response
    const greeting = result && ["initialize", "server/discover"].includes(open.request.method)
    this.#answer(
      greeting ? { ...response, result: passedCapabilities(this.options.features, result) } : response,
    )
  }

  #answer(response: Message): void {
    const settled = this.#close(response.id, response.result)
    if (settled) {
      this.#settling++
      void settled.finally(() => {
        this.#settling--
        this.options.toClient(response)
      })
    } else this.options.toClient(response)
  }

  /** Gives a promise if a rule waits for this success, which must be in the ledger before the client's next call. */
  #close(id: unknown, result?: Fields): Promise<void> | undefined {
    const { guard } = this.options
    const call = this.#open.get(id)?.call
    this.#open.delete(id)
    if (!call) return undefined
    // A result that starts a task or asks for input has no content: the tool has not succeeded yet.
    const ok = Array.isArray(result?.content) && !result.isError
    const settled = guard.settle(call, { ok })
    return ok && recordsSuccess(guard.grant(), call.tool) ? settled : undefined
  }
}

/** An observing guard lets a hidden tool run, and a call over HTTP needs its definition too. */
function definitionOf({ params }: Request, tool: Fields | string, { offered }: Listing): Fields | undefined {
  return typeof tool === "string" ? offered?.find(({ name }) => name === params?.name) : tool
}
