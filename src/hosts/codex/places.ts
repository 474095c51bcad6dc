import { compiled, type Project } from "../../project/config.js"
import { mayNeedApproval } from "../../runtime/needs.js"
import { quote } from "../../runtime/text.js"
import { grantedBuiltIns } from "../coding/built-ins.js"
import { ALWAYS_VISIBLE, BUILT_INS, HOST, searchesFreely } from "./tools.js"

/** The project's files hold only `main`. */
export function placeOf({ data }: Project, agent: string): string | undefined {
  const grant = agent === data.main && data.hosts?.includes(HOST) ? compiled(data).grants[agent] : undefined
  if (!grant || data.mode === "observe") return grant && HOST
  const granted = grantedBuiltIns(BUILT_INS, grant)
  const visible = ALWAYS_VISIBLE.filter((name) => !granted.includes(name))
  const asks = grant.tools.some((tool) => mayNeedApproval(grant, tool))
  return [
    `${HOST}, where these are visible and refused: ${visible.join(", ")}, the terminal's thread tools and ungranted MCP tools`,
    ...(grant.can("Read") && !grant.can("Bash") ? ["it reads no text files without Bash"] : []),
    ...(grant.can("WebSearch") && !searchesFreely(grant) ? ["it has no web search"] : []),
    ...(grant.can("Agent") ? ["it starts no subagents"] : []),
    ...(asks ? ["a call that needs approval is refused"] : []),
  ].join("; ")
}

export function notice(project: Project): string | undefined {
  const { main, mode } = project.data
  if (main === undefined)
    return "The policy has no main, so plain codex is not held. Start an agent with toolcrib run codex <agent>."
  return mode === "observe"
    ? undefined
    : `Agent ${quote(main)} is held on ${placeOf(project, main)}. Codex asks each person to trust the project and its hooks.`
}
