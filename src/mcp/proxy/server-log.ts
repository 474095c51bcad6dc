import type { Readable } from "node:stream"
import type { Secrets } from "../secrets.js"

const MOST_HELD = 1024 * 1024

/** A client need not read stderr, so what piles up there is dropped. */
export function writeLog(text: string): void {
  if (process.stderr.writableLength <= MOST_HELD) process.stderr.write(text)
}

/** Copies a server's stderr to ours in whole lines, since half a secret would not be recognised as one. */
export function passStderr(from: Readable, secrets: Secrets): void {
  /** `undefined` within a line that is too long to hold. */
  let line: string | undefined = ""
  const write = (text: string): void => writeLog(secrets.hide(text))
  from.setEncoding("utf8").on("data", (text: string) => {
    const end = Math.max(text.lastIndexOf("\n"), text.lastIndexOf("\r")) + 1
    if (end > 0) {
      write(line === undefined ? text.slice(text.search(/[\r\n]/) + 1, end) : line + text.slice(0, end))
      line = ""
    }
    if (line === undefined) return
    line += text.slice(end)
    if (line.length <= MOST_HELD) return
    line = undefined
    write(`toolcrib: Left out a line of the server's stderr that is longer than ${MOST_HELD} characters.\n`)
  })
  from.on("close", () => {
    if (line) write(`${line}\n`)
  })
}
