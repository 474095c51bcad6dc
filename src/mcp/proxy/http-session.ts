import { type JSONRPCMessage, SdkHttpError } from "@modelcontextprotocol/client"
import { isRecord } from "../../runtime/lists.js"
import { quote } from "../../runtime/text.js"
import { errorResponse } from "../http-errors.js"
import { describeFailure, hangUp, httpTransport } from "../http-transport.js"
import type { Intake } from "../intake.js"
import { writeJson } from "../json-text.js"
import {
  failure,
  type Id,
  INTERNAL_ERROR,
  isRequest,
  LARGEST_MESSAGE,
  type Message,
  versionOf,
} from "../message.js"
import type { Definition } from "../tool-list.js"
import type { RemoteServer } from "../upstream.js"

/** fetch keeps a request until it is answered. To pause the client would also hold back its cancellations. */
const MOST_UNANSWERED = 2 * LARGEST_MESSAGE

export interface SessionEvents {
  message(message: Message): void
  /** The server no longer knows the session, so it has not acted on `message`. Gives whether it will be sent again. */
  expired(message: Message): boolean
  unreachable(how: string): void
}

interface Open {
  readonly method: string
  /** From protocol 2026-07-28 on, a request is cancelled by closing its stream. */
  readonly stream: AbortController | undefined
  readonly size: number
  readonly answer: (response: Message) => void
}

/** One session with a server over Streamable HTTP, or all the traffic of a server that keeps none. */
export class HttpSession {
  readonly #transport: ReturnType<typeof httpTransport>
  /** Requests with no answer yet. */
  readonly #open = new Map<Id, Open>()
  /** The server's requests with no answer yet. */
  readonly #asked = new Set<Id>()
  /** Each message is a request of its own, so nothing else keeps one from overtaking the handshake. */
  #handshake: Promise<unknown>
  #unanswered = 0
  #retired = false

  constructor(
    private readonly server: RemoteServer,
    intake: Intake,
    private readonly events: SessionEvents,
  ) {
    this.#transport = httpTransport(server, intake)
    this.#transport.onmessage = (message) => this.#receive(message as Message)
    this.#handshake = this.#transport.start()
  }

  send(message: Message, tool?: Definition): void {
    if (isRequest(message)) {
      const size = writeJson(message).length
      if (this.#unanswered + size > MOST_UNANSWERED) {
        const why = `Server ${quote(this.server.name)} has too much left to answer: over ${MOST_UNANSWERED} bytes of requests. Send this one again later.`
        this.events.message(failure(message.id, INTERNAL_ERROR, why))
        return
      }
      this.#unanswered += size
      const stream = versionOf(message) === undefined ? undefined : new AbortController()
      this.#open.set(message.id, { method: message.method, stream, size, answer: this.events.message })
    } else if (message.method === "notifications/cancelled") {
      const stream = this.#settle(message.params?.requestId as Id)?.stream
      if (stream) {
        stream.abort()
        return
      }
    } else if (message.method === undefined && !this.#asked.delete(message.id as Id)) return
    const cancelled = (): boolean => isRequest(message) && !this.#open.has(message.id)
    const posted = this.#handshake.then(() => (cancelled() ? undefined : this.#post(message, tool)))
    if (message.method === "initialize" || message.method === "notifications/initialized")
      this.#handshake = posted
  }

  /** Takes the place of `old` by repeating `setup` out of the client's sight. Other messages wait for that. */
  replace(old: HttpSession, setup: readonly Message[]): void {
    // The new session will use the same ids for requests of its own.
    for (const requestId of old.#asked)
      this.events.message({ jsonrpc: "2.0", method: "notifications/cancelled", params: { requestId } })
    old.#retired = true
    const version = old.#transport.protocolVersion
    this.#handshake = this.#handshake.then(async () => {
      for (const message of setup) {
        const response = await this.#repeat(message)
        if (message.method !== "initialize" || response?.result?.protocolVersion === version) continue
        this.events.unreachable(`ended its session, and opened no new one of protocol ${version}`)
        // Nothing may be sent, and the proxy fails what is open as it ends.
        await new Promise(() => {})
      }
    })
  }

  close(): Promise<void> {
    return hangUp(this.#transport)
  }

  async #repeat(message: Message): Promise<Message | undefined> {
    if (!isRequest(message)) return void (await this.#post(message, undefined, false))
    const id = `toolcrib-${crypto.randomUUID()}`
    return new Promise((answer) => {
      this.#open.set(id, { method: message.method, stream: undefined, size: 0, answer })
      void this.#post({ ...message, id }, undefined, false)
    })
  }

  #receive(message: Message): void {
    if (message.method === undefined) {
      const open = this.#settle(message.id as Id)
      const version = open?.method === "initialize" && message.result?.protocolVersion
      if (typeof version === "string") this.#transport.setProtocolVersion(version)
      const deliver = open?.answer ?? this.events.message
      deliver(message)
    } else if (!this.#retired) {
      if (isRequest(message)) this.#asked.add(message.id)
      if (message.method === "notifications/cancelled") this.#asked.delete(message.params?.requestId as Id)
      this.events.message(message)
    }
  }

  #settle(id: Id | undefined): Open | undefined {
    const open = this.#open.get(id as Id)
    this.#open.delete(id as Id)
    this.#unanswered -= open?.size ?? 0
    // Not sooner: a call that the server took before may still be answered.
    if (this.#retired && this.#open.size === 0) void this.#transport.close()
    return open
  }

  async #post(message: Message, tool: Definition | undefined, renewable = true): Promise<void> {
    const id = isRequest(message) ? message.id : undefined
    const fail = (how: string, error?: Message["error"]): void => {
      if (id === undefined || !this.#open.has(id)) return
      const ours = failure(id, INTERNAL_ERROR, `Server ${quote(this.server.name)} ${how}.`)
      this.#receive(error ? { ...ours, error } : ours)
    }
    const stream = id === undefined ? undefined : this.#open.get(id)?.stream
    try {
      await this.#transport.send(message as JSONRPCMessage, {
        requestSignal: stream?.signal,
        headers: stream && Object.fromEntries(mirrored(tool?.inputSchema, message.params?.arguments)),
        onRequestStreamEnd: () => fail("closed the stream with no answer"),
      })
    } catch (error) {
      const how = describeFailure(error)
      const http = error instanceof SdkHttpError ? error : undefined
      // From protocol 2026-07-28 on there is no session, and 404 stands for an unknown method.
      const expired = http?.status === 404 && this.#transport.sessionId !== undefined && !stream
      if (expired && renewable && this.events.expired(message)) this.#settle(id)
      // A client chooses its protocol generation by the code of the error in the body.
      else fail(how, errorResponse(String(http?.data.text))?.error)
      if (/ECONNREFUSED|ENOTFOUND/.test(how)) this.events.unreachable(how)
    }
  }
}

/** The arguments that a schema marks with `x-mcp-header`. A client on stdio sends no headers for them. */
function mirrored(schema: unknown, value: unknown): [string, string][] {
  if (!isRecord(schema) || value === undefined || value === null) return []
  if (isRecord(value)) {
    const properties = isRecord(schema.properties) ? Object.entries(schema.properties) : []
    return properties.flatMap(([name, inner]) =>
      Object.hasOwn(value, name) ? mirrored(inner, value[name]) : [],
    )
  }
  const header = schema["x-mcp-header"]
  if (typeof header !== "string" || Array.isArray(value)) return []
  const text = String(value)
  const plain = /^[\t -~]+$/.test(text) && text === text.trim() && !/^=\?base64\?.*\?=$/.test(text)
  return [[`Mcp-Param-${header}`, plain ? text : `=?base64?${Buffer.from(text).toString("base64")}?=`]]
}
