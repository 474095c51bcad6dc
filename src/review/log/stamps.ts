import { LOG_VERSION } from "../../sinks/log-format.js"
import { areEqual, viewOf } from "./byte-cache.js"

const HEAD = `{"version":${LOG_VERSION},"time":"`
const DATE_END = HEAD.length + "2026-01-01T".length
const CLOCK = "00:00:00.000Z"
const UP_TO_DATE = /^\d{4}-\d\d-\d\dT$/
const ZERO = 0x30

/** How much of a line its stamp takes. */
export const STAMP_LENGTH: number = DATE_END + CLOCK.length

/** Reads the time of a line that starts as `fileSink` writes it, in a tenth of the time of `Date.parse`. */
export class Stamps {
  readonly #source: DataView
  readonly #head = Buffer.alloc(DATE_END)
  readonly #headView = viewOf(this.#head)
  /** Of the day in `#head`. */
  #midnight = Number.NaN

  constructor(private readonly bytes: Buffer) {
    this.#source = viewOf(bytes)
  }

  /** `NaN` for a line that starts in any other way. */
  timeAt(start: number): number {
    const { bytes } = this
    if (!areEqual(this.#source, start, this.#headView, 0, DATE_END)) {
      bytes.copy(this.#head, 0, start)
      const head = this.#head.toString("latin1")
      const date = head.slice(HEAD.length)
      this.#midnight = head.startsWith(HEAD) && UP_TO_DATE.test(date) ? Date.parse(date + CLOCK) : Number.NaN
    }
    let digits = 0
    for (let at = 0; at < CLOCK.length; at++) {
      const [byte, wanted] = [bytes[start + DATE_END + at] as number, CLOCK.charCodeAt(at)]
      if (wanted === ZERO && byte >= ZERO && byte <= ZERO + 9) digits = digits * 10 + byte - ZERO
      else if (byte !== wanted) return Number.NaN
    }
    const [hours, minutes, milliseconds] = [(digits / 1e7) | 0, ((digits / 1e5) | 0) % 100, digits % 1e5]
    const isValid = hours < 24 && minutes < 60 && milliseconds < 60_000
    return isValid ? this.#midnight + (hours * 60 + minutes) * 60_000 + milliseconds : Number.NaN
  }
}
