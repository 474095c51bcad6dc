import type { Finding, Position, Unplaced } from "../../../project/project-error.js"
import { error, type LintReport } from "../../../review/lint.js"
import { quote } from "../../../runtime/text.js"
import type { ClaudeNames, Meaning } from "../project/names.js"

/** What one run has found so far. */
export class Report implements LintReport {
  readonly findings: Finding[] = []
  readonly unknownServers = new Set<string>()
  readonly unsyncedServers = new Set<string>()

  add(position: Position, found: Unplaced | undefined): void {
    if (found) this.findings.push({ ...position, ...found })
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

export function repeatedKey(key: string): Unplaced {
  return error(`${quote(key)} is set again below, and only that counts`, "Merge the two.")
}
