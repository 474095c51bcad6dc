import { serverSpelling } from "../../../runtime/names.js"
import type { AgentFile } from "../project/agent-file.js"
import type { Entry } from "../project/front-matter.js"
import type { ClaudeNames } from "../project/names.js"
import { parseRule } from "../project/rule.js"

/** An entry of `tools` that stands for a tool, or may. */
export interface Listed extends Entry {
  readonly server?: string | undefined
  /** Without it, the whole server. */
  readonly tool?: string | undefined
  readonly scope?: string | undefined
  /** Why it may stand for nothing. It is kept, since that gives no tool and dropping it could take one. */
  readonly doubt?: string
}

export function listedBy(agent: AgentFile, project: ClaudeNames): readonly Listed[] {
  const names = project.with(agent.ownServers)
  return (agent.tools ?? []).flatMap((entry): Listed | [] => {
    const rule = parseRule(entry.text)
    if (!rule) return []
    const listed = { ...entry, scope: rule.scope === "*" ? undefined : rule.scope || undefined }
    const meaning = names.meaningOf(rule.tool)
    if (meaning.kind === "builtIn") return { ...listed, tool: meaning.id }
    if (meaning.kind === "mcp") return { ...listed, server: meaning.server, tool: meaning.tool }
    if (meaning.kind === "pattern") return []
    if (meaning.suspect !== undefined) {
      const real = names.with([meaning.suspect]).meaningOf(rule.tool)
      const meant = serverSpelling(names.serverMeantBy(meaning.suspect) ?? "")
      const doubt = `a tool of a server that is configured elsewhere, or a typo for one of ${meant}`
      return real.kind === "mcp" ? { ...listed, server: real.server, tool: real.tool, doubt } : []
    }
    return meaning.doubt ? { ...listed, tool: rule.tool, doubt: meaning.doubt } : []
  })
}
