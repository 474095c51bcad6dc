import { Console } from "node:console"
import * as Effect from "effect/Effect"
import { type ProxyOptions, prepare } from "../mcp/proxy/prepare.js"
import { serve } from "../mcp/proxy/serve.js"
import { writeLog } from "../mcp/proxy/server-log.js"
import { CannotRunError } from "../project/project-error.js"
import { printable } from "../runtime/text.js"
import type { Outcome } from "./run.js"

export const proxyCommand: (options: ProxyOptions) => Outcome = Effect.fnUntraced(function* (
  options: ProxyOptions,
) {
  // stdout carries the protocol, and a config may log.
  globalThis.console = new Console(process.stderr)
  const proxying = yield* prepare(options, (text) => writeLog(`toolcrib: ${printable(text)}\n`))
  const failure = yield* Effect.tryPromise({
    try: () => serve(proxying),
    catch: (error) => new CannotRunError(proxying.secrets.hide((error as Error).message)),
  })
  return failure === undefined ? (0 as const) : yield* Effect.fail(new CannotRunError(failure))
})
