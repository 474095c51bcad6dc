import { AIMessage, type ToolCallRequest } from "langchain"
import { fieldsOf } from "../advertise/edits.js"
import type { Decision } from "../runtime/grant.js"

export type ToolCall = ToolCallRequest["toolCall"]

/**
 * Asks as LangChain's own human-in-the-loop middleware does, so that the same code can answer. LangGraph hands
 * one answer to every call that is waiting, so each asks about all calls of its turn, and reads its own decision.
 */
export function askByInterrupt(
  { toolCall, state, runtime }: ToolCallRequest,
  decide: (call: ToolCall) => Decision,
): boolean {
  const turn = state.messages.findLast((message) => AIMessage.isInstance(message))?.tool_calls ?? []
  const isOwn = ({ id, name }: ToolCall): boolean => id === toolCall.id && name === toolCall.name
  const calls = turn.filter(isOwn).length === 1 ? turn.map((call) => (isOwn(call) ? toolCall : call)) : []
  const waiting = calls
    .map((call) => ({ call, ...decide(call) }))
    .filter(({ verdict }) => verdict === "confirm")
  const own = waiting.findIndex(({ call }) => call === toolCall)
  if (own < 0) return false
  try {
    const answer = runtime.interrupt?.({
      actionRequests: waiting.map(({ call: { name, args }, reason }) => ({
        name,
        args,
        description: reason,
      })),
      reviewConfigs: waiting.map(({ call }) => ({
        actionName: call.name,
        allowedDecisions: ["approve", "reject"],
      })),
    })
    const { decisions } = fieldsOf(answer)
    return (
      Array.isArray(decisions) &&
      decisions.length === waiting.length &&
      fieldsOf(decisions[own]).type === "approve"
    )
  } catch (error) {
    if (error instanceof Error && error.name === "GraphInterrupt") throw error
    // Without a checkpointer the run cannot pause, so there is nobody to ask.
    return false
  }
}
