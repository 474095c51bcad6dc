import { OUTCOMES, type Outcome } from "./event.js"

const MOST_PERIODS = 100
/** From a second to a week, in milliseconds. Each is a multiple of the one before, so that periods merge exactly. */
const STEPS = [1, 5, 30, 60, 300, 1800, 3600, 21_600, 86_400, 604_800].map((seconds) => seconds * 1000)

export type Counts = Record<Outcome, number>

export interface Period extends Readonly<Counts> {
  readonly start: string
}

export interface Times {
  readonly first: string | null
  readonly last: string | null
  readonly secondsPerPeriod: number
  /** With no gap, oldest first. */
  readonly periods: readonly Period[]
}

/** Counts events over time, in periods that grow as the log does. Events may come in any order. */
export class Timeline {
  #first = Number.POSITIVE_INFINITY
  #last = Number.NEGATIVE_INFINITY
  #step = 1000
  /** By start, then by position in `OUTCOMES`. */
  #periods = new Map<number, number[]>()

  add(time: number, outcome: number): void {
    if (time < this.#first) this.#first = time
    if (time > this.#last) this.#last = time
    while (this.#last - this.#first >= this.#step * MOST_PERIODS) this.#coarsen()
    this.#count(time, outcome, 1)
  }

  times(): Times {
    const step = this.#step
    const iso = (time: number): string => new Date(time).toISOString()
    const periods: Period[] = []
    for (let at = Math.floor(this.#first / step); at * step <= this.#last; at++)
      periods.push({ start: iso(at * step), ...countsOf((outcome) => this.#periods.get(at)?.[outcome] ?? 0) })
    const [first, last] = periods.length > 0 ? [iso(this.#first), iso(this.#last)] : [null, null]
    return { first, last, secondsPerPeriod: step / 1000, periods }
  }

  totals(): Counts {
    const periods = [...this.#periods.values()]
    return countsOf((outcome) => periods.reduce((sum, counts) => sum + (counts[outcome] ?? 0), 0))
  }

  #count(time: number, outcome: number, amount: number): void {
    const at = Math.floor(time / this.#step)
    let counts = this.#periods.get(at)
    if (!counts) {
      counts = OUTCOMES.map(() => 0)
      this.#periods.set(at, counts)
    }
    ;(counts[outcome] as number) += amount
  }

  #coarsen(): void {
    const [step, periods] = [this.#step, this.#periods]
    this.#step = STEPS.find((each) => each > step) ?? step * 2
    this.#periods = new Map()
    for (const [at, counts] of periods)
      for (const [outcome, amount] of counts.entries()) this.#count(at * step, outcome, amount)
  }
}

function countsOf(amountOf: (outcome: number) => number): Counts {
  return Object.fromEntries(OUTCOMES.map((outcome, at) => [outcome, amountOf(at)])) as Counts
}
