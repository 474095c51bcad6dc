import type { DecisionEvent } from "../../runtime/guard-types.js"
import { ByteCache } from "./byte-cache.js"
import { OUTCOMES, outcomeOf, parseEvent, type Skip } from "./event.js"
import { Lines } from "./lines.js"
import type { Counter } from "./rows.js"
import { STAMP_LENGTH, Stamps } from "./stamps.js"
import { Timeline } from "./timeline.js"

const ISO_TIME = /^\d{4}-\d\d-\d\dT/

/** What one event adds to. */
interface Tally {
  readonly outcome: number
  readonly counters: readonly Counter[]
  /** The tallies with one more counter. Lines that count alike share one, which then stays in the processor's cache. */
  readonly longer: Map<Counter, Tally>
}

/**
 * Reads logs, and adds each event to the counters that `countersOf` gives for it. Judging an event takes many times
 * as long as parsing it, so a line that differs from a recent one only in its time is neither parsed nor judged.
 */
export class LogReader {
  readonly timeline: Timeline = new Timeline()
  readonly skipped: Record<Skip, number> = { torn: 0, foreign: 0, laterVersion: 0, tooLong: 0 }
  readonly #lines = new Lines()
  readonly #stamps = new Stamps(this.#lines.bytes)
  readonly #recent = new ByteCache<Tally>(this.#lines.bytes)
  readonly #tallies = OUTCOMES.map((_, outcome): Tally => ({ outcome, counters: [], longer: new Map() }))

  constructor(private readonly countersOf: (event: DecisionEvent) => readonly Counter[]) {}

  read(file: string): void {
    const take = (start: number, end: number): void => {
      const rest = start + STAMP_LENGTH
      const stamp = end - rest >= 4 ? this.#stamps.timeAt(start) : Number.NaN
      const known = Number.isNaN(stamp) ? undefined : this.#recent.get(rest, end)
      if (known) this.#count(known, stamp)
      else this.#parse(start, end, stamp)
    }
    this.#lines.each(file, take, () => this.skipped.tooLong++)
  }

  #parse(start: number, end: number, stamp: number): void {
    // A byte-order mark counts as space.
    const text = this.#lines.bytes.toString("utf8", start, end).trim()
    if (text === "") return
    const event = parseEvent(text)
    const time = typeof event === "object" && ISO_TIME.test(event.time) ? Date.parse(event.time) : Number.NaN
    if (typeof event === "string" || Number.isNaN(time)) {
      this.skipped[typeof event === "string" ? event : "foreign"]++
      return
    }
    const tally = this.countersOf(event).reduce(
      withCounter,
      this.#tallies[OUTCOMES.indexOf(outcomeOf(event))] as Tally,
    )
    if (time === stamp) this.#recent.set(start + STAMP_LENGTH, end, tally)
    this.#count(tally, time)
  }

  #count({ outcome, counters }: Tally, time: number): void {
    this.timeline.add(time, outcome)
    for (const counter of counters) counter.count++
  }
}

function withCounter({ outcome, counters, longer }: Tally, counter: Counter): Tally {
  if (!longer.has(counter))
    longer.set(counter, { outcome, counters: [...counters, counter], longer: new Map() })
  return longer.get(counter) as Tally
}
