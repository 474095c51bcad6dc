import { fileAccessOf } from "../../runtime/file-tools.js"
import { dataOf, type Team } from "./team.js"

/** The tools with a limit or an approval on them. Only the hook approves these, so without it they stay shut. */
export function approvedByHook(team: Team): ReadonlySet<string> {
  const ids = team.members.flatMap((member) => {
    const { confirm = [], limits = {} } = dataOf(member)
    return [...confirm, ...Object.keys(limits)]
  })
  return new Set(ids.filter((id) => !fileAccessOf(id)).map((id) => team.spell(id)))
}

/**
 * What runs without a prompt. A file tool that is approved by name reaches any path, so the reading tools, which
 * need no approval in the working directory, are left out, and the writing tools are approved by path.
 */
export function approvedInAdvance(team: Team): string[] {
  const hooked = approvedByHook(team)
  const named = team.tools.filter((tool) => !fileAccessOf(tool) && !hooked.has(tool))
  return writes(team) ? [...named, "Edit(./**)"] : named
}

export function writes(team: Team): boolean {
  return team.tools.some((tool) => fileAccessOf(tool) === "write")
}
