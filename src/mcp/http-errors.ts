import { readJson } from "./json-text.js"
import { faultOf, isRequest, type Message } from "./message.js"

/** More than any error needs. It keeps a large result from being parsed twice. */
const LONGEST_ERROR = 64 * 1024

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
export function addressErrors(sent: string, events: boolean): TransformStream<Uint8Array, Uint8Array> {
  /** `undefined` once the body is too long for an error. */
  let kept: Uint8Array[] | undefined = []
  let size = 0
  const addressed = (text: string): string | undefined => {
    const response = text.includes('"error"') ? errorResponse(text) : undefined
    if (!response || response.id != null) return undefined
    const request: Message = JSON.parse(sent)
    if (!isRequest(request)) return undefined
    return JSON.stringify({ jsonrpc: "2.0", id: request.id, error: response.error })
  }
  return new TransformStream({
    transform(chunk, stream) {
      size += chunk.length
      kept?.push(chunk)
      if (events || !kept) stream.enqueue(chunk)
      else if (size > LONGEST_ERROR) stream.enqueue(Buffer.concat(kept))
      if (size > LONGEST_ERROR) kept = undefined
    },
    flush(stream) {
      if (!kept) return
      const body = Buffer.concat(kept)
      const text = body.toString().trim()
      const answer = addressed(events ? (text.match(/(?<=^data:).*/gm)?.at(-1) ?? "") : text)
      if (answer) stream.enqueue(Buffer.from(events ? `\n\ndata: ${answer}\n\n` : answer))
      else if (!events) stream.enqueue(body)
    },
  })
}
