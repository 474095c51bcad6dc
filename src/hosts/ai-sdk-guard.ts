import type { ModelMessage, Tool } from "ai"
import { AI_SDK_SEARCH } from "../advertise/dependencies.js"
import { checkedSchema, checkedWhenNew } from "./ai-sdk-schema.js"
import { type Call, type Gate, RefusedCallError } from "./gate.js"
import type { GivenTool } from "./given-tools.js"

// A property, since the SDK copies tools.
const GUARDED = Symbol("toolcrib.guarded")

type Execute = NonNullable<Tool["execute"]>

/** Why calls were denied when approval was due: by their step's messages, since runs may share ids. */
const denials = new WeakMap<object, Map<string, string>>()

/** What a tool caller may be given in this tool's place, or `undefined` if its calls would go unchecked. */
export function forCaller(tool: Tool): Tool | undefined {
  if (!(GUARDED in tool)) return tool.execute ? undefined : tool
  // The SDK has put its own `execute` in a search, and a caller need not validate.
  return AI_SDK_SEARCH in tool ? (tool[GUARDED] as (execute: unknown) => Tool)(tool.execute) : tool
}

/** A copy of the tool that runs none of the application's code for a call that the gate refuses. */
export function guard(
  given: GivenTool<Tool>,
  gate: Gate,
  isShown: () => boolean,
  shownSchema?: object,
): Tool {
  const { tool, id, spelling } = given
  const callOf = (input: unknown): Call => ({ tool: id, input, isShown })
  const { execute, needsApproval, onInputStart, onInputDelta, onInputAvailable } = tool
  const withExecute = (execute: Execute): Tool => {
    const { [AI_SDK_SEARCH]: _, ...plain } = tool as Tool & { [AI_SDK_SEARCH]?: true }
    return guard({ ...given, tool: { ...plain, execute } as Tool }, gate, isShown, shownSchema)
  }
  const hooked: Tool = Object.assign({ ...tool }, { [GUARDED]: withExecute })
  // These two come before the input is whole, so no limit can be judged yet.
  if (onInputStart)
    hooked.onInputStart = (options) => (isShown() ? onInputStart.call(tool, options) : undefined)
  if (onInputDelta)
    hooked.onInputDelta = (options) => (isShown() ? onInputDelta.call(tool, options) : undefined)
  if (onInputAvailable) {
    hooked.onInputAvailable = (options) =>
      gate.decide(callOf(options.input)).verdict === "deny" ? undefined : onInputAvailable.call(tool, options)
  }
  if (tool.isProviderExecuted) return hooked
  // The application runs a tool that has no `execute`, and the SDK replaces that of `toolSearch()`. So validation is
  // the last chance to refuse their calls.
  if (!execute || AI_SDK_SEARCH in tool)
    return {
      ...hooked,
      inputSchema: checkedSchema(tool, shownSchema, (input) => gate.admit(callOf(input), (judged) => judged)),
    }

  const guarded = hooked as Tool & { execute: typeof execute }
  // A `toolApproval` setting is asked about every valid call, so a denied one must be invalid.
  guarded.inputSchema = checkedWhenNew(tool, shownSchema, (input) => {
    const { verdict, reason } = gate.decide(callOf(input))
    if (verdict === "deny") throw new RefusedCallError(id, reason)
    return input
  })
  guarded.needsApproval = (input, options) => {
    const { verdict, reason } = gate.decide(callOf(input))
    // Nobody is asked about a denied call, so it must stay denied even if the grant widens before it runs.
    if (verdict === "deny") {
      const { messages, toolCallId } = options
      denials.set(messages, (denials.get(messages) ?? new Map()).set(`${id} ${toolCallId}`, reason))
      // ai 6 drops an approval that is said to be needless, and the model would not learn the reason.
      return wasApproved(messages, toolCallId, spelling)
    }
    if (verdict === "confirm" && !gate.hasApprover) return true
    return typeof needsApproval === "function"
      ? needsApproval.call(tool, input, options)
      : Boolean(needsApproval)
  }
  guarded.execute = (input: unknown, options: Parameters<Execute>[1]) => {
    const denial = denials.get(options?.messages)?.get(`${id} ${options.toolCallId}`)
    // A resumed call has had its approval, and may be tried again with the same messages.
    if (denial !== undefined && !wasApproved(options.messages, options.toolCallId, spelling))
      throw new RefusedCallError(id, denial)
    const call = callOf(input)
    const run = (judged: unknown): unknown => execute.call(tool, judged, options)
    const { verdict, reason, input: judged = input } = gate.decide(call)
    if (verdict === "allow") return run(judged)
    if (verdict === "deny") throw new RefusedCallError(id, reason)
    // A `toolApproval` setting overrides `needsApproval`, so being here does not prove that anyone was asked.
    if (!gate.hasApprover && wasApproved(options.messages, options.toolCallId, spelling)) return run(judged)
    // The SDK must be told now whether the result is a stream, and only a generator function says so in advance.
    return execute.constructor.name === "AsyncGeneratorFunction"
      ? streamAfter(gate, call, run)
      : gate.admit(call, (judged) => lastOf(run(judged)))
  }
  return guarded
}

async function* streamAfter(
  gate: Gate,
  call: Call,
  run: (input: unknown) => unknown,
): AsyncIterable<unknown> {
  // A generator does nothing until it is asked for its first value.
  const [first, rest] = await gate.admit(call, async (input) => {
    const stream = run(input) as AsyncGenerator<unknown>
    return [await stream.next(), stream] as const
  })
  try {
    if (!first.done) yield first.value
    yield* rest
  } finally {
    await rest.return(undefined)
  }
}

async function lastOf(result: unknown): Promise<unknown> {
  if (!(Symbol.asyncIterator in Object(result))) return result
  let last: unknown
  for await (last of result as AsyncIterable<unknown>);
  return last
}

/** Is this run resuming with an approval of this call? The SDK reads approvals from the last message alone. */
function wasApproved(messages: readonly ModelMessage[], toolCallId: string, toolName: string): boolean {
  const last = messages.at(-1)
  if (last?.role !== "tool") return false
  // An approval that has its result is spent, even if a model uses the call's id again.
  if (last.content.some((part) => part.type === "tool-result" && part.toolCallId === toolCallId)) return false
  const approved = new Set(
    last.content.flatMap((part) =>
      part.type === "tool-approval-response" && part.approved ? [part.approvalId] : [],
    ),
  )
  const parts = messages.flatMap(({ role, content }) =>
    role === "assistant" && typeof content !== "string" ? content : [],
  )
  // A tool that calls others may pass its own call's id on, and its approval is not theirs.
  const call = parts.findLast((part) => part.type === "tool-call" && part.toolCallId === toolCallId)
  if (call?.type !== "tool-call" || call.toolName !== toolName) return false
  return parts.some(
    (part) =>
      part.type === "tool-approval-request" &&
      part.toolCallId === toolCallId &&
      approved.has(part.approvalId),
  )
}
