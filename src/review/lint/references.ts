import type { ClaudeNames } from "../../project/claude-names.js"
import { parseRule } from "../../project/claude-rule.js"
import { slipOf } from "../../project/slip.js"
import { claudeCode } from "../../registry/claude-code.js"
import { quote } from "../../runtime/text.js"
import { error, type Remark } from "./report.js"

// A user or a plugin may configure more agents and servers, so only a slip for one of the project's is an error.

const BUILT_IN_AGENTS = ["claude", "Explore", "general-purpose", "Plan", "statusline-setup"]

function judgeAgent(name: string, agents: ReadonlySet<string>, effect: string): Remark | undefined {
  // With a colon it is a plugin's agent, or an argument as in Agent(model:opus).
  if (agents.has(name) || BUILT_IN_AGENTS.includes(name) || name.includes(":")) return undefined
  const meant = slipOf(name, agents)
  return meant ? error(`unknown agent ${quote(name)}, ${effect}`, `Did you mean ${quote(meant)}?`) : undefined
}

export function judgeMainAgent(name: string, agents: ReadonlySet<string>): Remark | undefined {
  return judgeAgent(name, agents, "so the session has every tool")
}

export function judgeAgentRule(text: string, agents: ReadonlySet<string>): Remark | undefined {
  const { tool = "", scope } = parseRule(text) ?? {}
  return scope && (claudeCode.aliases[tool] ?? tool) === "Agent"
    ? judgeAgent(scope, agents, "so this rule has no effect")
    : undefined
}

export function judgeListedServer(name: string, names: ClaudeNames): Remark | undefined {
  const meant = names.serverMeantBy(name)
  return meant
    ? error(`unknown server ${quote(name)}, so this entry has no effect`, `Did you mean ${quote(meant)}?`)
    : undefined
}
