import type { Locate } from "../../../project/positions.js"
import type { Unplaced } from "../../../project/project-error.js"
import { error } from "../../../review/lint.js"
import { groupBy } from "../../../runtime/lists.js"
import { quote } from "../../../runtime/text.js"
import { type Entry, type FrontMatter, fieldOf } from "../project/front-matter.js"
import { type Report, repeatedKey, type Verdict, wrongKey } from "./report.js"
import { entryRewriter, keyRewriter } from "./rewriters.js"

/** A Markdown file with front matter. */
export interface Page {
  readonly text: string
  readonly frontMatter: FrontMatter
  readonly locate: Locate
}

export interface KeyRules {
  /** The key that Claude reads and that the author meant. Any other key is none of lint's business. */
  meantBy(key: string): string | undefined
  /** Whether renaming a key is sure to do what its author meant. */
  isCertain(key: string, meant: string): boolean
  /** What follows when Claude does not find a key. */
  effectOfMissing?(meant: string): string | undefined
}

/** Reports the keys that are misnamed or repeated. */
export function lintKeys(report: Report, { text, frontMatter, locate }: Page, rules: KeyRules): void {
  const fields = frontMatter.fields.flatMap((field) => {
    const meant = rules.meantBy(field.key)
    return meant === undefined ? [] : { field, meant }
  })
  for (const [meant, rivals] of groupBy(fields, ({ meant }) => meant)) {
    const counted = rivals.findLast(({ field }) => field.key === meant)?.field
    for (const { field } of rivals.filter(({ field }) => field !== counted)) {
      const { key, keyStart } = field
      const hint = counted ? `Merge it into ${quote(meant)}.` : `Write ${quote(meant)}.`
      const rewrite = rivals.length === 1 && rules.isCertain(key, meant) ? meant : undefined
      const verdict =
        key === meant ? repeatedKey(key) : { ...wrongKey(key, hint, rules.effectOfMissing?.(meant)), rewrite }
      report.add(locate(keyStart), verdict, keyRewriter(text, field))
    }
  }
}

export function judgeListShape(key: string, value: unknown): Unplaced | undefined {
  const odd = [value].flat().find((item) => item != null && typeof item !== "string")
  if (odd === undefined) return undefined
  return error(
    `Claude reads no tool from ${quote(odd)} in ${key}`,
    `Write names, as in "${key}: Read, Grep".`,
  )
}

/** An entry that is not one, because the list did not split as its author thought. */
export function judgeSplit(text: string): Unplaced | undefined {
  if (text.startsWith("#"))
    return error(
      "Claude reads this comment as more tools, since the front matter is not strict YAML",
      "Give it a line of its own.",
    )
  return /^[^(]*\s/.test(text)
    ? error(`Claude reads ${quote(text)} as one name`, "Put commas between the names.")
    : undefined
}

/** The entries that count, up to and including the start of a comment, whose words are not told one by one. */
export function beforeComment(entries: readonly Entry[]): readonly Entry[] {
  const comment = entries.findIndex(({ text }) => text.startsWith("#"))
  return comment < 0 ? entries : entries.slice(0, comment + 1)
}

/** Reports the verdict on each entry of a list. Its last entry is never removed, since no list is not an empty one. */
export function addEntries(
  report: Report,
  { text, frontMatter, locate }: Page,
  key: string,
  entries: readonly Entry[],
  verdicts: readonly (Verdict | undefined)[],
): void {
  const field = fieldOf(frontMatter, key)
  const emptied = verdicts.every((verdict) => verdict?.rewrite === "")
  for (const [at, entry] of entries.entries())
    report.add(locate(entry.offset), verdicts[at], emptied ? undefined : entryRewriter(text, field, entry))
}
