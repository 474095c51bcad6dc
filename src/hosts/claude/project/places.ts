import type { Project } from "../../../project/config.js"
import type { PolicyData } from "../../../runtime/policy-data.js"

/** Is it the main agent, or anybody's subagent? */
export function needsFile({ main, agents }: PolicyData, name: string): boolean {
  return name === main || Object.values(agents).some(({ subagents }) => subagents?.includes(name))
}

/** Where the project's files hold an agent, if they do. */
export function placeOf({ data, policy }: Project, name: string): string | undefined {
  const hasFile = policy.agents[name]?.agentFile !== undefined
  if (!data.hosts?.includes("claude")) return hasFile ? "claude, by the list in its agent file" : undefined
  if (name === data.main) return "claude, as the main agent"
  return hasFile || needsFile(data, name) ? "claude, as a subagent" : undefined
}
