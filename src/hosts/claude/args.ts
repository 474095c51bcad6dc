import { resolve } from "node:path"
import { asGrant } from "../../runtime/compiled-grant.js"
import type { Grant } from "../../runtime/grant.js"
import { isGuard } from "../../runtime/guard.js"
import { privateHook } from "../coding/private-hook.js"
import { bareDefinition, defineAgents } from "./agents.js"
import { approvedInAdvance, isApprovedByHook } from "./approvals.js"
import { SCHEDULING } from "./calls.js"
import { HELD_VARIABLE, type Notes } from "./command/notes.js"
import { launchSettings, searchRules, sessionEnvironment } from "./command/session-settings.js"
import { protectionRules } from "./path-rules.js"
import { settingsFor } from "./settings.js"
import { isMcp, Team } from "./team.js"

/** What `claudeArgs` must know of the process that it gives flags for. */
export interface ArgsOptions {
  /** Where Claude is started, and so where `files` and `paths` start from. The process's working directory by default. */
  readonly cwd?: string | undefined
}

/**
 * The same grant as flags for the `claude` command. Give them to `spawn` or `execFile`, not to a shell. If the grant needs
 * a hook, they hold a path that lasts as long as this process.
 *
 * @example
 * ```ts
 * import { spawn } from "node:child_process"
 * import { claudeArgs } from "toolcrib/claude"
 * import { agents } from "./generated/agents.js"
 *
 * spawn("claude", [...claudeArgs(agents.reviewer), "-p", "Review src/"], { stdio: "inherit" })
 * ```
 */
export function claudeArgs(grant: Grant, { cwd = "" }: ArgsOptions = {}): string[] {
  const root = asGrant(isGuard(grant) ? grant.grant() : grant)
  const { data } = root.agent.policy
  const observes = data.mode === "observe"
  const team = new Team(root, "claudeArgs", {}, observes ? "observe" : "command")
  if (isGuard(grant)) team.refuse("guard", "flags cannot carry one. Pass the grant, or use claudeOptions.")
  const { agent, agents } = defineAgents(team)
  const { deny, filtered } = searchRules(team.members)
  const notes: Notes = {
    agents: Object.fromEntries([...team.declared.keys()].map((name) => [name, name])),
    filtered,
    approved: team.tools.filter((tool) => isApprovedByHook(team, tool, false)),
  }
  const hooked = (): object =>
    launchSettings(
      team.members,
      privateHook({ root: resolve(cwd), policy: data, notes: { claude: notes }, session: root.toJSON() }),
    )
  const allowed = `--allowedTools=${approvedInAdvance(team).join(",")}`
  if (observes) {
    const children = Object.fromEntries([...team.declared.keys()].map((name) => [name, bareDefinition(name)]))
    const settings = { ...hooked(), env: { [HELD_VARIABLE]: "1" } }
    return ["--agents", JSON.stringify(children), allowed, "--settings", JSON.stringify(settings)]
  }
  // A skill can start any agent file that Claude has loaded, and that may bring servers of its own.
  const needsHook = team.hookedField || ["Skill", ...SCHEDULING].some((tool) => team.tools.includes(tool))
  const denied = [...deny, ...(team.writes && !team.hookedField ? protectionRules(team, resolve(cwd)) : [])]
  const settings = settingsFor(team, { settings: { env: sessionEnvironment(team.members, deny) } })
  return [
    ...["--agents", JSON.stringify(agents), "--agent", agent],
    `--tools=${team.tools.filter((tool) => !isMcp(tool)).join(",")}`,
    allowed,
    ...(denied.length > 0 ? [`--disallowedTools=${denied.join(",")}`] : []),
    // A resumed session would be sent the tools of its first run again.
    "--system-prompt-snapshot=off",
    ...["--settings", JSON.stringify({ ...settings, ...(needsHook && hooked()) })],
  ]
}
