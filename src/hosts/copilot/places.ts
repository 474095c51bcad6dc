import { compiled, type Project } from "../../project/config.js"
import { GITHUB_SERVER, searchesFreely } from "./tools.js"

/** A subagent needs a file. So does an agent that Copilot would otherwise find in Claude's, and let a person pick. */
export function hasFile({ data, policy }: Project, name: string): boolean {
  const isSubagent = Object.values(data.agents).some(({ subagents }) => subagents?.includes(name))
  return isSubagent || (name !== data.main && policy.agents[name]?.agentFile !== undefined)
}

/** Must web search be kept from this agent? */
export function lacksSearch({ data }: Project, name = data.main): boolean {
  const grant = name === undefined ? undefined : compiled(data).grants[name]
  return grant !== undefined && data.mode !== "observe" && !searchesFreely(grant)
}

/** Where the project's files hold an agent, if they do. */
export function placeOf(project: Project, name: string): string | undefined {
  const { data } = project
  const isMain = name === data.main
  if (!data.hosts?.includes("copilot") || !(isMain || hasFile(project, name))) return undefined
  const place = `copilot, as ${isMain ? "the main agent" : "a subagent"}`
  if (data.mode === "observe") return place
  const visible = isMain
    ? "other tools are visible and refused, unless toolcrib run starts it"
    : "some other tools may be visible and refused"
  const losesSearch =
    compiled(data).grants[name]?.can("WebSearch") && (lacksSearch(project) || lacksSearch(project, name))
  return `${place}: ${visible}${losesSearch ? "; it has no web search" : ""}`
}

export function notice(project: Project): string | undefined {
  const { main, mode } = project.data
  if (main === undefined || mode === "observe") return undefined
  const server = lacksSearch(project)
    ? ` Its ${GITHUB_SERVER} is off in this project, as it brings a web search that no hook may see.`
    : ""
  return `In copilot, ungranted tools are visible and refused, and only once you trust the folder. toolcrib run copilot hides them, and needs no trust.${server}`
}
