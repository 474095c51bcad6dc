import type { AgentDefinition, Options } from "@anthropic-ai/claude-agent-sdk"
import type { Team } from "./team.js"

/** The child that Claude starts when the model names none. */
export const DEFAULT_CHILD = "general-purpose"

export interface Lineup {
  readonly agent: string
  readonly agents: Record<string, AgentDefinition>
  /** The types that an agent without `subagents` may start. */
  readonly undeclared: readonly string[]
}

/**
 * Defines the main thread and every child as an agent with a list of tools: the one allowlist of Claude Code
 * 2.1.358 that covers MCP tools too. A child does not inherit its parent's list, so each gets its own.
 */
export function lineup(team: Team, given: Options["agents"] = {}): Lineup {
  const spare = team.open.length > 0 ? [DEFAULT_CHILD] : []
  const names = [...new Set([...team.declared.keys(), ...Object.keys(given), ...spare])]
  const undeclared = team.open.length > 0 ? names.filter((name) => !team.declared.has(name)) : []
  const startable = [...team.declared.keys(), ...undeclared]
  const unreadable = startable.find((name) => !/^(?!__proto__$)[^\s(),]([^(),\p{Cc}]*[^\s(),])?$/u.test(name))
  if (unreadable !== undefined)
    team.refuse(unreadable, "Claude cannot list a subagent of this name. Rename it.")

  const children = names.map((name): [string, AgentDefinition] => {
    const own = Object.hasOwn(given, name) ? given[name] : undefined
    const bounds = team.boundsOf(name)
    const holds = (tool: string): boolean => bounds.every((grant) => grant.can(tool))
    const widening = own?.tools?.some((tool) => !holds(tool))
      ? "tools"
      : (["memory", "mcpServers", "observer"] as const).find((key) => own?.[key] !== undefined)
    if (widening)
      team.refuse(`agents.${name}.${widening}`, "it gives a child tools beyond its grant. Remove it.")
    const prompt = "Do the task that you are given, then report back."
    return [
      name,
      {
        description: `The ${name} agent.`,
        prompt,
        ...own,
        tools: own?.tools?.map((tool) => team.spell(tool)) ?? team.tools.filter(holds),
      },
    ]
  })

  let agent = "main"
  while (names.includes(agent)) agent += "_"
  // Only on the main agent does this form limit which types start, and there it does so at any depth.
  const starts = startable.length > 0 ? `Agent(${startable.join(", ")})` : "Agent"
  const tools = team.root.allowed.map((tool) => (tool === "Agent" ? starts : tool))
  // An empty prompt leaves the caller's systemPrompt alone.
  const main = { description: team.root.name || agent, prompt: "", tools }
  return { agent, agents: Object.fromEntries([...children, [agent, main]]), undeclared }
}
