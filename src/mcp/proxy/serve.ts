import { setTimeout } from "node:timers/promises"
import * as Effect from "effect/Effect"
import { Io } from "../../project/io.js"
import { CannotRunError } from "../../project/project-error.js"
import { quote } from "../../runtime/text.js"
import type { Secrets } from "../secrets.js"
import type { Connection, Pausable, RemoteServer, Upstream } from "../transport/connection.js"
import type { Message } from "../transport/message.js"
import { type Receiver, readMessages, writerTo } from "../transport/message-stream.js"
import { startServer } from "../transport/server-process.js"
import { Relay, type RelayOptions } from "./relay.js"

/** How long answers are still awaited once the client has closed its end. */
const DRAIN_MS = 3000
const GRACE_MS = 500

export interface Proxying extends Omit<RelayOptions, "toClient" | "toServer"> {
  readonly upstream: Upstream
  readonly secrets: Secrets
  /** Takes lines of the server's stderr. */
  serverLog(lines: string): void
}

/** Serves stdio until the client or the server ends, or until it is `stopped`. It fails if the server did. */
export const serve = Effect.fnUntraced(function* (
  proxying: Proxying,
  stopped: Promise<undefined>,
): Effect.fn.Return<void, CannotRunError> {
  const { upstream, secrets } = proxying
  const { stdin, stdout } = yield* Io
  const sources: Pausable[] = [stdin]
  let connection: Connection
  const relay = new Relay({
    ...proxying,
    toClient: writerTo(stdout, sources),
    toServer: (message, tool) => connection.send(message, tool),
    log: (text) => proxying.log(secrets.hide(text)),
  })
  const receiver: Receiver = {
    ...relay.fromServer,
    message: (message) => relay.fromServer.message(withoutSecrets(message, secrets)),
  }
  const log = (lines: string): void => proxying.serverLog(secrets.hide(lines))

  const ending = yield* Effect.gen(function* () {
    connection = yield* "url" in upstream
      ? connectOverHttp(upstream, receiver, relay, proxying)
      : startServer(upstream, { receiver, log, graceMs: GRACE_MS, senders: [stdin] })
    sources.push(connection.source)
    readMessages(stdin, relay.fromClient)
    yield* Effect.addFinalizer(() => Effect.sync(() => stdin.destroy()))
    const drained = new Promise((resolve) => stdin.on("end", resolve).on("error", resolve)).then(async () => {
      for (const start = Date.now(); relay.busy && Date.now() - start < DRAIN_MS; ) await setTimeout(10)
      return undefined
    })
    return yield* Effect.promise(() => Promise.race([connection.ended, drained, stopped]))
  }).pipe(
    Effect.scoped,
    Effect.mapError((error) => new CannotRunError(secrets.hide(error.message))),
  )

  const reason = ending && secrets.hide(`server ${quote(upstream.name)} ${ending.how}`)
  relay.failAll(`The proxy has ended${reason ? `: ${reason}` : ""}.`)
  if (reason && !ending.clean) yield* Effect.fail(new CannotRunError(reason))
})

const connectOverHttp = Effect.fnUntraced(function* (
  server: RemoteServer,
  { message }: Receiver,
  relay: Relay,
  proxying: Proxying,
) {
  const { HttpConnection } = yield* Effect.promise(() => import("../transport/http-connection.js"))
  return yield* Effect.acquireRelease(
    Effect.sync(() => new HttpConnection(server, message, (call) => relay.callAgain(call), proxying)),
    (connection) => Effect.promise(() => connection.close()),
  )
})

/** Errors and log entries only. A result is what the client asked for, and passes as it is. */
function withoutSecrets(message: Message, secrets: Secrets): Message {
  const { error, method, params } = message
  if (error) return { ...message, error: secrets.hideWithin(error) }
  if (method !== "notifications/message" || !params) return message
  const [logger, data] = [params.logger, params.data].map((part) => secrets.hideWithin(part))
  return { ...message, params: { ...params, logger, data } }
}
