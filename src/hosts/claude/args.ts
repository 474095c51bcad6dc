import { asGrant } from "../../runtime/compiled-grant.js"
import type { Grant } from "../../runtime/grant.js"
import { isGuard } from "../../runtime/guard.js"
import { defineAgents } from "./agents.js"
import { approvedInAdvance } from "./approvals.js"
import { protectionRules } from "./path-rules.js"
import { settingsFor } from "./settings.js"
import { isMcp, Team } from "./team.js"

/**
 * The same allowlist as flags for the `claude` command. Give them to `spawn` or `execFile`, not to a shell.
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
export function claudeArgs(grant: Grant): string[] {
  const team = new Team(asGrant(isGuard(grant) ? grant.grant() : grant), "claudeArgs")
  if (isGuard(grant)) team.refuse("guard", "flags cannot carry one. Pass the grant, or use claudeOptions.")
  const field = team.hookedField
  if (field === "protected")
    team.refuse(
      field,
      "an MCP tool may write the policy's own files. Use claudeOptions, or say in does or local that it cannot.",
    )
  if (field) team.refuse(field, "that needs a hook, which flags cannot carry. Use claudeOptions.")
  const { agent, agents } = defineAgents(team)
  return [
    ...["--agents", JSON.stringify(agents), "--agent", agent],
    `--tools=${team.tools.filter((tool) => !isMcp(tool)).join(",")}`,
    `--allowedTools=${approvedInAdvance(team).join(",")}`,
    ...(team.writes ? [`--disallowedTools=${protectionRules(team, process.cwd()).join(",")}`] : []),
    // A resumed session would be sent the tools of its first run again.
    "--system-prompt-snapshot=off",
    ...["--settings", JSON.stringify(settingsFor(team, {}))],
    "--setting-sources=",
    "--strict-mcp-config",
  ]
}
