import type { Options, Settings } from "@anthropic-ai/claude-agent-sdk"
import { isFileTool, type Team } from "./team.js"

/** In plan mode Claude stops other tools that change things, but lets these run if they are approved. */
export const BEYOND_PLANNING = ["Bash", "Monitor", "PowerShell", "Workflow"]

/** Only the hook approves a tool with a restriction on it, so without the hook that tool stays shut. */
export function isApprovedByHook(team: Team, tool: string, planning: boolean): boolean {
  return (team.restricted.has(tool) && !isFileTool(tool)) || (planning && BEYOND_PLANNING.includes(tool))
}

/**
 * What runs without a prompt. A file tool that is approved by name reaches any path, so the reading tools, which
 * need no approval in the working directory, are left out, and the writing tools are approved by path.
 */
export function approvedInAdvance(team: Team, planning = false): string[] {
  const named = team.tools.filter((tool) => !isFileTool(tool) && !isApprovedByHook(team, tool, planning))
  return team.writes ? [...named, "Edit(./**)"] : named
}

/** Could anything but `canUseTool` answer a hook's "ask"? Any source of settings or plugins may bring a hook that does. */
export function hasOtherApprovers(base: Options, settings: Settings): boolean {
  const { hooks, permissionPromptToolName, settingSources, plugins, agents = {}, extraArgs = {} } = base
  return (
    [hooks?.PermissionRequest, permissionPromptToolName, settingSources, plugins].some(
      (each) => each?.length,
    ) ||
    Object.keys(extraArgs).some((flag) => /plugin|setting|permission-prompt/.test(flag)) ||
    [settings, base.managedSettings ?? {}, ...Object.values(agents)].some(
      (each) => "hooks" in each || "enabledPlugins" in each,
    )
  )
}
