import { closeSync, openSync, readSync } from "node:fs"

/** In bytes. A guard cuts each value at 4,096 characters, so an event is far shorter. */
export const LONGEST_LINE: number = 2 ** 20
const CHUNK = 2 ** 16
const NEWLINE = 0x0a

/** Reads files and pipes through one buffer. A line stays bytes, since most are only looked up and never decoded. */
export class Lines {
  readonly bytes: Buffer = Buffer.alloc(LONGEST_LINE + CHUNK)

  /** Gives the place of each line in `bytes`, which holds it until `onLine` returns. */
  each(file: string, onLine: (start: number, end: number) => void, onTooLong: () => void): void {
    const { bytes } = this
    const descriptor = openSync(file, "r")
    let [held, isTooLong] = [0, false]
    const give = (start: number, end: number): void => {
      if (isTooLong || end - start > LONGEST_LINE) onTooLong()
      else onLine(start, end)
      isTooLong = false
    }
    try {
      for (;;) {
        const filled = bytes.subarray(0, held + readSync(descriptor, bytes, held, CHUNK, null))
        if (filled.length === held) break
        let start = 0
        for (let end = filled.indexOf(NEWLINE, held); end >= 0; end = filled.indexOf(NEWLINE, start)) {
          give(start, end)
          start = end + 1
        }
        held = filled.copy(bytes, 0, start)
        if (held > LONGEST_LINE) [held, isTooLong] = [0, true]
      }
      give(0, held)
    } finally {
      closeSync(descriptor)
    }
  }
}
