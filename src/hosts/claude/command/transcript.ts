import { closeSync, existsSync, openSync, readSync } from "node:fs"

const CHUNK = 64 * 1024

interface Message {
  readonly uuid: string
  readonly timestamp: string
}

/** The first message in a session's transcript, if Claude has written one. */
export function firstMessage(transcript: string): Message | undefined {
  if (!existsSync(transcript)) return undefined
  const file = openSync(transcript, "r")
  try {
    for (let rest = Buffer.alloc(0); ; ) {
      const end = rest.indexOf("\n")
      if (end >= 0) {
        const entry = JSON.parse(rest.toString("utf8", 0, end) || "{}")
        if (entry.uuid !== undefined) return entry
        rest = rest.subarray(end + 1)
        continue
      }
      const chunk = Buffer.allocUnsafe(Math.max(CHUNK, rest.length))
      const read = readSync(file, chunk)
      if (read === 0) return undefined
      rest = Buffer.concat([rest, chunk.subarray(0, read)])
    }
  } finally {
    closeSync(file)
  }
}
