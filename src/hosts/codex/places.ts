import { compiled, type Project } from "../../project/config.js"
import type { CompiledGrant } from "../../runtime/compiled-grant.js"
import { mayNeedApproval } from "../../runtime/needs.js"
import { quote, quoteAll } from "../../runtime/text.js"
import { grantedBuiltIns } from "../coding/built-ins.js"
import { ALWAYS_VISIBLE, BUILT_INS, HOST, searchesFreely } from "./tools.js"

const readsNoText = (grant: CompiledGrant): boolean => grant.can("Read") && !grant.can("Bash")
const TO_READ = "Codex reads text files only with its shell: grant Bash, with files: { write: [] }."

/** The project's files hold only `main`. */
export function placeOf({ data }: Project, agent: string): string | undefined {
  const grant = compiled(data).grants[agent]
  const isMain = agent === data.main
  if (!grant || data.mode === "observe") return isMain ? HOST : undefined
  const granted = grantedBuiltIns(BUILT_INS, grant)
  const visible = ALWAYS_VISIBLE.filter((name) => !granted.includes(name)).join(", ")
  const asks = grant.tools.some((tool) => mayNeedApproval(grant, tool))
  return [
    isMain
      ? `${HOST}, where these are visible and refused: ${visible}, the terminal's thread tools and ungranted MCP tools`
      : `${HOST} by toolcrib run, where these are visible and refused: ${visible}`,
    ...(readsNoText(grant) ? ["it reads no text files without Bash"] : []),
    ...(grant.can("WebSearch") && !searchesFreely(grant) ? ["it has no web search"] : []),
    ...(grant.can("Agent") ? ["it starts no subagents"] : []),
    ...(asks ? ["nobody can be asked for an approval"] : []),
  ].join("; ")
}

export function notice(project: Project): string | undefined {
  const { main, mode } = project.data
  const blind = Object.values(compiled(project.data).grants).filter(readsNoText)
  const ofMain =
    main === undefined
      ? "The policy has no main, so plain codex is not held. Start an agent with toolcrib run codex <agent>: a few ungranted tools are then visible and refused."
      : `Agent ${quote(main)} is held on ${placeOf(project, main)}. Codex asks each person to trust the project and its hooks.`
  const ofOthers =
    blind.length > 0 ? ` For ${quoteAll(blind.map(({ name }) => name))}, note that ${TO_READ}` : ""
  return mode === "observe" ? undefined : ofMain + ofOthers
}

export function noticeAtStart(grant: CompiledGrant): string | undefined {
  return readsNoText(grant) && grant.agent.policy.data.mode !== "observe"
    ? `Agent ${quote(grant.name)} can read only images. ${TO_READ}`
    : undefined
}
