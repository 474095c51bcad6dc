import {
  describeReference,
  type FromContext,
  isFromContext,
  lacksContext,
  orFromContext,
} from "../runtime/context.js"
import { satisfying, shape } from "../runtime/readers.js"
import type { LimitKind } from "../runtime/restriction.js"
import { quote } from "../runtime/text.js"
import type { OfferKeys, Placed, PutOff, Site } from "./completion-types.js"

type Bound = number | FromContext

export interface Bounds<Min = Bound, Max = Min> {
  readonly min?: Min
  readonly max?: Max
}

export interface Range<Min = Bound, Max = Min> {
  readonly range: Bounds<Min, Max>
}

/** A finite number within these bounds, which count as within. */
export function range<Min extends Bound = never, Max extends Bound = never, At extends Site = Site>(
  bounds: Bounds<Min | OfferKeys<At, "number">, Max | OfferKeys<At, "number">>,
): Placed<Range<Min, Max>, At>
export function range<Any>(...none: [never, never, never]): PutOff<Any>
export function range(bounds: unknown): object {
  return Object.freeze({ range: bounds })
}

const readBound = orFromContext(satisfying("a finite number", Number.isFinite, 0))
const readBounds = shape<Bounds>({ min: readBound, max: readBound })
const readRange = shape<Range>({ range: readBounds }, ["range"])

const inWords = (bound: Bound): string => (isFromContext(bound) ? describeReference(bound) : `${bound}`)

export const rangeKind: LimitKind<Range> = {
  key: "range",
  type: "number",
  single: true,
  read(problems, place, value) {
    const limit = readRange(problems, place, value)
    const { min, max } = limit.range
    // A bound that came out undefined, as from a setting that is not there, would limit nothing.
    for (const [key, bound] of Object.entries((value as Range).range ?? {}))
      if (bound === undefined) problems.expected(place, `a number for ${key}`, bound)
    if (typeof min === "number" && typeof max === "number" && min > max)
      problems.add(place, `min ${min} is above max ${max}`)
    return limit
  },
  check({ range: { min = -Infinity, max = Infinity } }) {
    return (value, { context }) => {
      if (typeof value !== "number" || !Number.isFinite(value))
        return `it is ${quote(value)}, not a finite number`
      const least = typeof min === "number" ? min : context[min.fromContext]
      const most = typeof max === "number" ? max : context[max.fromContext]
      if (typeof least !== "number") return lacksContext(min as FromContext)
      if (typeof most !== "number") return lacksContext(max as FromContext)
      return value >= least && value <= most ? undefined : `it is ${value}`
    }
  },
  describe: ({ range: { min, max } }) =>
    `a number${min === undefined ? "" : ` from ${inWords(min)}`}${max === undefined ? "" : ` up to ${inWords(max)}`}`,
  compare({ range: narrow }, { range: wide }) {
    const beyond = (side: "min" | "max", sign: number, direction: string): string[] => {
      const [old, now] = [narrow[side], wide[side]]
      if (old === undefined || (now !== undefined && inWords(old) === inWords(now))) return []
      if (typeof old === "number" && typeof now === "number" && (now - old) * sign < 0) return []
      return [
        now === undefined
          ? `any number ${direction} from ${inWords(old)}`
          : `numbers ${direction} to ${inWords(now)}`,
      ]
    }
    return { allows: [], inWords: [...beyond("min", -1, "down"), ...beyond("max", 1, "up")] }
  },
}
