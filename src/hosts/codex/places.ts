import { compiled, type Project } from "../../project/config.js"
import type { CompiledGrant } from "../../runtime/compiled-grant.js"
import { UnenforceableError } from "../../runtime/errors.js"
import { mayNeedApproval } from "../../runtime/needs.js"
import { quote, quoteAll } from "../../runtime/text.js"
import { grantedBuiltIns } from "../coding/built-ins.js"
import { assertEnforceable } from "./enforceable.js"
import { ALWAYS_VISIBLE, BUILT_INS, HOST, observes, searchesFreely } from "./tools.js"

const readsNoText = (grant: CompiledGrant): boolean => grant.can("Read") && !grant.can("Bash")
const TO_READ = "Codex reads text files only with its shell. Grant Bash, which files then binds too."

/** The project's files hold only `main`. */
export function placeOf({ data }: Project, agent: string): string | undefined {
  const grant = compiled(data).grants[agent]
  const isMain = agent === data.main
  if (!grant || data.mode === "observe") return isMain ? HOST : undefined
  if (!isMain && !starts(grant)) return undefined
  const granted = grantedBuiltIns(BUILT_INS, grant)
  const visible = ALWAYS_VISIBLE.filter((name) => !granted.includes(name)).join(", ")
  const asks = grant.tools.some((tool) => mayNeedApproval(grant, tool))
  return [
    isMain
      ? `${HOST}, where these are visible and refused: ${visible}, the terminal's thread tools and ungranted MCP tools`
      : `${HOST} by toolcrib run, where a few other built-ins are visible and refused`,
    ...(readsNoText(grant) ? ["it reads no text files without Bash"] : []),
    ...(grant.can("WebSearch") && !searchesFreely(grant) ? ["it has no web search"] : []),
    ...(grant.can("Agent") ? ["it starts no subagents"] : []),
    ...(asks ? ["a call that needs approval is refused"] : []),
  ].join("; ")
}

export function notice(project: Project): string | undefined {
  const { main, mode } = project.data
  if (mode === "observe") return undefined
  const others = Object.values(compiled(project.data).grants).filter(({ name }) => name !== main)
  const naming = (test: (grant: CompiledGrant) => boolean, text: (names: string) => string): string[] => {
    const names = others.filter(test).map(({ name }) => name)
    return names.length > 0 ? [text(quoteAll(names))] : []
  }
  return [
    main === undefined
      ? "The policy has no main, so plain codex is not held. Start an agent with toolcrib run codex <agent>: a few ungranted tools are then visible and refused."
      : `Agent ${quote(main)} is held on ${placeOf(project, main)}. Codex asks each person to trust the project and its hooks.`,
    ...naming(
      (grant) => !starts(grant),
      (names) => `It cannot hold ${names}, and toolcrib run says why.`,
    ),
    ...naming(readsNoText, (names) => `There, ${names} can read only images: ${TO_READ}`),
  ].join(" ")
}

export function noticeAtStart(grant: CompiledGrant): string | undefined {
  return readsNoText(grant) && !observes(grant)
    ? `Agent ${quote(grant.name)} can read only images. ${TO_READ}`
    : undefined
}

function starts(grant: CompiledGrant): boolean {
  try {
    assertEnforceable(grant)
    return true
  } catch (error) {
    if (error instanceof UnenforceableError) return false
    throw error
  }
}
