import { claudeCode, definePolicy, mcpServer, registry } from "toolcrib"
import { compilePolicy } from "toolcrib/hierarchy"
import { coordinator, willow } from "toolcrib/presets"

export const github = mcpServer("github", ["listRepos", "createIssue", "createPullRequest", "deleteRepo"], {
  app: "GitHub",
  aliases: { openIssue: "createIssue" },
  retired: ["starRepo"],
})
export const linear = mcpServer("linear", ["createIssue"], { app: "Linear" })
export const slack = mcpServer("slack", ["sendMessage"], { app: "Slack" })

export const tools = registry([claudeCode, willow, coordinator, github, linear, slack], {
  retired: ["jira.*"],
})

export const grantsOf = (agents, rest = {}) =>
  compilePolicy(definePolicy({ registry: tools, agents, ...rest }))

/** The grant of one agent with these tools and fields. */
export const grantOf = (ids, fields = {}) => grantsOf({ agent: { role: tools.role(ids), ...fields } }).agent

export function thrown(action) {
  try {
    action()
  } catch (error) {
    return error
  }
  throw new Error("nothing was thrown")
}
