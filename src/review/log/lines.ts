import { closeSync, openSync, readSync } from "node:fs"

/** In bytes. A guard cuts each value at 4,096 characters, so an event is far shorter. */
export const LONGEST_LINE: number = 2 ** 20
const CHUNK = 2 ** 16
const NEWLINE = 0x0a

/**
 * Gives each line of a file or a pipe, or `undefined` for one that is too long. A line comes as Latin-1, one
 * character for each byte, since most are only looked up and never need decoding.
 */
export function eachLine(file: string, onLine: (line: string | undefined) => void): void {
  const descriptor = openSync(file, "r")
  const buffer = Buffer.allocUnsafe(LONGEST_LINE + CHUNK)
  let [held, isTooLong] = [0, false]
  const give = (line: string): void => {
    onLine(isTooLong || line.length > LONGEST_LINE ? undefined : line)
    isTooLong = false
  }
  try {
    for (;;) {
      const filled = held + readSync(descriptor, buffer, held, CHUNK, null)
      if (filled === held) break
      const end = buffer.lastIndexOf(NEWLINE, filled - 1)
      if (end >= 0) for (const line of buffer.toString("latin1", 0, end).split("\n")) give(line)
      held = buffer.copy(buffer, 0, end + 1, filled)
      if (held > LONGEST_LINE) [held, isTooLong] = [0, true]
    }
    if (held > 0 || isTooLong) give(buffer.toString("latin1", 0, held))
  } finally {
    closeSync(descriptor)
  }
}
