import { setTimeout } from "node:timers/promises"
import { quote } from "../../runtime/text.js"
import { readMessages } from "../message-stream.js"
import type { Secrets } from "../secrets.js"
import type { Upstream } from "../upstream.js"
import type { Features } from "./features.js"
import type { Gate } from "./gate.js"
import { type Link, stdioLink, writerTo } from "./link.js"
import { Relay } from "./relay.js"

/** How long answers are still awaited once the client has closed its end. */
const DRAIN_MS = 3000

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
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => resolve(undefined))
  })
  const relay: Relay = new Relay(gate, features, {
    client: writerTo(stdout, () => [stdin, link.source]),
    server: (message, tool) => link.send(message, tool),
    log,
  })
  const link: Link =
    "url" in upstream
      ? await (await import("./http-link.js")).httpLink(upstream, secrets, relay.fromServer)
      : stdioLink(upstream, stdin, relay.fromServer)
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
  return ending?.clean ? undefined : reason
}
