import { readFileSync, realpathSync } from "node:fs"
import * as Effect from "effect/Effect"
import { attempt } from "../project/files.js"
import type { CannotRunError } from "../project/project-error.js"
import { groupBy } from "../runtime/lists.js"
import { byPlace, type Edit, type LintFinding, type LintResult, warning } from "./lint.js"

/** One fix can uncover another, as when a key is renamed and its list is read at last. */
const MOST_ROUNDS = 8

const NOT_UTF_8 = warning("--fix left this file alone, since it is not UTF-8", "Save it as UTF-8.")

/** Applies every fix that `lint` offers. Gives what is left, and the findings that were fixed. */
export const lintAndFix = Effect.fnUntraced(function* (
  lint: Effect.Effect<LintResult, CannotRunError>,
): Effect.fn.Return<LintResult & { readonly fixed: readonly LintFinding[] }, CannotRunError> {
  let fixed: readonly LintFinding[] = []
  const unfit = new Set<string>()
  for (let round = 0; ; round++) {
    const result = yield* lint
    const fixable = result.findings.filter(({ fix }) => fix && round < MOST_ROUNDS)
    const seen = new Set<string>()
    const before = fixed.length
    for (const [file, findings] of groupBy(fixable, ({ file }) => file)) {
      const applied = yield* attempt(`fix ${file}`, () => fixFile(file, findings, seen))
      if (applied) fixed = fixed.concat(applied)
      else unfit.add(file)
    }
    if (fixed.length > before) continue
    const told = [...unfit].map((file) => ({ file, ...NOT_UTF_8 }))
    return { ...result, findings: [...result.findings, ...told].sort(byPlace), fixed }
  }
})

/** The findings that it fixed, or `undefined` if the file's bytes would not survive a rewrite. */
async function fixFile(
  file: string,
  findings: readonly LintFinding[],
  seen: Set<string>,
): Promise<readonly LintFinding[] | undefined> {
  // Through a link, one file is linted under two names.
  const path = realpathSync(file)
  if (seen.has(path)) return []
  seen.add(path)
  const bytes = readFileSync(path)
  const encoding = bytes[0] === 0xff && bytes[1] === 0xfe ? "utf16le" : "utf8"
  const source = bytes.toString(encoding)
  if (!Buffer.from(source, encoding).equals(bytes)) return undefined

  const { text, applied } = edited(source, findings)
  const { writeFile } = await import("atomically")
  if (applied.length > 0) await writeFile(path, Buffer.from(text, encoding), { timeout: 1000 })
  return applied
}

/** A fix that overlaps an earlier one waits for the next round. */
export function edited(
  source: string,
  findings: readonly LintFinding[],
): { readonly text: string; readonly applied: readonly LintFinding[] } {
  const applied: LintFinding[] = []
  let [text, done] = ["", 0]
  const fits = ({ at, was }: Edit): boolean => at >= done && source.startsWith(was, at)
  for (const finding of findings) {
    if (!finding.fix?.every(fits)) continue
    for (const edit of finding.fix) {
      text += source.slice(done, edit.at) + edit.text
      done = edit.at + edit.was.length
    }
    applied.push(finding)
  }
  return { text: text + source.slice(done), applied }
}
