import type { ClaudeNames, Meaning } from "../../project/claude-names.js"
import type { Finding, Position } from "../../project/project-error.js"

/** An error does not do what it says. A warning does, but gives more or guards less than it seems to. */
export type Severity = "error" | "warning"

export interface LintFinding extends Finding {
  readonly severity: Severity
}

export type Remark = Omit<LintFinding, keyof Position>

export const error = (message: string, hint?: string): Remark => ({ severity: "error", message, hint })
export const warning = (message: string, hint?: string): Remark => ({ severity: "warning", message, hint })

/** What one run has found so far. */
export class Report {
  readonly findings: LintFinding[] = []
  /** Servers that files name and the project does not, such as a user's own. */
  readonly unknownServers = new Set<string>()
  /** Servers of the project whose tools are named, but have not been synced. */
  readonly unsyncedServers = new Set<string>()

  add(position: Position, remark: Remark | undefined): void {
    if (remark) this.findings.push({ ...position, ...remark })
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
