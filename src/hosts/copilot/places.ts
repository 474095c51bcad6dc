import type { Project } from "../../project/config.js"
import type { PolicyData } from "../../runtime/policy-data.js"

export function isSubagent({ agents }: PolicyData, name: string): boolean {
  return Object.values(agents).some(({ subagents }) => subagents?.includes(name))
}

/** Where the project's files hold an agent, if they do. */
export function placeOf({ data, policy }: Project, name: string): string | undefined {
  if (!data.hosts?.includes("copilot")) return undefined
  if (name === data.main)
    return "copilot, as the main agent: other tools are visible and refused, unless toolcrib run starts it"
  const hasFile = isSubagent(data, name) || policy.agents[name]?.agentFile !== undefined
  return hasFile ? "copilot, as a subagent: some other tools may be visible and refused" : undefined
}
