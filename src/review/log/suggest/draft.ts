import { sorted } from "../../../runtime/lists.js"

/** An entry of a suggested list. `refused`: only refused calls need it, or today's config does not allow it. */
export interface Entry<Value = string> {
  readonly value: Value
  readonly refused: boolean
}

/** Why a logged value gets no entry. */
export const OWN_FILE = "it names one of the policy's own files"
export const HIDDEN_PART = "part of it is hidden"
export const FULL = "the list is at its cap"

/** Each entry once, the refused ones last. One that another `covers` is dropped. */
export function entriesOf(
  passed: readonly string[],
  refused: readonly string[],
  covers: (wide: string, narrow: string) => boolean,
): Entry[] {
  const needed = (list: readonly string[], others: readonly string[]): readonly string[] =>
    list.filter(
      (each) =>
        !others.some((other) => covers(other, each)) &&
        !list.some((other) => other !== each && covers(other, each) && !covers(each, other)),
    )
  const kept = needed(sorted(passed), [])
  return [
    ...kept.map((value) => ({ value, refused: false })),
    ...needed(sorted(refused), kept).map((value) => ({ value, refused: true })),
  ]
}
