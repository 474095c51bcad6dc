import type { Unplaced } from "../../../project/project-error.js"
import { claudeCode } from "../../../registry/claude-code.js"
import { didYouMean, likelyTypo } from "../../../review/likely-typo.js"
import { error } from "../../../review/lint.js"
import { quote } from "../../../runtime/text.js"
import type { ClaudeNames } from "../project/names.js"
import { parseRule } from "../project/rule.js"

// A user or a plugin may configure more agents and servers, so only a typo for one of the project's is an error.

const BUILT_IN_AGENTS = ["claude", "Explore", "general-purpose", "Plan", "statusline-setup"]

function judgeAgent(name: string, agents: ReadonlySet<string>, effect: string): Unplaced | undefined {
  // With a colon it is a plugin's agent, or an argument as in Agent(model:opus).
  if (agents.has(name) || BUILT_IN_AGENTS.includes(name) || name.includes(":")) return undefined
  const meant = likelyTypo(name, agents)
  return meant ? error(`unknown agent ${quote(name)}, ${effect}`, didYouMean(meant)) : undefined
}

export function judgeMainAgent(name: string, agents: ReadonlySet<string>): Unplaced | undefined {
  return judgeAgent(name, agents, "so the session has every tool")
}

export function judgeAgentRule(text: string, agents: ReadonlySet<string>): Unplaced | undefined {
  const { tool = "", scope } = parseRule(text) ?? {}
  return scope && (claudeCode.aliases[tool] ?? tool) === "Agent"
    ? judgeAgent(scope, agents, "so this rule has no effect")
    : undefined
}

export function judgeListedServer(name: string, names: ClaudeNames): Unplaced | undefined {
  const meant = names.serverMeantBy(name)
  return meant
    ? error(`unknown server ${quote(name)}, so this entry has no effect`, didYouMean(meant))
    : undefined
}
