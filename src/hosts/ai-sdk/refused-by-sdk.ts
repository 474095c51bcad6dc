// Calls that never reach a tool of the application's.

import type { ModelMessage, Tool, ToolSet } from "ai"
import * as ai from "ai"
import { fieldsOf, textOf } from "../../advertise/edits.js"
import { InvalidToolConfigError } from "../../runtime/errors.js"
import type { Adapter } from "../frameworks/adapter.js"
import { declined, invalidInput, notAvailable } from "../frameworks/outcomes.js"
import { RefusedCallError } from "../frameworks/refused-call.js"
import { answersIn, wasApproved } from "./approvals.js"

/** The adapter of each set from `aiSdkTools`, and the ids of its tools by the names that a model calls. */
export const toolSets = new WeakMap<
  object,
  { readonly adapter: Adapter; readonly ids: ReadonlyMap<string, string> }
>()

/** Under the names that both ai 6 and ai 7 take. */
export interface GuardCallbacks {
  experimental_onStart(event: { readonly messages?: unknown; readonly prompt?: unknown }): Promise<void>
  onStepFinish(step: { readonly content: readonly object[] }): Promise<void>
}

/**
 * For the settings of a call or an agent, beside `tools`. With these the guard also sees the calls that the SDK refuses
 * by itself: one of an unknown or inactive tool, one with invalid input, and one whose approval was declined.
 */
export function guardCallbacks(tools: ToolSet): GuardCallbacks {
  const set = toolSets.get(tools)
  if (!set) {
    const message = "guardCallbacks takes the result of aiSdkTools itself, not a copy"
    throw new InvalidToolConfigError([{ path: [], message }])
  }
  const { adapter, ids } = set
  const callOf = (part: unknown) => {
    const { toolName, input } = fieldsOf(part)
    return { tool: ids.get(textOf(toolName)) ?? textOf(toolName), input }
  }
  return {
    async experimental_onStart({ prompt, messages = prompt }) {
      for (const { call, approved } of Array.isArray(messages) ? answersIn(messages as ModelMessage[]) : [])
        if (!approved) await adapter.refuse(callOf(call), declined())
    },
    async onStepFinish({ content }) {
      for (const part of content.map(fieldsOf)) {
        if (part.type === "tool-approval-response" && !part.approved)
          await adapter.refuse(callOf(part.toolCall), declined())
        if (part.type !== "tool-call" || !part.invalid || isRefusal(part.error)) continue
        const call = callOf(part)
        const isUnknown = ai.NoSuchToolError.isInstance(part.error)
        await adapter.refuse(call, isUnknown ? notAvailable(call.tool) : invalidInput(call.tool))
      }
    },
  }
}

/** The guard has seen such a call. */
function isRefusal(error: unknown): boolean {
  if (!(error instanceof Error)) return false
  return error instanceof RefusedCallError || isRefusal(Reflect.get(error, "originalError") ?? error.cause)
}

/** Stands in for a tool that its server no longer offers, so that a pending approval of it ends no run. */
export function absentTool(name: string, adapter: Adapter): Tool {
  return {
    inputSchema: ai.jsonSchema({}),
    needsApproval: (_, { messages, toolCallId }) => wasApproved(messages, toolCallId, name),
    execute: async (input) => {
      throw await adapter.refuse({ tool: name, input }, notAvailable(name))
    },
  }
}
