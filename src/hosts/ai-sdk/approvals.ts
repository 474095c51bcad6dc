import type { ModelMessage, ToolCallPart } from "ai"

interface Answer {
  readonly call: ToolCallPart
  readonly approved: boolean
}

/** What a person said to the calls that a run resumes with. The SDK reads that from the last message alone. */
export function answersIn(messages: readonly ModelMessage[]): Answer[] {
  const last = messages.at(-1)
  if (last?.role !== "tool") return []
  return last.content.flatMap((response) => {
    if (response.type !== "tool-approval-response") return []
    const { approvalId, approved } = response
    const turns = messages.flatMap(({ role, content }) =>
      role === "assistant" && typeof content !== "string" ? [content] : [],
    )
    const request = turns
      .flat()
      .findLast((part) => part.type === "tool-approval-request" && part.approvalId === approvalId)
    if (request?.type !== "tool-approval-request") return []
    const { toolCallId } = request
    const callsOf = (turn: (typeof turns)[number]) =>
      turn.filter((part): part is ToolCallPart => part.type === "tool-call" && part.toolCallId === toolCallId)
    // The SDK runs the last call that has the id. If a model gave it to two, the answer may have been to the other.
    const turn = turns.findLast((each) => callsOf(each).length > 0) ?? []
    const [call, twin] = callsOf(turn).reverse()
    const isOwn = !twin && turns.indexOf(turn) <= turns.findLastIndex((each) => each.includes(request))
    // An approval that has its result is spent.
    const isSpent = last.content.some((part) => part.type === "tool-result" && part.toolCallId === toolCallId)
    return call && !(approved && (isSpent || !isOwn)) ? [{ call, approved }] : []
  })
}

/** A tool that calls others may pass its own call's id on, and its approval is not theirs. */
export function wasApproved(
  messages: readonly ModelMessage[],
  toolCallId: string,
  toolName: string,
): boolean {
  return answersIn(messages).some(
    ({ call, approved }) => approved && call.toolCallId === toolCallId && call.toolName === toolName,
  )
}
