import { setTimeout } from "node:timers/promises"
import { quote } from "../../runtime/text.js"
import type { Message } from "../message.js"
import { type Receiver, readMessages } from "../message-stream.js"
import type { Secrets } from "../secrets.js"
import type { Upstream } from "../upstream.js"
import type { Features } from "./features.js"
import type { Gate } from "./gate.js"
import { type Link, stdioLink, writerTo } from "./link.js"
import { Relay } from "./relay.js"

/** How long answers are still awaited once the client has closed its end. */
const DRAIN_MS = 3000
/** How long the last output may wait for a reader. */
const FLUSH_MS = 500

export interface Proxying {
  readonly gate: Gate
  readonly features: Features
  readonly upstream: Upstream
  readonly secrets: Secrets
  log(text: string): void
}

/** Serves stdio until the client or the server ends. Gives the reason if the server failed. */
export async function serve({
  gate,
  features,
  upstream,
  secrets,
  log,
}: Proxying): Promise<string | undefined> {
  const { stdin, stdout } = process
  const stopped = new Promise<undefined>((resolve) => {
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"])
      process.on(signal, () => resolve(undefined))
    stdout.on("error", () => resolve(undefined))
  })
  const relay: Relay = new Relay(gate, features, {
    client: writerTo(stdout, () => [stdin, link.source]),
    server: (message, tool) => link.send(message, tool),
    log: (text) => log(secrets.hide(text)),
  })
  const fromServer: Receiver = {
    ...relay.fromServer,
    message: (message) => relay.fromServer.message(withoutSecrets(message, secrets)),
  }
  const link: Link =
    "url" in upstream
      ? (await import("./http-link.js")).httpLink(upstream, fromServer, (call) => relay.callAgain(call))
      : stdioLink(upstream, secrets, stdin, fromServer)
  readMessages(stdin, relay.fromClient)

  const drained = new Promise((resolve) => stdin.on("end", resolve).on("error", resolve)).then(async () => {
    for (const start = Date.now(); relay.busy && Date.now() - start < DRAIN_MS; ) await setTimeout(10)
    return undefined
  })
  const ending = await Promise.race([link.ended, drained, stopped])
  const reason = ending && secrets.hide(`server ${quote(gate.server)} ${ending.how}`)
  stdin.destroy()
  await link.close()
  relay.failAll(`The proxy has ended${reason ? `: ${reason}` : ""}.`)
  // Output that nobody reads would keep the process alive. Only answers are worth that, and only until a signal.
  const answered = new Promise((resolve) => stdout.write("", resolve))
  void Promise.race([answered, stopped])
    .then(() => setTimeout(FLUSH_MS, undefined, { ref: false }))
    .then(() => process.exit())
  return ending?.clean ? undefined : reason
}

/** Errors and log entries only. A result is what the client asked for, and passes as it is. */
function withoutSecrets(message: Message, secrets: Secrets): Message {
  const { error, method, params } = message
  if (error) return { ...message, error: secrets.hideWithin(error) }
  if (method !== "notifications/message" || !params) return message
  const [logger, data] = [params.logger, params.data].map((part) => secrets.hideWithin(part))
  return { ...message, params: { ...params, logger, data } }
}
