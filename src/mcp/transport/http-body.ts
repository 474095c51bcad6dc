import type { Intake } from "./intake.js"
import { LARGEST_MESSAGE } from "./message.js"

const DATA = /(?<=^|[\r\n])data:([^\r\n]*)/g
const BLANK_LINES = ["\n\n", "\n\r\n", "\r\r"]

/** A response's body, read as fast as `intake` allows, with its JSON or each event's data put through `rewrite`. */
export async function* readBody(
  { body, headers }: Response,
  intake: Intake,
  rewrite: (json: string) => string,
): AsyncGenerator<Uint8Array> {
  if (!body) return
  const events = headers.get("content-type")?.includes("text/event-stream") === true
  const decoder = new TextDecoder()
  let unfinished = ""
  /** A blank line may lie across two chunks. */
  let recent = ""
  let size = 0
  try {
    for await (const chunk of body) {
      size += chunk.length
      intake.hold(body, size)
      await intake.turn(body)
      const text = decoder.decode(chunk, { stream: true })
      recent = recent.slice(-2) + text
      const blank = events ? Math.max(...BLANK_LINES.map((ending) => recent.lastIndexOf(ending))) : -1
      if (blank >= 0) size = recent.length - blank
      if (size > LARGEST_MESSAGE) throw new Error(`a message is larger than ${LARGEST_MESSAGE} bytes`)
      const end = events ? Math.max(text.lastIndexOf("\n"), text.lastIndexOf("\r")) + 1 : 0
      if (end > 0) {
        yield Buffer.from(
          (unfinished + text.slice(0, end)).replace(DATA, (_, json) => `data:${rewrite(json)}`),
        )
        unfinished = ""
        intake.hold(body, size)
      }
      unfinished += text.slice(end)
    }
    // Given an empty chunk, the Response of Node 20 waits forever.
    if (!events && unfinished !== "") yield Buffer.from(rewrite(unfinished))
  } finally {
    intake.hold(body, 0)
  }
}
