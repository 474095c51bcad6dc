import { compiled, type Project } from "../../project/config.js"
import { mayNeedApproval } from "../../runtime/needs.js"
import { quote } from "../../runtime/text.js"
import { HOST } from "./names.js"

/** The project's files hold only `main`. */
export function placeOf({ data }: Project, agent: string): string | undefined {
  const grant = agent === data.main ? compiled(data).grants[agent] : undefined
  if (!grant || data.mode === "observe") return grant && HOST
  const shortfalls = [
    ...(grant.can("Agent") ? ["it can start no subagents"] : []),
    ...(grant.tools.some((tool) => mayNeedApproval(grant, tool))
      ? ["a call that needs approval is refused, except in toolcrib run"]
      : []),
  ]
  return shortfalls.length > 0 ? `${HOST}, where ${shortfalls.join(" and ")}` : HOST
}

export function notice(project: Project): string | undefined {
  const { main } = project.data
  const place = main && placeOf(project, main)
  return place && place !== HOST ? `Agent ${quote(main)} is held on ${place}.` : undefined
}
