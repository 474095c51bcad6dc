import { Console } from "node:console"
import { setTimeout } from "node:timers/promises"
import * as Effect from "effect/Effect"
import { type ProxyOptions, prepare } from "../mcp/proxy/prepare.js"
import { serve } from "../mcp/proxy/serve.js"
import { Io } from "../project/io.js"
import type { Outcome } from "./run.js"

/** How long the last output may wait for a reader. */
const FLUSH_MS = 500

export const proxyCommand = Effect.fnUntraced(function* (options: ProxyOptions) {
  const { stdout, stderr } = yield* Io
  const ownsProcess = stdout === process.stdout
  // stdout carries the protocol, and a config may log.
  if (ownsProcess) globalThis.console = new Console(stderr)
  const proxying = yield* prepare(options)
  const stopped = new Promise<undefined>((resolve) => {
    for (const signal of ownsProcess ? ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"] : [])
      process.on(signal, () => resolve(undefined))
    stdout.on("error", () => resolve(undefined))
  })
  // Output that nobody reads would keep the process alive. Only answers are worth that, and only until a signal.
  const exitSoon = async (): Promise<void> => {
    await Promise.race([new Promise((resolve) => stdout.write("", resolve)), stopped])
    await setTimeout(FLUSH_MS, undefined, { ref: false })
    process.exit()
  }
  yield* Effect.ensuring(
    serve(proxying, stopped),
    Effect.sync(() => ownsProcess && void exitSoon()),
  )
  return 0 as const
}) satisfies (options: ProxyOptions) => Outcome
