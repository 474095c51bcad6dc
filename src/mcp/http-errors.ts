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
export function addressed(text: string, sent: string): string {
  const response = text.length <= LONGEST_ERROR && text.includes('"error"') ? errorResponse(text) : undefined
  if (!response || response.id != null) return text
  const request: Message = JSON.parse(sent)
  return isRequest(request) ? JSON.stringify({ jsonrpc: "2.0", id: request.id, error: response.error }) : text
}
