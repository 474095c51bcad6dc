import { isRecord } from "../../runtime/lists.js"
import { lookalike } from "../../runtime/names.js"

export const LARGEST_MESSAGE = 32 * 1024 * 1024

export type Id = string | number
export type Fields = Record<string, unknown>

/** A JSON-RPC message. It may have other fields too. */
export interface Message {
  readonly jsonrpc: "2.0"
  readonly id?: Id | null
  readonly method?: string
  readonly params?: Fields
  readonly result?: Fields
  readonly error?: Fields
}

export interface Request extends Message {
  readonly id: Id
  readonly method: string
}

export const PARSE_ERROR = -32700
export const INVALID_REQUEST = -32600
export const METHOD_NOT_FOUND = -32601
export const INVALID_PARAMS = -32602
export const INTERNAL_ERROR = -32603

const FIELDS = ["jsonrpc", "id", "method", "params", "result", "error"]

export function isId(value: unknown): value is Id {
  return typeof value === "string" || Number.isInteger(value)
}

export function isRequest(message: Message): message is Request {
  return message.method !== undefined && message.id !== undefined
}

/** Why a value is not exactly one request, notification or response. */
export function faultOf(value: unknown): string | undefined {
  if (Array.isArray(value)) return "it is a batch; send one message to a line"
  if (!isRecord(value) || value.jsonrpc !== "2.0") return "it is not a JSON-RPC 2.0 message"
  const { id, method, params, result, error } = value
  if (lookalike(value, FIELDS) !== undefined)
    return "it has a field that could be taken for one of JSON-RPC's"
  if ([method, result, error].filter((field) => field !== undefined).length !== 1) {
    return "it needs exactly one of method, result and error"
  }
  const mayLackId = result === undefined && (id === undefined || (id === null && error !== undefined))
  if (!isId(id) && !mayLackId) return "its id is neither a string nor a whole number"
  if (method !== undefined && typeof method !== "string") return "its method is not a string"
  const objects = [params ?? undefined, result, error].every(
    (field) => field === undefined || isRecord(field),
  )
  return objects ? undefined : "its params, result or error is not an object"
}

export function failure(id: Id | null, code: number, message: string): Message {
  return { jsonrpc: "2.0", id, error: { code, message } }
}

export function notification(topic: string, params?: Fields): Message {
  return { jsonrpc: "2.0", method: `notifications/${topic}`, params }
}

/** The version that a request carries from protocol 2026-07-28 on. Earlier ones agree on it in `initialize`. */
export function versionOf({ params }: Message): unknown {
  return (params?._meta as Fields | undefined)?.["io.modelcontextprotocol/protocolVersion"]
}

export function reasonOf(thrown: unknown): string {
  return thrown instanceof Error ? thrown.message : String(thrown)
}
