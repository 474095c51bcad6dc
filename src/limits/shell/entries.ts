import { standardised } from "../../runtime/readers.js"

const NEAREST = 3
/** As wide as zsh takes it, which has names in other alphabets. */
export const ASSIGNMENT = /^[\p{L}\p{N}_]+\+?=/u

export type Matcher = (words: readonly string[]) => boolean

export const readEntries = standardised(
  'plain words such as "git status" or "CI=1 npm test", or "git diff *" for further arguments,',
  (text) => {
    const words = text.trim().split(/[ \t]+/)
    const fixed = words.length > 1 && words.at(-1) === "*" ? words.slice(0, -1) : words
    return (
      fixed.every((word) => /^(?!~)[\p{L}\p{N}_@%+=:,./~^-]+$/u.test(word)) &&
      // "CI=1 *" would allow every program.
      (fixed === words || fixed.some((word) => !ASSIGNMENT.test(word))) && [words.join(" ")]
    )
  },
)

/** An entry is the whole command, but for a last "*", which stands for any further arguments. */
export function matcher(listed: readonly string[]): Matcher {
  const entries = listed.map((entry) => entry.split(" "))
  return (words) =>
    entries.some((entry) => {
      const fixed = entry.at(-1) === "*" ? entry.length - 1 : Math.max(entry.length, words.length)
      for (let at = 0; at < fixed; at++) if (entry[at] !== words[at]) return false
      return true
    })
}

/** The few entries that begin most like `command`, with or without their variables. */
export function nearestEntries(entries: readonly string[], command: string): readonly string[] {
  const bare = (text: string): string => text.replace(/^(\w+=\S* )+/, "")
  const wanted = bare(command)
  const scored = entries.map((entry) => {
    const text = bare(entry)
    let shared = 0
    while (shared < text.length && text[shared] === wanted[shared]) shared++
    return { entry, shared }
  })
  return scored
    .sort((a, b) => b.shared - a.shared)
    .slice(0, NEAREST)
    .map(({ entry }) => entry)
}
