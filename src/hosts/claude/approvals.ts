import { fileAccessOf } from "../../runtime/file-tools.js"
import { dataOf, type Team } from "./team.js"

/** In plan mode Claude stops other tools that change things, but lets these run if they are approved. */
export const BEYOND_PLANNING = ["Bash", "Monitor", "PowerShell", "Workflow"]

/** The tools with a limit or an approval on them. Only the hook approves these, so without it they stay shut. */
export function approvedByHook(team: Team, planning: boolean): ReadonlySet<string> {
  const ids = team.members.flatMap((member) => {
    const { confirm = [], limits = {} } = dataOf(member)
    return [
      ...confirm,
      ...Object.keys(limits),
      ...(planning ? BEYOND_PLANNING.filter((id) => member.can(id)) : []),
    ]
  })
  return new Set(ids.filter((id) => !fileAccessOf(id)).map((id) => team.names.spell(id)))
}

/**
 * What runs without a prompt. A file tool that is approved by name reaches any path, so the reading tools, which
 * need no approval in the working directory, are left out, and the writing tools are approved by path.
 */
export function approvedInAdvance(team: Team, planning = false): string[] {
  const hooked = approvedByHook(team, planning)
  const named = team.tools.filter((tool) => !fileAccessOf(tool) && !hooked.has(tool))
  return writes(team) ? [...named, "Edit(./**)"] : named
}

export function writes(team: Team): boolean {
  return team.tools.some((tool) => fileAccessOf(tool) === "write")
}
