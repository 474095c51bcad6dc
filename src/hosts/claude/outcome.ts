import type { HookInput, HookJSONOutput, PostToolUseHookInput } from "@anthropic-ai/claude-agent-sdk"
import { isRecord } from "../../runtime/lists.js"
import type { Restriction } from "../../runtime/restriction.js"

/** What programs say of a thing that the sandbox stops. */
const STOPPED =
  /Read-only file system|Permission denied|Operation not permitted|resource busy|\bE(ROFS|ACCES)\b/
/** In place of the result of an MCP call that takes long. */
const STILL_RUNNING = /^MCP tool .* is still running after /

/** Claude 2.1.358 also sends PostToolUse for a call that goes on in the background, and for exit code 1 of `diff`. */
export function hasSucceeded(hook: HookInput): boolean {
  if (hook.hook_event_name !== "PostToolUse") return false
  const { tool_name: tool, tool_response: result } = hook
  if (tool.startsWith("mcp__")) return !STILL_RUNNING.test((Array.isArray(result) && result[0]?.text) || "")
  if (tool === "Monitor" || !isRecord(result)) return tool !== "Monitor"
  const { interrupted, backgroundTaskId, returnCodeInterpretation, status } = result
  return !interrupted && !backgroundTaskId && !returnCodeInterpretation && !/_launched$/.test(String(status))
}

/** The sandbox itself speaks only after a command that failed. */
export function sandboxNote(
  hook: PostToolUseHookInput,
  sandbox: Restriction | undefined,
): HookJSONOutput | undefined {
  if (!sandbox || !STOPPED.test(JSON.stringify(hook.tool_response))) return undefined
  const additionalContext = `The command ran ${sandbox.description}.`
  return { hookSpecificOutput: { hookEventName: "PostToolUse", additionalContext } }
}
