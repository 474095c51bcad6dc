import { resolve } from "node:path"
import type { Options } from "@anthropic-ai/claude-agent-sdk"
import type { Grant } from "../../runtime/grant.js"
import { guardOf } from "../../runtime/guard.js"
import type { Guard } from "../../runtime/guard-types.js"
import { isRecord } from "../../runtime/lists.js"
import { defineAgents } from "./agents.js"
import { approvedInAdvance } from "./approvals.js"
import { hooksFor } from "./hooks.js"
import { observingOptions } from "./observing.js"
import { absolute, denyRule, exceptionRules, isSearcher, protectionRules } from "./path-rules.js"
import { OLDEST_SDK, outdatedSdk, SDK } from "./sdk-version.js"
import { environmentFor, loadedPaths, settingsFor } from "./settings.js"
import { isMcp, Team } from "./team.js"

/** The SDK's options, less those that the grant decides. */
export type BaseOptions = Omit<Options, "agent" | "tools" | "allowedTools">

/** Flags that would replace what `claudeOptions` sets. The SDK takes "name=value" as a key too. */
const OWN_FLAGS =
  /^-*(agents?|tools|allowed-?tools|settings|permission-mode|dangerously-skip-permissions)(=|$)/i
const RESUMING_FLAGS = /^-*(resume|continue|from-pr|teleport)(=|$)/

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
export function claudeOptions(grant: Grant | Guard, base: BaseOptions = {}): Options {
  const guard = guardOf(grant)
  const team = new Team(guard.grant(), "claudeOptions", base, guard.mode)
  if (guard.cwd !== undefined && resolve(guard.cwd) !== resolve(base.cwd ?? ""))
    team.refuse("cwd", "Claude's paths start from its own cwd. Give it the guard's, or the guard none.")
  if (guard.mode === "observe") return observingOptions(guard, team, base)
  refuseWidening(team, base)
  const children = defineAgents(team, base.agents)
  const settings = settingsFor(team, base)
  return {
    ...base,
    ...(base.mcpServers && { mcpServers: team.names.servers }),
    agent: children.agent,
    agents: children.agents,
    tools: team.tools.filter((tool) => !isMcp(tool)),
    allowedTools: approvedInAdvance(team, base.permissionMode === "plan"),
    // Ours first: a rule that lacks its ")" swallows those after it.
    disallowedTools: [...denyRules(team, base), ...(base.disallowedTools ?? [])],
    ...hooksFor(guard, team, children, base, settings),
    settings,
    // Other users of the machine can read a command line, and the caller's settings may hold credentials.
    settingsDelivery: base.settingsDelivery ?? (base.settings || base.sandbox ? "initialize" : "argv"),
    // One invalid value of the caller's voids all settings, so ours also go where it cannot reach.
    ...((base.settings || base.sandbox || team.gated) && {
      env: { ...(base.env ?? process.env), ...environmentFor(team) },
      ...(settings.disableSkillShellExecution && {
        managedSettings: { ...base.managedSettings, disableSkillShellExecution: true },
      }),
    }),
    ...withoutSnapshot(base),
    permissionMode: base.permissionMode ?? "dontAsk",
    settingSources: base.settingSources ?? [],
    strictMcpConfig: true,
    verbatimPrompts: true,
  }
}

function denyRules(team: Team, base: Options): string[] {
  // A module generated without its protected files has no check for the hook to ask.
  const unhooked = "bare" in (base.extraArgs ?? {}) || !team.root.agent.policy.data.protected
  return [
    ...exceptionRules(team.members.filter(isSearcher), resolve(base.cwd ?? "")),
    ...(team.writes && unhooked ? protectionRules(team, resolve(base.cwd ?? "")) : []),
    ...(team.writes ? loadedPaths(base).map((path) => denyRule("Edit", absolute(path))) : []),
    // A workflow's children cannot be given a list.
    ...(team.root.can("Workflow") ? ["mcp__*"] : []),
  ]
}

/** A resumed session is sent the tools of its first run again, unless its recorded prompt is set aside. */
function withoutSnapshot({ resume, continue: continues, extraArgs = {}, systemPrompt }: Options): Options {
  if (!resume && !continues && !Object.keys(extraArgs).some((flag) => RESUMING_FLAGS.test(flag))) return {}
  return {
    extraArgs: { ...extraArgs, "system-prompt-snapshot": "off" },
    ...(isRecord(systemPrompt) && { systemPrompt: { ...systemPrompt, snapshot: false } }),
  }
}

function refuseWidening(team: Team, base: Options): void {
  const outdated = outdatedSdk()
  if (outdated) team.refuse(SDK, `version ${outdated} is installed. Install ${OLDEST_SDK} or later.`)
  // The hook is told the target's name only.
  for (const alias of Object.keys(base.toolAliases ?? {})) {
    const tool = team.root.catalog.find(team.names.idOf(alias))
    if (tool && (tool.id === "Agent" || team.restricted.has(team.names.nameOf(tool))))
      team.refuse(`toolAliases.${alias}`, "its calls would skip the restrictions on that tool. Remove it.")
  }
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
    const field = flag === "bare" && team.hookedField
    if (field) team.refuse(field, "that needs a hook, and bare mode skips hooks.")
  }
}
