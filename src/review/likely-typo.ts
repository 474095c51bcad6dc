import { stripVTControlCharacters } from "node:util"
import { quote } from "../runtime/text.js"

const SHORTEST = 4

function squeezed(name: string): string {
  return stripVTControlCharacters(name)
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, "")
}

/** They differ at most by case and punctuation, so there is no doubt that one stands for the other. */
export function spelledAlike(a: string, b: string): boolean {
  return squeezed(a) === squeezed(b)
}

/**
 * The candidate that differs from `name` only by case, punctuation and one typo. Stricter than
 * `nearest`, for names that may well be right: `gitlab` is no typo for `github`, nor `db2` for `db1`,
 * nor `db-uk` for `db-us`.
 */
export function likelyTypo(
  name: string,
  candidates: Iterable<string>,
  shortest: number = SHORTEST,
): string | undefined {
  const typed = squeezed(name)
  const all = [...candidates]
  return (
    all.find((each) => squeezed(each) === typed) ??
    all.find((each) => oneEditApart(typed, squeezed(each), shortest) && !differInShortSegment(name, each))
  )
}

/** Gives the key that was meant, even through a typo. `misnomers` has each key, with what people write for it. */
export function keysMeant(
  misnomers: Record<string, readonly string[]>,
): (written: string) => string | undefined {
  const keys = new Map(
    Object.entries(misnomers).flatMap(([key, names]) => [key, ...names].map((name) => [name, key])),
  )
  return (written) => keys.get(likelyTypo(written, keys.keys()) ?? "")
}

/** Punctuation, or the capital of a short ending as in `notesB`. */
const BETWEEN_SEGMENTS = /[^\p{L}\p{N}]+|(?<=\p{Ll})(?=\p{Lu}\p{L}{0,2}$)/u

/** A short segment is how siblings are told apart, so one letter there is no accident. */
function differInShortSegment(a: string, b: string): boolean {
  const segments = (name: string): string[] => name.split(BETWEEN_SEGMENTS).map(squeezed)
  const [left, right] = [segments(a), segments(b)]
  const [inLeft, inRight] = [new Set(left), new Set(right)]
  const differing = [...left, ...right].filter((each) => !inLeft.has(each) || !inRight.has(each))
  return differing.every((each) => each.length < SHORTEST)
}

function oneEditApart(a: string, b: string, shortest: number): boolean {
  const shorter = Math.min(a.length, b.length)
  if (shorter < shortest) return false
  let head = 0
  let tail = 0
  while (head < shorter && a[head] === b[head]) head++
  while (head + tail < shorter && a.at(-1 - tail) === b.at(-1 - tail)) tail++
  const [left, right] = [a.slice(head, a.length - tail), b.slice(head, b.length - tail)]
  const swapped = left.length === 2 && right === `${left[1]}${left[0]}`
  // Another first letter makes another word: notion, motion.
  if (head === 0 && left.length === 1 && right.length === 1) return false
  return (swapped || (left.length <= 1 && right.length <= 1)) && !/\d/.test(left + right)
}

export function didYouMean(name: string): string {
  return `Did you mean ${quote(name)}?`
}
