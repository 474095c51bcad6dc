import type { StructuredTool } from "langchain"
import * as langchain from "langchain"
import { fieldsOf } from "../../advertise/edits.js"
import { standIn } from "../frameworks/stand-in.js"
import type { ToolCall } from "./approval.js"

type Config = Parameters<StructuredTool["invoke"]>[1]

/** A tool under another name, which its results carry too: `returnDirect` goes by that. */
export function renamed(tool: StructuredTool, name: string): StructuredTool {
  return standIn(tool, {
    name,
    getName: () => name,
    invoke: async (input: unknown, config: Config) => {
      const output: unknown = await tool.invoke(input, { runName: name, ...config })
      if (langchain.ToolMessage.isInstance(output)) output.name = name
      return output
    },
  })
}

/**
 * Once any middleware wraps tool calls, LangChain ends the run on every error but a `ToolInvocationError`. Answering
 * with a message would hide the failure from retrying middleware further out. So the error goes on, with its own class
 * and fields, and counts as a `ToolInvocationError` too.
 */
export function recoverable(tool: StructuredTool, toolCall: ToolCall): StructuredTool {
  return standIn(tool, {
    invoke: async (input: unknown, config: Config) => {
      try {
        return await tool.invoke(input, config)
      } catch (thrown) {
        if (fieldsOf(thrown).is_bubble_up === true || config?.signal?.aborted) throw thrown
        const error = thrown instanceof Error ? thrown : new Error(String(thrown))
        const { message, stack } = error
        throw standIn(error, {
          ...new langchain.ToolInvocationError(error, toolCall),
          message: message || String(error),
          stack,
        })
      }
    },
  })
}
