import type { Options } from "@anthropic-ai/claude-agent-sdk"
import type { Grant } from "../../runtime/grant.js"
import { lineup } from "./agents.js"
import { approvedInAdvance } from "./approvals.js"
import { guard } from "./guard.js"
import { settingsFor } from "./settings.js"
import { isMcp, Team } from "./team.js"

/** The SDK's options, less those that the grant decides. */
export type BaseOptions = Omit<Options, "agent" | "tools" | "allowedTools">

/** Flags that would replace what `claudeOptions` sets. The SDK takes "name=value" as a key too. */
const OWN_FLAGS =
  /^-*(agents?|tools|allowed-?tools|settings|permission-mode|dangerously-skip-permissions)(=|$)/i

/**
 * The whole `Options` for `query`: the agent is shown exactly its tools, and can run no others. Pass your own
 * options as `base`, not after it, so that they are merged and checked.
 *
 * @example
 * ```ts
 * import { query } from "@anthropic-ai/claude-agent-sdk"
 * import { claudeOptions } from "toolcrib/claude"
 * import { agents } from "./generated/agents.js"
 *
 * query({ prompt: "Review src/", options: claudeOptions(agents.reviewer, { maxTurns: 20 }) })
 * ```
 */
export function claudeOptions(grant: Grant, base: BaseOptions = {}): Options {
  const denied = base.disallowedTools ?? []
  // Claude passes over a name that it does not know, so plain names are checked and taken from the grant.
  const names = denied.filter((name) => !/\(|(?<!\.)\*/.test(name))
  const team = new Team(names.length > 0 ? grant.narrow({ disallowedTools: names }) : grant, "claudeOptions")
  refuseWidening(team, base)
  const { agent, agents, undeclared } = lineup(team, base.agents)
  // A workflow's children cannot be given a list, and would be shown every MCP tool.
  const hidden = team.root.can("Workflow")
    ? team.root.disallowed.filter((tool) => isMcp(tool) && /^[\w-]+$/.test(tool))
    : []
  return {
    ...base,
    agent,
    agents,
    tools: team.tools.filter((tool) => !isMcp(tool)),
    allowedTools: approvedInAdvance(team),
    // Ours first: a rule that lacks its ")" swallows those after it.
    disallowedTools: [...hidden, ...denied],
    ...guard(team, undeclared, base),
    settings: settingsFor(team, base),
    settingsDelivery: base.settingsDelivery ?? "argv",
    permissionMode: base.permissionMode ?? "dontAsk",
    settingSources: base.settingSources ?? [],
    strictMcpConfig: true,
    verbatimPrompts: true,
  }
}

function refuseWidening(team: Team, base: Options): void {
  const decided = "the grant decides it. Remove it, and use grant.narrow() for fewer tools."
  for (const key of ["agent", "tools", "allowedTools"] as const)
    if (base[key] !== undefined) team.refuse(key, decided)
  if (base.strictMcpConfig === false)
    team.refuse("strictMcpConfig", "any .mcp.json could stand in for a server.")
  if (base.verbatimPrompts === false)
    team.refuse("verbatimPrompts", "an @path in a prompt would read any file.")
  if (base.skills?.length && !team.tools.includes("Skill")) team.refuse("skills", 'it does not hold "Skill".')
  for (const flag of Object.keys(base.extraArgs ?? {})) {
    if (OWN_FLAGS.test(flag)) team.refuse(`extraArgs.${flag}`, "it would replace an option. Remove it.")
    const field = flag === "bare" && team.hookedField()
    if (field) team.refuse(field, "that needs a hook, and bare mode skips hooks.")
  }
}
