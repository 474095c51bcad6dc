import { SdkHttpError, StreamableHTTPClientTransport } from "@modelcontextprotocol/client"
import { isRecord } from "../../runtime/lists.js"
import { type Bearer, SignInError } from "../oauth/bearer.js"
import type { RemoteServer } from "./connection.js"
import { readBody } from "./http-body.js"
import { Intake } from "./intake.js"
import { readJson, unwrapLargeNumbers, wrapLargeNumbers } from "./json-text.js"
import { faultOf, isRequest, type Message } from "./message.js"

const GOODBYE_MS = 1000
/** More than any error needs. It keeps a large result from being parsed twice. */
const LONGEST_ERROR = 64 * 1024

/** The official transport, which by itself reads without bounds, and rounds large numbers. */
export function httpTransport(
  { url, headers }: RemoteServer,
  bearer: Bearer | undefined,
  intake: Intake = new Intake(),
): StreamableHTTPClientTransport {
  return new StreamableHTTPClientTransport(new URL(url), {
    requestInit: { headers },
    async fetch(target, init) {
      const body = typeof init?.body === "string" ? unwrapLargeNumbers(init.body) : undefined
      const send = (request: RequestInit = {}): Promise<Response> =>
        patientFetch(target, { ...request, body })
      const response = await (bearer ? bearer.fetch({ ...init }, send) : send(init))
      const rewrite = (json: string): string =>
        response.ok ? wrapLargeNumbers(body ? addressed(json, body) : json) : json
      return response.body ? new Response(readBody(response, intake, rewrite), response) : response
    },
  })
}

/**
 * fetch gives up after 300 s of silence, but how long a call may take is for the client to say. This goes through
 * the dispatcher that fetch would have used, and so through any HTTP proxy that is set.
 */
async function patientFetch(target: string | URL, init: object): Promise<Response> {
  const { fetch, getGlobalDispatcher } = await import("undici")
  const dispatcher = getGlobalDispatcher().compose(
    (dispatch) => (options, handler) => dispatch({ ...options, headersTimeout: 0, bodyTimeout: 0 }, handler),
  )
  return fetch(target, { ...init, dispatcher }) as Promise<Response>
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
  if (error instanceof SignInError) return error.message
  if (error instanceof SdkHttpError) {
    const login = error.status === 401 || error.status === 403
    return `answered HTTP ${error.status}${login ? ": it wants credentials that its headers do not give" : ""}`
  }
  const { name, message, cause } = isRecord(error) ? error : { message: error }
  // The first lists every schema that did not match, and the second quotes a piece of the body.
  if (name === "ZodError" || name === "SyntaxError") return "gave an answer that is not valid MCP"
  if (!isRecord(cause)) return `failed: ${message}`
  return cause.code ? `could not be reached: ${cause.code}` : `failed: ${cause.message ?? message}`
}

/** The JSON-RPC error response that `text` is, if it is one. */
export function errorResponse(text: string): Message | undefined {
  try {
    const value = readJson(text) as Message
    return faultOf(value) === undefined && value.error ? value : undefined
  } catch {
    return undefined
  }
}

/**
 * Gives an error with no id that of the request `sent`, since over HTTP it can answer no other. The official
 * transport would refuse it, or leave the request waiting.
 */
function addressed(text: string, sent: string): string {
  const response = text.length <= LONGEST_ERROR && text.includes('"error"') ? errorResponse(text) : undefined
  if (!response || response.id != null) return text
  const request: Message = JSON.parse(sent)
  return isRequest(request) ? JSON.stringify({ jsonrpc: "2.0", id: request.id, error: response.error }) : text
}
