// The SDK gives the model a failure as it gives a result, and tells a guardrail no more than the model.

import type { FunctionTool, MCPServer, Tool } from "@openai/agents"
import * as sdk from "@openai/agents"
import { fieldsOf } from "../../advertise/edits.js"
import { isMcpError } from "../frameworks/outcomes.js"
import { standIn } from "../frameworks/stand-in.js"

/** The SDK's own words for a tool that threw or timed out. */
const FAILURE = /^(An error occurred while running the tool\.|Tool '.*' timed out after )/

// A property, since the SDK copies a tool to put it in a namespace.
const TELLS_ERRORS = Symbol("toolcrib.tellsErrors")

/** The SDK's items for the watched calls that ended without an error. */
const succeeded = new WeakSet<object>()

/**
 * A server's tools, as from `getAllMcpTools`. The SDK drops a result's `isError`, and with these the guard still learns
 * of it, which an `until` rule needs.
 */
export async function mcpTools(server: MCPServer): Promise<Tool[]> {
  const watched = (["callTool", "callToolResult"] as const).flatMap((method) => {
    const call = async (...args: Parameters<MCPServer["callTool"]>): Promise<unknown> => {
      const result = await server[method]?.(...args)
      if (isMcpError(result)) sdk.getCurrentSpan()?.setError({ message: "The tool reported an error" })
      return result
    }
    return server[method] ? [[method, call]] : []
  })
  const tools = await sdk.getAllMcpTools([standIn(server, Object.fromEntries(watched))])
  return tools.map((tool) => ({ ...tool, [TELLS_ERRORS]: true }))
}

export function tellsErrors(tool: object): boolean {
  return TELLS_ERRORS in tool
}

/** An `errorFunction` may say anything, but @openai/agents 0.20 first marks the current span, even with tracing off. */
export function watched(invoke: FunctionTool["invoke"]): FunctionTool["invoke"] {
  return (context, json, details) => {
    const outer = sdk.getCurrentSpan()
    return sdk.withCustomSpan(
      async (span) => {
        let failed = false
        span.setError = (error) => {
          failed = true
          outer?.setError(error)
        }
        const output = await invoke(context, json, details)
        if (!failed && !details?.signal?.aborted && details?.toolCall) succeeded.add(details.toolCall)
        return output
      },
      { data: { name: "toolcrib", data: {} } },
    )
  }
}

/** `toolCall` is for a call that was watched. */
export function isFunctionSuccess(tool: Tool, output: unknown, toolCall: object | undefined): boolean {
  // An agent that pauses for an approval answers with no text.
  if (isMcpError(output) || (output === "" && "on" in tool)) return false
  return toolCall ? succeeded.delete(toolCall) : !(typeof output === "string" && FAILURE.test(output))
}

/** An editor gives a status, and a shell an outcome for each command. */
export function isActionSuccess(result: unknown): boolean {
  const { status, output } = fieldsOf(result)
  const outcomes = Array.isArray(output) ? output.map((each) => fieldsOf(fieldsOf(each).outcome)) : []
  return status !== "failed" && outcomes.every(({ type, exitCode }) => type !== "timeout" && !exitCode)
}
