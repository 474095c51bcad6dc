import { closeSync, existsSync, openSync, readSync } from "node:fs"

const CHUNK = 64 * 1024

export type Entry = Readonly<Record<string, unknown>>

/** The entries of a session's transcript, up to its first message. None if Claude has not written it. */
export function firstEntries(transcript: string): Entry[] {
  if (!existsSync(transcript)) return []
  const [file, entries] = [openSync(transcript, "r"), [] as Entry[]]
  try {
    for (let rest = Buffer.alloc(0); ; ) {
      const end = rest.indexOf("\n")
      if (end >= 0) {
        entries.push(JSON.parse(rest.toString("utf8", 0, end) || "{}"))
        if (entries.at(-1)?.uuid !== undefined) return entries
        rest = rest.subarray(end + 1)
        continue
      }
      const chunk = Buffer.allocUnsafe(Math.max(CHUNK, rest.length))
      const read = readSync(file, chunk)
      if (read === 0) return entries
      rest = Buffer.concat([rest, chunk.subarray(0, read)])
    }
  } finally {
    closeSync(file)
  }
}
