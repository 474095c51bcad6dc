import { type JSONRPCMessage, SdkHttpError } from "@modelcontextprotocol/client"
import { isRecord } from "../../runtime/lists.js"
import { quote } from "../../runtime/text.js"
import { Bearer, SignInError } from "../oauth/bearer.js"
import type { Secrets } from "../secrets.js"
import { type Connection, type Ending, mayUseOAuth, type RemoteServer } from "./connection.js"
import { describeFailure, errorResponse, hangUp, httpTransport } from "./http-transport.js"
import { Intake } from "./intake.js"
import { writeJson } from "./json-text.js"
import {
  type Fields,
  failure,
  INTERNAL_ERROR,
  isRequest,
  LARGEST_MESSAGE,
  type Message,
  notification,
  type Request,
  versionOf,
} from "./message.js"

/** fetch keeps a request until it is answered. To pause the client would also hold back its cancellations. */
const MOST_UNANSWERED = 2 * LARGEST_MESSAGE
const MOST_TRIES = 3
const HANDSHAKE: readonly unknown[] = ["initialize", "notifications/initialized"]

/** Why a message was not delivered. */
interface Fault {
  /** Follows the server's name. */
  readonly how: string
  /** The server's own, by whose code a client chooses its protocol generation. */
  readonly error?: Fields | undefined
  /** The server has not acted on the message, and a new session may take it. */
  readonly renewable?: boolean
  /** Were this the answer to `initialize`, no later one would fare better. */
  readonly lasting?: boolean
}

/** One session, or all the traffic of a server that keeps none. */
interface Session {
  readonly transport: ReturnType<typeof httpTransport>
  /** Each message is a request of its own, so nothing else keeps one from overtaking the handshake. */
  ready: Promise<unknown>
  /** Why it did not open. */
  fault?: Fault | undefined
}

/** A request with no answer yet. */
interface Open {
  readonly request: Request
  readonly session: Session
  /** From protocol 2026-07-28 on, a request is cancelled by closing its stream. */
  readonly stream?: AbortController | undefined
  readonly size: number
  readonly answer: (response: Message) => void
}

/**
 * Opens a new session when the server has ended one, as the protocol demands. The new one may have other tools,
 * so a call that is still due goes back to `callAgain`.
 */
export class HttpConnection implements Connection {
  readonly source: Intake = new Intake()
  readonly ended: Promise<Ending>
  readonly #open = new Map<unknown, Open>()
  /** The server's requests with no answer yet. */
  readonly #asked = new Set<unknown>()
  /** The messages that made the session what it is, in their order. */
  readonly #setup = new Map<unknown, Message>()
  readonly #tries = new WeakMap<Message, number>()
  readonly #bearer: Bearer | undefined
  #session: Session
  #version: string | undefined
  #unanswered = 0
  #end!: (how: string) => void

  constructor(
    private readonly server: RemoteServer,
    private readonly deliver: (message: Message) => void,
    private readonly callAgain: (call: Request) => void,
    private readonly proxy: { readonly secrets: Secrets; log(text: string): void },
  ) {
    this.#bearer = mayUseOAuth(server) ? new Bearer(server, proxy.secrets) : undefined
    this.#session = this.#newSession()
    this.ended = new Promise((resolve) => {
      this.#end = (how) => resolve({ clean: false, how })
    })
  }

  send(message: Message, tool?: Fields): void {
    const { method, params } = message
    const session = this.#session
    let open: Open | undefined
    if (isRequest(message)) {
      const size = writeJson(message).length
      const stream = versionOf(message) === undefined ? undefined : new AbortController()
      open = { request: message, session, stream, size, answer: this.deliver }
      this.#open.set(message.id, open)
      this.#unanswered += size
      const how = `has too much left to answer: over ${MOST_UNANSWERED} bytes of requests. Send this one again later`
      if (this.#unanswered > MOST_UNANSWERED) this.#fail(open, { how })
    } else if (method === "notifications/cancelled") {
      const stream = this.#settle(params?.requestId)?.stream
      stream?.abort()
      if (stream) return
    } else if (method === undefined && !this.#asked.delete(message.id)) return

    if (HANDSHAKE.includes(method) || method === "logging/setLevel") this.#setup.set(method, message)
    else if (method === "resources/subscribe") this.#setup.set(JSON.stringify(params?.uri), message)
    else if (method === "resources/unsubscribe") this.#setup.delete(JSON.stringify(params?.uri))

    const posted = session.ready.then(async () => {
      if (open && !this.#isOpen(open)) return
      const fault = session.fault ?? (await this.#post(session, message, open, tool))
      if (fault?.renewable && session === this.#session) this.#renew()
      // Any other message was about the old session, or is in the setup.
      if (fault && open) this.#retry(open, fault)
    })
    if (HANDSHAKE.includes(method)) session.ready = posted
  }

  async close(): Promise<void> {
    await hangUp(this.#session.transport)
    await this.#bearer?.settled()
  }

  #newSession(): Session {
    const transport = httpTransport(this.server, this.#bearer, this.source)
    transport.onmessage = (message) => this.#receive(session, message as Message)
    const session = { transport, ready: transport.start() }
    return session
  }

  #renew(): void {
    const old = this.#session
    const session = this.#newSession()
    const setup = [...this.#setup.values()]
    this.#session = session
    session.ready = session.ready.then(async () => {
      for (const message of setup) session.fault ??= await this.#repeat(session, message)
    })
    this.#closeIfDone(old)
    // The new session will use the same ids for requests of its own.
    for (const requestId of this.#asked) this.deliver(notification("cancelled", { requestId }))
    this.#asked.clear()
    // Once only, or a client that lists again at each notice would never rest while the server is down.
    if (!old.fault) this.deliver(notification("tools/list_changed"))
  }

  /** Sends a message of the setup again, out of the client's sight. Only the handshake has to succeed. */
  async #repeat(session: Session, message: Message): Promise<Fault | undefined> {
    const fault = await (isRequest(message) ? this.#ask(session, message) : this.#post(session, message))
    if (!fault || !HANDSHAKE.includes(message.method)) return undefined
    const how = `ended its session, and opened no new one: it ${fault.how}`
    if (fault.lasting) this.#end(how)
    return { how, renewable: !fault.lasting }
  }

  async #ask(session: Session, original: Request): Promise<Fault | undefined> {
    const id = `toolcrib-${crypto.randomUUID()}`
    const request = { ...original, id }
    const answered = new Promise<Message>((answer) =>
      this.#open.set(id, { request, session, size: 0, answer }),
    )
    const fault = await this.#post(session, request, this.#open.get(id))
    const { result, error } = fault ? {} : await answered
    this.#settle(id)
    if (!result) return fault ?? { how: `failed: ${error?.message}` }
    const how = `now speaks protocol ${quote(result.protocolVersion)}, not ${quote(this.#version)}`
    return result.protocolVersion === this.#version || original.method !== "initialize"
      ? undefined
      : { how, lasting: true }
  }

  #retry(open: Open, fault: Fault): void {
    const { request } = open
    const tries = (this.#tries.get(request) ?? 0) + 1
    this.#tries.set(request, tries)
    if (!fault.renewable || tries === MOST_TRIES) this.#fail(open, fault)
    else if (this.#isOpen(open)) {
      this.#settle(request.id)
      if (request.method === "tools/call") this.callAgain(request)
      else this.send(request)
    }
  }

  async #post(
    { transport }: Session,
    message: Message,
    open?: Open,
    tool?: Fields,
  ): Promise<Fault | undefined> {
    try {
      await transport.send(message as JSONRPCMessage, {
        requestSignal: open?.stream?.signal,
        headers: open?.stream && Object.fromEntries(mirrored(tool?.inputSchema, message.params?.arguments)),
        onRequestStreamEnd: () => open && this.#fail(open, { how: "closed the stream with no answer" }),
      })
      return undefined
    } catch (error) {
      const how = describeFailure(error)
      // A client may show nothing of a handshake that failed. The proxy stays, for the request after the sign-in.
      if (error instanceof SignInError)
        this.proxy.log(this.proxy.secrets.hide(`Server ${quote(this.server.name)} ${how}.`))
      else if (/ECONNREFUSED|ENOTFOUND/.test(how)) this.#end(how)
      if (!(error instanceof SdkHttpError)) return { how }
      // From protocol 2026-07-28 on there is no session, and 404 stands for an unknown method.
      const gone = error.status === 404 && !open?.stream
      const renewable = gone && transport.sessionId !== undefined
      return {
        how,
        renewable,
        lasting: gone && !renewable,
        error: errorResponse(String(error.data.text))?.error,
      }
    }
  }

  #receive(session: Session, message: Message): void {
    if (message.method === undefined) {
      const open = this.#settle(message.id)
      const version = open?.request.method === "initialize" && message.result?.protocolVersion
      if (typeof version === "string") {
        session.transport.setProtocolVersion(version)
        this.#version ??= version
      }
      const answer = open?.answer ?? this.deliver
      answer(message)
    } else if (session === this.#session) {
      if (isRequest(message)) this.#asked.add(message.id)
      if (message.method === "notifications/cancelled") this.#asked.delete(message.params?.requestId)
      this.deliver(message)
    }
  }

  #fail(open: Open, { how, error }: Fault): void {
    const ours = failure(open.request.id, INTERNAL_ERROR, `Server ${quote(this.server.name)} ${how}.`)
    if (this.#isOpen(open)) this.#receive(open.session, error ? { ...ours, error } : ours)
  }

  #isOpen(open: Open): boolean {
    return this.#open.get(open.request.id) === open
  }

  #settle(id: unknown): Open | undefined {
    const open = this.#open.get(id)
    this.#open.delete(id)
    this.#unanswered -= open?.size ?? 0
    if (open) this.#closeIfDone(open.session)
    return open
  }

  /** Not as soon as it is replaced: a call that the server took before may still be answered. */
  #closeIfDone(session: Session): void {
    if (session !== this.#session && ![...this.#open.values()].some((open) => open.session === session))
      void session.transport.close()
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
