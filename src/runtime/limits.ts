import type { CatalogTool } from "./catalog.js"
import { isRecord } from "./lists.js"
import { EVERY_TOOL, type LimitsData } from "./policy-data.js"
import { type Reader, satisfying, shape } from "./readers.js"
import type { Check, Excess, Kind, LimitKind, Rewriter } from "./restriction.js"

const DEEPEST = 16

const readAbsent = shape<{ absent: true }>({ absent: satisfying("true", (value) => value === true, true) })

/** The limit on an argument that is given. `undefined` if it must be left out. */
export function whenGiven(limit: object): object | undefined {
  if ("optional" in limit) return whenGiven(limit.optional as object)
  return "absent" in limit ? undefined : limit
}

function mayBeLeftOut(limit: object): boolean {
  return whenGiven(limit) !== limit
}

/** The limits on one tool, each with its argument. One on every tool holds beside the tool's own. */
export function limitsOn(
  limits: LimitsData | undefined,
  id: string,
  args: readonly string[] = [],
): readonly (readonly [argument: string, limit: object])[] {
  if (!limits) return []
  const under = (key: string) => Object.entries((Object.hasOwn(limits, key) && limits[key]) || {})
  return [...under(EVERY_TOOL).filter(([argument]) => args.includes(argument)), ...under(id)]
}

/** Does for any limit what its kind does, and settles whether the argument may be left out. */
export class Limits {
  readonly #kinds: readonly LimitKind[]
  #depth = 0

  constructor(kinds: readonly Kind[]) {
    this.#kinds = kinds.filter((kind): kind is LimitKind => !("on" in kind))
  }

  readonly read: Reader<object> = (problems, place, value) => {
    const given = isRecord(value) ? value : {}
    const kind = this.#kinds.find(({ key }) => key in given)
    this.#depth++
    try {
      if (this.#depth > DEEPEST) problems.add(place, `limits are nested more than ${DEEPEST} deep`)
      else if (kind) return kind.read(problems, place, value, this)
      else if ("optional" in given)
        return shape({ optional: this.read }, ["optional"])(problems, place, value)
      else if ("absent" in given) return readAbsent(problems, place, value)
      else
        problems.expected(
          place,
          `${this.#kinds.map(({ key }) => `${key}(), `).join("")}optional() or absent()`,
          value,
        )
      return {}
    } finally {
      this.#depth--
    }
  }

  /** The kind that judges the argument when it is given. */
  kindOf(limit: object): LimitKind | undefined {
    return this.#open(limit)[0]
  }

  /** That kind, and those of the limits within it. */
  kindsIn(limit: object): readonly LimitKind[] {
    const [kind, given] = this.#open(limit)
    const within: object[] = kind?.type === "object" ? Object.values(given[kind.key]) : []
    return kind ? [kind, ...within.flatMap((each) => this.kindsIn(each))] : []
  }

  check(limit: object, tool: CatalogTool, argument: string): Check {
    const [kind, given] = this.#open(limit)
    const refusal = given === undefined ? "it must be left out" : "its limit is not loaded"
    const check = kind?.check(given, tool, argument, this) ?? (() => refusal)
    // Under a strict schema, a model writes null for what it leaves out.
    if (mayBeLeftOut(limit)) return (value, call) => (value == null ? undefined : check(value, call))
    return (value, call) => (value === undefined ? "it is missing" : check(value, call))
  }

  rewrite(limit: object, tool: CatalogTool): Rewriter | undefined {
    const [kind, given] = this.#open(limit)
    const rewrite = kind?.rewrite?.(tool, given, this)
    return rewrite && ((value, call) => (value == null ? value : rewrite(value, call)))
  }

  safeguards(limit: object, tool: CatalogTool, argument: string): readonly string[] | undefined {
    const [kind, given] = this.#open(limit)
    return kind?.safeguards?.(tool, argument, given, this)
  }

  /** With `briefly`, as a refusal says it. */
  describe(limit: object, briefly = false): string {
    const [kind, given] = this.#open(limit)
    if (!kind) return "nothing"
    const words = (briefly && kind.summarise?.(given)) || kind.describe(given, this)
    return mayBeLeftOut(limit) ? `${words}, or nothing` : words
  }

  /** What `wide` may allow and `narrow` does not, or `undefined` if they are of different kinds. */
  compare(narrow: object, wide: object): Excess | undefined {
    const [[kind, old], [other, now]] = [this.#open(narrow), this.#open(wide)]
    if (now !== undefined && (!kind || kind !== other)) return undefined
    const excess = (now !== undefined && kind?.compare(old, now, this)) || { allows: [] }
    const isNowOptional = mayBeLeftOut(wide) && !mayBeLeftOut(narrow)
    return isNowOptional ? { ...excess, inWords: [...(excess.inWords ?? []), "leaving it out"] } : excess
  }

  #open(limit: object): readonly [LimitKind | undefined, never] {
    const given = whenGiven(limit)
    // The kind is found by this limit's own key, so it takes this limit.
    return [given && this.#kinds.find(({ key }) => key in given), given as never]
  }
}
