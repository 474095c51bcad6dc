import { isRecord } from "./lists.js"
import { type Nearest, nearestWithinBudget } from "./nearest.js"
import { quote } from "./text.js"

export type Path = readonly (string | number)[]

/** A place in words. */
export interface Wording {
  readonly where: string
  /** In a level: its name, or its position if it has none. */
  readonly level?: string
  readonly field?: string
}

/** Where in an input something is. A step down costs next to nothing, since it is put in words only for a problem. */
export type Place =
  | { readonly path: Path; readonly where: string | ((path: Path) => Wording) }
  | { readonly parent: Place; readonly key: string | number; readonly where?: string }

/** One thing wrong with an input. */
export interface Problem extends Omit<Wording, "where"> {
  readonly path: Path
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

export function inside(parent: Place, key: string | number): Place {
  return { parent, key }
}

/** The keys that lead to a place, and the nearest words for it. */
export function resolvePlace(place: Place, below: Path = []): Wording & { readonly path: Path } {
  if ("parent" in place) {
    const outer = resolvePlace(place.parent, [place.key, ...below])
    return { ...outer, where: place.where ?? outer.where }
  }
  const path = [...place.path, ...below]
  return { path, ...(typeof place.where === "string" ? { where: place.where } : place.where(path)) }
}

/** Gathers what is wrong with an input, so that one error can tell all of it. */
export class Problems {
  readonly found: Problem[] = []
  #nearest: Nearest | undefined

  add(place: Place, what: string, facts?: Partial<Problem>): void {
    if (this.found.length >= PROBLEMS_KEPT) return
    const { where, ...located } = resolvePlace(place)
    this.found.push({ ...located, message: `${what} in ${where}`, ...facts })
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
    if (keys) for (const key in value) if (!keys.includes(key)) this.unknownKey(place, key, keys)
    return value
  }

  unknownKey(place: Place, key: string, keys: readonly string[]): void {
    this.unknown(
      { ...inside(place, key), where: resolvePlace(place).where },
      "key",
      key,
      keys,
      `The keys are ${keys.join(", ")}.`,
    )
  }

  /** `value` if it is a list of strings. Otherwise the fault is reported and the list is empty. */
  strings(place: Place, value: unknown): readonly string[] {
    if (!Array.isArray(value)) {
      this.expected(place, "a list of strings", value)
      return []
    }
    let fine = true
    for (let at = 0; at < value.length; at++) {
      if (typeof value[at] === "string") continue
      this.expected(inside(place, at), "a string", value[at])
      fine = false
    }
    return fine ? value : []
  }
}

/** A level goes by its name, or else by its number in the list. */
export function levelWording(level: unknown, at: number): Wording & { readonly level: string } {
  const name = isRecord(level) && typeof level.name === "string" ? level.name : undefined
  return { where: `level ${name ? quote(name) : at + 1}`, level: name || `level ${at + 1}` }
}
