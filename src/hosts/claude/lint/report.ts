import type { Position, Unplaced } from "../../../project/project-error.js"
import { type Edit, error, type LintFinding, type LintReport, warning } from "../../../review/lint.js"
import { quote } from "../../../runtime/text.js"
import type { ClaudeNames, Meaning, Nothing } from "../project/names.js"

/** What is wrong with one key, value, name or rule. */
export interface Verdict extends Unplaced {
  /** What to write in its place, if that is beyond doubt. The empty text removes it. */
  readonly rewrite?: string | undefined
}

/** The edit that makes a rewrite in one place, unless that cannot be done without harm to what surrounds it. */
export type Rewriter = (rewrite: string) => Edit | undefined

/** What one run has found so far. */
export class Report implements LintReport {
  readonly findings: LintFinding[] = []
  readonly unknownServers = new Set<string>()
  readonly unsyncedServers = new Set<string>()

  add(position: Position, verdict: Verdict | undefined, rewriter?: Rewriter): void {
    if (!verdict) return
    const { rewrite, ...found } = verdict
    const edit = rewrite === undefined ? undefined : rewriter?.(rewrite)
    this.findings.push({ ...position, ...found, ...(edit && { fix: [edit] }) })
  }

  /** What a name means, noting the servers against which it could not be checked. */
  meaningOf(names: ClaudeNames, name: string): Meaning {
    const meaning = names.meaningOf(name)
    if (meaning.kind === "mcp" && !meaning.known) this.unknownServers.add(meaning.server)
    else if (meaning.kind === "mcp" && meaning.tool !== undefined && !names.isSynced(meaning.server))
      this.unsyncedServers.add(meaning.server)
    return meaning
  }
}

export function wrongKey(key: string, hint: string, effect = ", which Claude ignores"): Unplaced {
  return error(`wrong key ${quote(key)}${effect}`, hint)
}

export function doubtful(name: string, doubt: string): Unplaced {
  return warning(`${quote(name)} is ${doubt}`, "Remove it, unless your Claude Code has such a tool.")
}

export function repeatedKey(key: string): Unplaced {
  return error(`${quote(key)} is set again below, and only that counts`, "Merge the two.")
}

export function dead(rule: string, why: string, hint: string): Unplaced {
  return error(`${quote(rule)} has no effect: ${why}`, hint)
}

export function skipped(rule: string, why: string, hint: string): Unplaced {
  return error(`Claude skips ${quote(rule)}: ${why}`, hint)
}

export function use(rule: string): string {
  return `Use ${quote(rule)}.`
}

/** A retired name can go, unless it is all that tells of a wish for its successor. */
export function isSpare({ retired }: Nothing, isListed: (name: string) => boolean): boolean {
  return retired !== undefined && (retired.successor === undefined || isListed(retired.successor))
}
