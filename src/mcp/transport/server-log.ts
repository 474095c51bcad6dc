import type { Readable } from "node:stream"

const LONGEST_LINE = 1024 * 1024

/** Passes a server's stderr on in whole lines, since half a secret would not be recognised as one. */
export function readLog(from: Readable, write: (lines: string) => void): void {
  /** `undefined` within a line that is too long to hold. */
  let line: string | undefined = ""
  from.setEncoding("utf8").on("data", (text: string) => {
    const end = Math.max(text.lastIndexOf("\n"), text.lastIndexOf("\r")) + 1
    if (end > 0) {
      write(line === undefined ? text.slice(text.search(/[\r\n]/) + 1, end) : line + text.slice(0, end))
      line = ""
    }
    if (line === undefined) return
    line += text.slice(end)
    if (line.length <= LONGEST_LINE) return
    line = undefined
    write(
      `toolcrib: Left out a line of the server's stderr that is longer than ${LONGEST_LINE} characters.\n`,
    )
  })
  from.on("close", () => {
    if (line) write(`${line}\n`)
  })
}
