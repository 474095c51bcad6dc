import { SdkHttpError, StreamableHTTPClientTransport } from "@modelcontextprotocol/client"
import { readBody } from "./http-body.js"
import { addressed } from "./http-errors.js"
import { Intake } from "./intake.js"
import { unwrapLargeNumbers, wrapLargeNumbers } from "./json-text.js"
import type { RemoteServer } from "./upstream.js"

const GOODBYE_MS = 1000

interface Dispatcher {
  dispatch(options: object, handler: object): boolean
}

/**
 * Node's fetch gives up after 300 s of silence, but how long a call may take is for the client to say. This
 * goes through the dispatcher that fetch would have used, and so through any HTTP proxy that is set.
 */
const PATIENT: Dispatcher = {
  dispatch(options, handler) {
    // Node 26 has a second kind of handler, with a dispatcher of its own.
    const usual = ("onRequestStart" in handler && dispatcherOf(2)) || dispatcherOf(1)
    return usual.dispatch({ ...options, headersTimeout: 0, bodyTimeout: 0 }, handler)
  },
}

function dispatcherOf(version: number): Dispatcher {
  return Reflect.get(globalThis, Symbol.for(`undici.globalDispatcher.${version}`))
}

/** The official transport, which by itself reads without bounds, and rounds large numbers. */
export function httpTransport(
  { url, headers }: RemoteServer,
  intake: Intake = new Intake(),
): StreamableHTTPClientTransport {
  return new StreamableHTTPClientTransport(url, {
    requestInit: { headers },
    async fetch(target, init) {
      const body = typeof init?.body === "string" ? unwrapLargeNumbers(init.body) : undefined
      const response = await fetch(target, { ...init, body, dispatcher: PATIENT } as RequestInit)
      const rewrite = (json: string): string =>
        response.ok ? wrapLargeNumbers(body ? addressed(json, body) : json) : json
      return response.body ? new Response(readBody(response, intake, rewrite), response) : response
    },
  })
}

/** Tells the server that the session is over, but does not wait long for it to listen. */
export async function hangUp(transport: StreamableHTTPClientTransport): Promise<void> {
  const timer = setTimeout(() => transport.close(), GOODBYE_MS)
  await transport.terminateSession().catch(() => {})
  clearTimeout(timer)
  await transport.close()
}

/** What went wrong, in words that follow the server's name. Of an HTTP error it gives the status alone. */
export function describeFailure(error: unknown): string {
  if (error instanceof SdkHttpError) {
    const login = error.status === 401 || error.status === 403
    return `answered HTTP ${error.status}${login ? ": it wants credentials that its headers do not give" : ""}`
  }
  const { name, message, cause } = error as Error & { cause?: NodeJS.ErrnoException }
  // The first lists every schema that did not match, and the second quotes a piece of the body.
  if (name === "ZodError" || name === "SyntaxError") return "gave an answer that is not valid MCP"
  return cause?.code ? `could not be reached: ${cause.code}` : `failed: ${cause?.message ?? message}`
}
