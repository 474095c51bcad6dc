import type { AgentDefinition, Options } from "@anthropic-ai/claude-agent-sdk"
import { InvalidToolConfigError, throwIfAny } from "../../runtime/errors.js"
import { ownValue, reachable } from "../../runtime/lists.js"
import { nearest } from "../../runtime/nearest.js"
import { Problems } from "../../runtime/problems.js"
import type { Team } from "./team.js"

/** The child that Claude starts when the model names none. */
export const DEFAULT_CHILD = "general-purpose"

export interface Definitions {
  readonly agent: string
  readonly agents: Record<string, AgentDefinition>
  /** The types that an agent without `subagents` may start. */
  readonly undeclared: readonly string[]
  /** Do the caller's `disallowedTools` in `agents` take this tool from a child of this type? */
  denies(type: string | undefined, tool: string): boolean
}

/** For a subagent that nobody has described. */
export function bareDefinition(name: string): Pick<AgentDefinition, "description" | "prompt"> {
  return { description: `The ${name} agent.`, prompt: "Do the task that you are given, then report back." }
}

/**
 * Defines the main thread and every child as an agent with a list of tools: the one allowlist of Claude Code
 * 2.1.358 that covers MCP tools too. A child does not inherit its parent's list, so each gets its own.
 */
export function defineAgents(team: Team, given: Options["agents"] = {}): Definitions {
  const spare = team.open.length > 0 ? [DEFAULT_CHILD] : []
  const names = [...new Set([...team.declared.keys(), ...Object.keys(given), ...spare])]
  const undeclared = team.open.length > 0 ? names.filter((name) => !team.declared.has(name)) : []
  const startable = [...team.declared.keys(), ...undeclared]
  const unreadable = startable.find((name) => !/^(?!__proto__$)[^\s(),]([^(),\p{Cc}]*[^\s(),])?$/u.test(name))
  if (unreadable !== undefined)
    team.refuse(unreadable, "Claude cannot list a subagent of this name. Rename it.")

  checkNames(team, Object.keys(given))
  const denies = denialsOf(team, given)
  const children = names.map((name): [string, AgentDefinition] => {
    const own = ownValue(given, name)
    const bounds = team.boundsOf(name)
    const holds = (tool: string): boolean => bounds.every((grant) => grant.can(team.names.idOf(tool)))
    const widening = own?.tools?.some((tool) => !holds(tool))
      ? "tools"
      : (["memory", "mcpServers", "observer"] as const).find((key) => own?.[key] !== undefined)
    if (widening)
      team.refuse(`agents.${name}.${widening}`, "it gives a child tools beyond its grant. Remove it.")
    return [
      name,
      {
        ...bareDefinition(name),
        ...own,
        tools: (own?.tools?.map((tool) => team.names.spell(tool)) ?? team.tools.filter(holds)).filter(
          (tool) => !denies(name, team.names.idOf(tool)),
        ),
      },
    ]
  })

  let agent = "main"
  while (names.includes(agent)) agent += "_"
  // Only on the main agent does this form limit which types start, and there it does so at any depth.
  const starts = startable.length > 0 ? `Agent(${startable.join(", ")})` : "Agent"
  const tools = team.root.tools.map((id) => (id === "Agent" ? starts : team.names.spell(id)))
  // An empty prompt leaves the caller's systemPrompt alone.
  const main = { description: team.root.name || agent, prompt: "", tools }
  return { agent, agents: Object.fromEntries([...children, [agent, main]]), undeclared, denies }
}

/** A definition under a misspelt name would bind nobody. Only an agent that may start any child can add names. */
function checkNames(team: Team, names: readonly string[]): void {
  const { agents } = team.root.agent.policy
  const problems = new Problems()
  for (const name of names.filter((each) => !agents.has(each))) {
    const undefinedChildren = [...team.declared.keys()].filter((child) => !names.includes(child))
    if (team.open.length > 0 && nearest(name, undefinedChildren) === undefined) continue
    const hint = "No agent of this session can start it. Declare it in subagents, or remove it."
    problems.unknown({ path: ["agents", name], where: "agents" }, "agent", name, agents.keys(), hint)
  }
  throwIfAny(problems, InvalidToolConfigError)
}

/** As at the top level, a child's denials also bind every agent that it can start. */
function denialsOf(team: Team, given: NonNullable<Options["agents"]>): Definitions["denies"] {
  // No agent has this name, and it stands for every undeclared type.
  const UNDECLARED = "()"
  const next = (type: string): readonly string[] =>
    team
      .boundsOf(type)
      .flatMap((grant) => [
        ...Object.keys(grant.subagents),
        ...(team.open.includes(grant) ? [UNDECLARED] : []),
      ])
  const denials = Object.entries(given).flatMap(([name, { disallowedTools }]) => {
    if (!disallowedTools) return []
    if (name === team.root.name && !team.declared.has(name) && team.open.length === 0)
      team.refuse(`agents.${name}.disallowedTools`, "this binds only a child. Move it to the top level.")
    const names = team.names.denied(disallowedTools)
    // Only for its errors.
    team.root.narrow({ disallowedTools: names })
    const { catalog } = team.root
    return {
      types: reachable(name, next),
      tools: new Set(names.flatMap((tool) => catalog.expand(tool) ?? [])),
    }
  })
  return (type = "", tool) =>
    denials.some(
      ({ types, tools }) =>
        (types.has(type) || (!team.declared.has(type) && types.has(UNDECLARED))) &&
        tools.has(team.root.catalog.positions[tool] ?? -1),
    )
}
