import { randomBytes } from "node:crypto"
import { once } from "node:events"
import { createServer } from "node:http"
import type { AddressInfo } from "node:net"

const PATH = "/callback"

/** Where the browser comes back to, on this machine. */
export interface Redirect {
  readonly url: string
  readonly state: string
  /** The query of the first address that was taken. */
  readonly answer: Promise<URLSearchParams>
  /** Takes an address only if it has the `state`. Any other ends nothing, since any web page can send one. */
  take(address: string): boolean
  close(): void
}

export async function listenForRedirect(port = 0): Promise<Redirect> {
  const state = randomBytes(32).toString("base64url")
  let resolve: (query: URLSearchParams) => void
  const answer = new Promise<URLSearchParams>((settle) => {
    resolve = settle
  })
  const server = createServer((request, response) => {
    const taken = take(request.url ?? "")
    response.writeHead(taken ? 200 : 400, { "content-type": "text/plain", connection: "close" })
    response.end(taken ? "Close this page, and go back to toolcrib." : "toolcrib is not waiting for this.")
  })
  await once(server.listen(port, "127.0.0.1"), "listening")
  // The form that other MCP clients use, so one registered client serves them and toolcrib.
  const url = `http://localhost:${(server.address() as AddressInfo).port}${PATH}`

  function take(address: string): boolean {
    if (!URL.canParse(address, url)) return false
    const { pathname, searchParams } = new URL(address, url)
    const isOurs = pathname === PATH && searchParams.get("state") === state
    if (isOurs) resolve(searchParams)
    return isOurs
  }
  function close(): void {
    server.close()
    // A browser opens spare connections, which would keep the process alive. The last page is sent first.
    setImmediate(() => server.closeAllConnections())
  }
  return { url, state, answer, take, close }
}
