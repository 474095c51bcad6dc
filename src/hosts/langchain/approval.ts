import type { AIMessage, BaseMessage, ToolCallRequest } from "langchain"
import * as langchain from "langchain"
import { fieldsOf, textOf } from "../../advertise/edits.js"
import type { Decision } from "../../runtime/grant.js"

export type ToolCall = ToolCallRequest["toolCall"]

interface Question {
  readonly id: string
  readonly reason: string
}

/** What a person said to one call. */
interface Answer {
  readonly id: string
  /** The fingerprint of the call that was approved. */
  readonly approved?: string
  readonly refusal?: string
}

interface State {
  readonly messages: readonly BaseMessage[]
  /** LangChain keeps a key that starts with `_` out of a run's input and output. */
  readonly _toolcrib?: { readonly answers: readonly Answer[] }
}

/** LangChain wants a zod object. Starting from one of its own needs no second package, nor a matching version. */
export function answersSchema(): unknown {
  const empty = langchain.todoListMiddleware().stateSchema?.pick({})
  return empty?.extend({ _toolcrib: empty.passthrough().optional() })
}

/**
 * Writes on the model's message which of its calls need approval. A hook that interrupts starts again on resume, under
 * a grant that may have changed, and decisions come back by position: so the list is saved one step earlier.
 */
export async function noteQuestions(
  message: AIMessage,
  preview: (call: ToolCall) => Promise<Decision> | undefined,
): Promise<void> {
  const calls = message.tool_calls ?? []
  const decisions = await Promise.all(calls.map(preview))
  const questions = decisions.flatMap((decision, at): Question[] =>
    decision?.verdict === "confirm" ? [{ id: calls[at]?.id ?? "", reason: decision.reason }] : [],
  )
  if (questions.length > 0) message.response_metadata = { ...message.response_metadata, toolcrib: questions }
}

/** Asks once for a whole turn, as LangChain's human-in-the-loop middleware does, so that the same code can answer. */
export function ask(
  state: State,
  { interrupt }: ToolCallRequest["runtime"],
  toolOf: (call: ToolCall) => string,
): Pick<State, "_toolcrib"> | undefined {
  const turn = lastTurn(state)
  const waiting = ((turn?.response_metadata.toolcrib ?? []) as readonly Question[]).flatMap((question) => {
    const [call, twin] = turn?.tool_calls?.filter(({ id = "" }) => id === question.id) ?? []
    return call && !twin ? [{ ...question, call }] : []
  })
  if (waiting.length === 0)
    return state._toolcrib?.answers.length ? { _toolcrib: { answers: [] } } : undefined
  let decisions: unknown
  try {
    const reply = interrupt?.({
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
    decisions = fieldsOf(reply).decisions
  } catch (error) {
    // Without a checkpointer the run cannot pause, so there is nobody to ask.
    if (fieldsOf(error).lc_error_code !== "MISSING_CHECKPOINTER") throw error
  }
  const given = Array.isArray(decisions) && decisions.length === waiting.length ? decisions : []
  const answers = waiting.map(({ id, reason, call }, at): Answer => {
    const { type, message } = fieldsOf(given[at])
    return type === "approve"
      ? { id, approved: fingerprint(state, toolOf(call), call) }
      : { id, refusal: `${reason} This call was not approved. ${textOf(message)}`.trimEnd() }
  })
  return { _toolcrib: { answers } }
}

/** What was said to a call. An approval is for the turn, tool and arguments that were shown, and no others. */
export function answerTo(
  { state, toolCall }: ToolCallRequest,
  tool: string,
): { readonly refusal: string | undefined; readonly approved: boolean } {
  const answer = (state as State)._toolcrib?.answers.find(({ id }) => id === (toolCall.id ?? ""))
  return {
    refusal: answer?.refusal,
    approved: answer !== undefined && answer.approved === fingerprint(state, tool, toolCall),
  }
}

export function lastTurn({ messages }: State): AIMessage | undefined {
  return messages.findLast((message) => langchain.AIMessage.isInstance(message))
}

function fingerprint(state: State, tool: string, { args }: ToolCall): string {
  return JSON.stringify([lastTurn(state)?.id, tool, args])
}
