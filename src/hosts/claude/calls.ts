// What the SDK's hook and the command's hook both know of a call.

import type { HookJSONOutput, PreToolUseHookInput } from "@anthropic-ai/claude-agent-sdk"
import type { CompiledGrant } from "../../runtime/compiled-grant.js"
import type { Decision } from "../../runtime/grant.js"
import { isRecord } from "../../runtime/lists.js"
import { quote } from "../../runtime/text.js"

export type CallAt = Pick<
  PreToolUseHookInput,
  "agent_id" | "agent_type" | "cwd" | "mcp_server" | "tool_name" | "tool_input"
>

/** Their prompt comes back as if a person had typed it. */
export const SCHEDULING = ["CronCreate", "ScheduleWakeup"]

/** Claude offers StructuredOutput only for `outputFormat`, and without it the run ends with no output. */
export const isGoverned = (tool: string): boolean => tool !== "StructuredOutput"

/** Servers a.b and a_b share their tools' names, and either may get the call. */
export function serverRefusal(at: CallAt, registered: string | undefined): string | undefined {
  return at.mcp_server?.name === registered
    ? undefined
    : `Another server than the registered one answers to ${quote(at.tool_name)}.`
}

/** For an argument that would take a call out of the reach of the grants that bind it. */
export function escapeRefusal(
  tool: string,
  input: unknown,
  bounds: readonly CompiledGrant[],
  isSandboxed: boolean,
): string | undefined {
  if (!isRecord(input)) return undefined
  if (isSandboxed && input.ws != null) return "A WebSocket would be outside the sandbox. Leave ws out."
  if (tool !== "Agent" || !input.isolation) return undefined
  // No hook sees a remote agent, and a worktree copies every file to a path that no exception names.
  const isGranted = input.isolation === "worktree" && bounds.every((grant) => grant.can("EnterWorktree"))
  return isGranted ? undefined : "Start the agent without isolation."
}

export function answer(
  permissionDecision: "allow" | "ask" | "deny" | undefined,
  { reason, input }: Pick<Decision, "reason" | "input">,
): HookJSONOutput {
  return {
    hookSpecificOutput: {
      hookEventName: "PreToolUse",
      permissionDecision,
      permissionDecisionReason: reason,
      updatedInput: input,
    },
  }
}

/** Can it start a child that the policy does not declare? */
export function canStartUndeclared(grant: CompiledGrant): boolean {
  return grant.can("Workflow") || grant.can("Skill") || (grant.can("Agent") && !grant.agent.data.subagents)
}
