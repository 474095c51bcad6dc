// npm run example:platform: a multi-tenant service on embedded Postgres. docs/levels.md lists its routes.

import { createServer, type IncomingMessage } from "node:http"
import type { AddressInfo } from "node:net"
import { text } from "node:stream/consumers"
import { Effect } from "effect"
import { close, Database } from "./database.js"
import { Refused, route } from "./routes.js"

const LARGEST_BODY = 1_000_000
const STATUS: Record<string, number> = {
  SchemaError: 400,
  InvalidToolConfigError: 400,
  UnknownToolError: 400,
  MissingAppsError: 409,
}

const handle = Effect.fn("handle")(function* (request: IncomingMessage) {
  if (request.headers["transfer-encoding"] || Number(request.headers["content-length"]) > LARGEST_BODY) {
    return yield* new Refused({ status: 413, message: `send a Content-Length of at most ${LARGEST_BODY}` })
  }
  const key = request.headers.authorization?.replace("Bearer ", "") ?? ""
  const { pathname } = new URL(request.url ?? "", "http://127.0.0.1")
  return yield* route(key, request.method ?? "", pathname, yield* Effect.promise(() => text(request)))
})

const server = createServer((request, response) => {
  const send = (status: number, body: object): void =>
    void response.writeHead(status, { "content-type": "application/json" }).end(`${JSON.stringify(body)}\n`)
  Effect.runPromise(Effect.provide(handle(request), Database)).then(
    (body) => send(200, body),
    (error: Refused) =>
      send(error.status ?? STATUS[error._tag] ?? 500, { error: error._tag, message: error.message }),
  )
})

server.listen(Number(process.env.PORT ?? 3000), "127.0.0.1", () => {
  console.log(`Listening on http://127.0.0.1:${(server.address() as AddressInfo).port}`)
})
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => server.close(close))
