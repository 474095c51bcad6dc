import { isRecord } from "./lists.js"
import { type Nearest, nearestWithinBudget } from "./nearest.js"
import { quote } from "./text.js"

/** Where in the input something is: the keys that lead to it, and the same in words. */
export interface Place {
  readonly path: readonly (string | number)[]
  readonly where: string
  /** In a level: its name, or its position if it has none. */
  readonly level?: string
  readonly field?: string
}

/** One thing wrong with an input. */
export interface Problem extends Omit<Place, "where"> {
  readonly message: string
  readonly hint?: string
  readonly value?: unknown
  /** What kind of name `value` failed to be: "tool", "key", "agent" and so on. */
  readonly unknown?: string
  readonly nearest?: string
}

export const PROBLEMS_SHOWN = 50

/** Past this many, an input is junk, and its further problems would only fill memory. */
const PROBLEMS_KEPT = 10_000

export function inside(place: Place, ...keys: readonly (string | number)[]): Place {
  return { ...place, path: [...place.path, ...keys] }
}

/** Gathers what is wrong with an input, so that one error can tell all of it. */
export class Problems {
  readonly found: Problem[] = []
  #nearest: Nearest | undefined

  add({ where, ...place }: Place, what: string, facts?: Partial<Problem>): void {
    if (this.found.length < PROBLEMS_KEPT)
      this.found.push({ ...place, message: `${what} in ${where}`, ...facts })
  }

  unknown(place: Place, kind: string, value: unknown, known: Iterable<string>, otherwise?: string): void {
    if (this.found.length >= PROBLEMS_KEPT) return
    this.#nearest ??= nearestWithinBudget()
    const near = typeof value === "string" ? this.#nearest(value, known) : undefined
    const hint = near === undefined ? otherwise : `Did you mean ${quote(near)}?`
    this.add(place, `unknown ${kind} ${quote(value)}`, { unknown: kind, value, nearest: near, hint })
  }

  expected(place: Place, what: string, value: unknown): void {
    this.add(place, `expected ${what} but found ${quote(value)}`, { value })
  }

  /** The fields of `value`, after reporting any that is not among `keys`. */
  fields(place: Place, value: unknown, keys?: readonly string[]): Record<string, unknown> {
    if (!isRecord(value)) {
      this.expected(place, "an object", value)
      return {}
    }
    for (const key of keys ? Object.keys(value) : []) {
      if (keys && !keys.includes(key)) this.unknownKey(place, key, keys)
    }
    return value
  }

  unknownKey(place: Place, key: string, keys: readonly string[]): void {
    this.unknown(inside(place, key), "key", key, keys, `The keys are ${keys.join(", ")}.`)
  }

  /** `value` if it is a list of strings. Otherwise the fault is reported and the list is empty. */
  strings(place: Place, value: unknown): readonly string[] {
    let fine = Array.isArray(value)
    if (!fine) this.expected(place, "a list of strings", value)
    for (const [at, item] of fine ? (value as unknown[]).entries() : []) {
      if (typeof item === "string") continue
      this.expected(inside(place, at), "a string", item)
      fine = false
    }
    return fine ? (value as string[]) : []
  }
}

/** The place of a level in a list of levels. It goes by its name, or else by its number. */
export function levelPlace(level: unknown, at: number): Place & { readonly level: string } {
  const name = isRecord(level) && typeof level.name === "string" ? level.name : undefined
  return {
    path: ["levels", at],
    where: `level ${name ? quote(name) : at + 1}`,
    level: name || `level ${at + 1}`,
  }
}
