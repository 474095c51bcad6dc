import { SdkHttpError, StreamableHTTPClientTransport } from "@modelcontextprotocol/client"
import { unwrapLargeNumbers } from "./json-text.js"
import { LARGEST_MESSAGE } from "./message.js"
import type { RemoteServer } from "./upstream.js"

const GOODBYE_MS = 1000

/** The official transport, which by itself reads a message of any size. */
export function httpTransport({ url, headers }: RemoteServer): StreamableHTTPClientTransport {
  return new StreamableHTTPClientTransport(url, {
    requestInit: { headers },
    async fetch(target, init) {
      const body = typeof init?.body === "string" ? unwrapLargeNumbers(init.body) : init?.body
      const response = await fetch(target, { ...init, body })
      const events = response.headers.get("content-type")?.includes("text/event-stream") === true
      return response.body ? new Response(response.body.pipeThrough(sizeLimit(events)), response) : response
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
  const { message, cause } = error as Error & { cause?: NodeJS.ErrnoException }
  return cause?.code ? `could not be reached: ${cause.code}` : `failed: ${cause?.message ?? message}`
}

function sizeLimit(events: boolean): TransformStream<Uint8Array, Uint8Array> {
  let size = 0
  return new TransformStream({
    transform(chunk, stream) {
      const bytes = Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length)
      const blankLine = events ? Math.max(bytes.lastIndexOf("\n\n"), bytes.lastIndexOf("\n\r\n")) : -1
      size = blankLine < 0 ? size + chunk.length : chunk.length - blankLine
      if (size > LARGEST_MESSAGE) throw new Error(`a message is larger than ${LARGEST_MESSAGE} bytes`)
      stream.enqueue(chunk)
    },
  })
}
