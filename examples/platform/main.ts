// npm run example:platform: a multi-tenant support agent on embedded Postgres. docs/levels.md lists its routes.

import { createServer, type IncomingMessage } from "node:http"
import type { AddressInfo } from "node:net"
import { json } from "node:stream/consumers"
import { InvalidToolConfigError, UnknownToolError } from "toolcrib/runtime"
import { ZodError } from "zod"
import { postgres } from "./database.js"
import { Refused, route } from "./routes.js"

const LARGEST_BODY = 1_000_000
const BAD_INPUT = [SyntaxError, ZodError, InvalidToolConfigError, UnknownToolError]

async function handle(request: IncomingMessage): Promise<object> {
  const { headers, method = "", url = "" } = request
  if (headers["transfer-encoding"] || Number(headers["content-length"]) > LARGEST_BODY)
    throw new Refused(413, `send a Content-Length of at most ${LARGEST_BODY}`)
  const key = headers.authorization?.replace("Bearer ", "") ?? ""
  return route(key, method, url, method === "GET" ? undefined : await json(request))
}

function statusOf(error: Error): number {
  if (error instanceof Refused) return error.status
  return BAD_INPUT.some((kind) => error instanceof kind) ? 400 : 500
}

const server = createServer((request, response) => {
  const send = (status: number, body: object): void =>
    void response.writeHead(status, { "content-type": "application/json" }).end(`${JSON.stringify(body)}\n`)
  handle(request).then(
    (body) => send(200, body),
    (error: Error) => send(statusOf(error), { error: error.message }),
  )
})

server.listen(Number(process.env.PORT ?? 3000), "127.0.0.1", () => {
  console.log(`Listening on http://127.0.0.1:${(server.address() as AddressInfo).port}`)
})
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => server.close(() => postgres.close()))
