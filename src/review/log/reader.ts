import type { DecisionEvent } from "../../runtime/guard-types.js"
import { LOG_VERSION } from "../../sinks/log-format.js"
import { OUTCOMES, outcomeOf, parseEvent, type Skip } from "./event.js"
import { eachLine } from "./lines.js"
import type { Counter } from "./rows.js"
import { Timeline } from "./timeline.js"

/** As `fileSink` starts a line. */
const HEAD = `{"version":${LOG_VERSION},"time":"`
const TIME_END = HEAD.length + "2026-01-01T00:00:00.000Z".length
const USUAL_START = new RegExp(String.raw`^\{"version":${LOG_VERSION},"time":"\d{4}-\d\d-\d\dT[\d:.]{12}Z"`)
const ISO_TIME = /^\d{4}-\d\d-\d\dT/
/** Of each of the two generations of remembered lines. */
const MOST_BYTES = 24 * 2 ** 20
const BYTES_PER_ENTRY = 200

/** What one event adds to. */
interface Tally {
  readonly outcome: number
  readonly counters: readonly Counter[]
}

/**
 * Reads logs, and adds each event to the counters that `countersOf` gives for it. Judging an event takes many times
 * as long as parsing it, so a line that differs from a recent one only in its time is neither parsed nor judged.
 */
export class LogReader {
  readonly timeline: Timeline = new Timeline()
  readonly skipped: Record<Skip, number> = { torn: 0, foreign: 0, laterVersion: 0, tooLong: 0 }
  #recent = new Map<string, Tally>()
  #older = new Map<string, Tally>()
  #bytes = 0

  constructor(private readonly countersOf: (event: DecisionEvent) => readonly Counter[]) {}

  read(file: string): void {
    eachLine(file, (line) => {
      const skip = line === undefined ? "tooLong" : this.#take(line)
      if (skip) this.skipped[skip]++
    })
  }

  #take(line: string): Skip | undefined {
    const rest = USUAL_START.test(line) ? line.slice(TIME_END) : undefined
    const stamp = line.slice(HEAD.length, TIME_END)
    const known = rest === undefined ? undefined : this.#recall(rest)
    if (known) return this.#count(known, Date.parse(stamp))

    const bytes = Buffer.from(line, "latin1")
    // A byte-order mark counts as space.
    const text = bytes.toString().trim()
    if (text === "") return undefined
    const event = parseEvent(text)
    if (typeof event === "string") return event
    const time = ISO_TIME.test(event.time) ? Date.parse(event.time) : Number.NaN
    if (Number.isNaN(time)) return "foreign"
    const tally = { outcome: OUTCOMES.indexOf(outcomeOf(event)), counters: this.countersOf(event) }
    if (rest !== undefined && event.time === stamp) this.#remember(bytes.subarray(TIME_END), tally)
    return this.#count(tally, time)
  }

  #count({ outcome, counters }: Tally, time: number): Skip | undefined {
    if (Number.isNaN(time)) return "foreign"
    this.timeline.add(time, outcome)
    for (const counter of counters) counter.count++
    return undefined
  }

  #recall(rest: string): Tally | undefined {
    const recent = this.#recent.get(rest)
    const older = recent ? undefined : this.#older.get(rest)
    if (older) this.#remember(Buffer.from(rest, "latin1"), older)
    return recent ?? older
  }

  /** From bytes, since a part of a string would keep the whole chunk of the file in memory. */
  #remember(rest: Buffer, tally: Tally): void {
    this.#bytes += rest.length + BYTES_PER_ENTRY
    if (this.#bytes > MOST_BYTES) [this.#older, this.#recent, this.#bytes] = [this.#recent, new Map(), 0]
    this.#recent.set(rest.toString("latin1"), tally)
  }
}
