import type { Readable, Writable } from "node:stream"
import { isRecord } from "../../runtime/lists.js"
import type { Pausable } from "./connection.js"
import { readJson, writeJson } from "./json-text.js"
import {
  faultOf,
  type Id,
  INVALID_REQUEST,
  isId,
  LARGEST_MESSAGE,
  type Message,
  PARSE_ERROR,
  reasonOf,
} from "./message.js"

/** Input that is no message. It has an `id` if one could be made out, so that nobody waits in vain. */
export interface Junk {
  readonly code: number
  readonly why: string
  readonly id: Id | undefined
  readonly isResponse: boolean
}

export interface Receiver {
  message(message: Message): void
  junk(junk: Junk): void
}

const NEWLINE = 10
/** Bytes kept from each end of a line that cannot be parsed. */
const EDGE = 256
const ID = String.raw`"id"\s*:\s*(-?\d+|"[^"\\]*")`
const PLAIN_FIELD = String.raw`"\w+"\s*:\s*"[^"\\]*"`
const ID_AT_START = new RegExp(String.raw`^\{\s*(?:${PLAIN_FIELD}\s*,\s*)*${ID}\s*,`)
const ID_AT_END = new RegExp(String.raw`,\s*${ID}\s*(?:,\s*${PLAIN_FIELD}\s*)*\}\s*$`)

/** Reads one message from each line. A line past the limit is not kept, and the next one is read as usual. */
export function readMessages(input: Readable, receiver: Receiver): void {
  let parts: Buffer[] = []
  let size = 0

  function add(part: Buffer): void {
    size += part.length
    parts.push(part)
    if (size <= LARGEST_MESSAGE) return
    const kept = Buffer.concat(parts)
    parts = [Buffer.concat([kept.subarray(0, EDGE), kept.subarray(-EDGE)])]
  }

  function endLine(): void {
    // trim also takes off a byte-order mark.
    const line = (parts.length === 1 ? (parts[0] as Buffer) : Buffer.concat(parts)).toString().trim()
    const tooLarge = size > LARGEST_MESSAGE
    parts = []
    size = 0
    if (tooLarge) receiver.junk(unparsed(line, INVALID_REQUEST, `it is larger than ${LARGEST_MESSAGE} bytes`))
    else if (line !== "") receive(line, receiver)
  }

  input.on("data", (chunk: Buffer) => {
    let start = 0
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
      add(chunk.subarray(start, end))
      endLine()
      start = end + 1
    }
    if (start < chunk.length) add(chunk.subarray(start))
  })
  input.on("end", endLine)
}

/**
 * Writes messages, and stops reading `sources` while `sink` is far behind. Not sooner, because the end of a
 * paused stream goes unseen.
 */
export function writerTo(sink: Writable, sources: readonly Pausable[]): (message: Message) => void {
  sink.on("drain", () => {
    for (const source of sources) source.resume()
  })
  return (message) => {
    if (!sink.writable) return
    // Joining the two would copy a large message once more.
    sink.cork()
    sink.write(writeJson(message))
    sink.write("\n")
    sink.uncork()
    if (sink.writableLength > LARGEST_MESSAGE) for (const source of sources) source.pause()
  }
}

function receive(line: string, receiver: Receiver): void {
  let value: unknown
  try {
    value = readJson(line)
  } catch (error) {
    receiver.junk(unparsed(line, PARSE_ERROR, reasonOf(error)))
    return
  }
  const why = faultOf(value)
  if (why === undefined) receiver.message(value as Message)
  else {
    const fields = isRecord(value) ? value : {}
    const isResponse = !("method" in fields) && ("result" in fields || "error" in fields)
    receiver.junk({ code: INVALID_REQUEST, why, id: isId(fields.id) ? fields.id : undefined, isResponse })
  }
}

function unparsed(line: string, code: number, why: string): Junk {
  const start = line.slice(0, EDGE)
  const id = (ID_AT_START.exec(start) ?? ID_AT_END.exec(line.slice(-EDGE)))?.[1]
  const isResponse = /^(result|error)$/.test(/"(method|params|result|error)"/.exec(start)?.[1] ?? "")
  return { code, why, id: id?.startsWith('"') ? id.slice(1, -1) : id ? Number(id) : undefined, isResponse }
}
