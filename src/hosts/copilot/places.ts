import { compiled, type Project } from "../../project/config.js"
import { searchesFreely } from "./tools.js"

/** A subagent needs a file. So does an agent that Copilot would otherwise find in Claude's, and let a person pick. */
export function hasFile({ data, policy }: Project, name: string): boolean {
  const isSubagent = Object.values(data.agents).some(({ subagents }) => subagents?.includes(name))
  return isSubagent || (name !== data.main && policy.agents[name]?.agentFile !== undefined)
}

/** Where the project's files hold an agent, if they do. */
export function placeOf(project: Project, name: string): string | undefined {
  const { data } = project
  if (!data.hosts?.includes("copilot")) return undefined
  const { grants } = compiled(data)
  const searchers = [name, data.main ?? name].flatMap((each) => grants[each] ?? [])
  const lacks =
    grants[name]?.can("WebSearch") && !searchers.every(searchesFreely) ? "; it has no web search" : ""
  if (name === data.main)
    return `copilot, as the main agent: other tools are visible and refused, unless toolcrib run starts it${lacks}`
  return hasFile(project, name)
    ? `copilot, as a subagent: some other tools may be visible and refused${lacks}`
    : undefined
}
