import { asSchema, jsonSchema, type ModelMessage, type Tool, type ToolExecutionOptions } from "ai"
import { type Call, type Gate, RefusedCallError } from "./gate.js"
import type { GivenTool } from "./given-tools.js"

// A property, since the SDK copies tools.
const GUARDED = Symbol("toolcrib.guarded")

export function isGuarded(tool: Tool): boolean {
  return GUARDED in tool
}

/** A copy of the tool that runs none of the application's code for a call that the gate refuses. */
export function guard({ tool, id, spelling }: GivenTool<Tool>, gate: Gate, isShown: () => boolean): Tool {
  const callOf = (input: unknown): Call => ({ tool: id, input, isShown })
  const { execute, needsApproval, onInputStart, onInputDelta, onInputAvailable } = tool
  const hooked: Tool = Object.assign({ ...tool }, { [GUARDED]: true })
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
  if (!execute) return { ...hooked, inputSchema: refusingSchema(tool, (input) => gate.admit(callOf(input))) }

  const guarded = hooked as Tool & { execute: typeof execute }
  /** Why calls were denied when approval was due: by their step's messages, since runs share a tool and may share ids. */
  const denials = new WeakMap<object, Map<string, string>>()
  guarded.needsApproval = (input, options) => {
    const { verdict, reason } = gate.decide(callOf(input))
    // Nobody is asked about a denied call, so it must stay denied even if the grant widens before it runs.
    if (verdict === "deny") {
      const { messages, toolCallId } = options
      denials.set(messages, (denials.get(messages) ?? new Map()).set(toolCallId, reason))
      return false
    }
    if (verdict === "confirm" && !gate.hasApprover) return true
    return typeof needsApproval === "function"
      ? needsApproval.call(tool, input, options)
      : Boolean(needsApproval)
  }
  guarded.execute = (input: unknown, options: ToolExecutionOptions<unknown>) => {
    const denial = denials.get(options?.messages)?.get(options.toolCallId)
    // A resumed call has had its approval, and may be tried again with the same messages.
    if (denial !== undefined && !wasApproved(options.messages, options.toolCallId, spelling))
      throw new RefusedCallError(id, denial)
    const call = callOf(input)
    const run = (): unknown => execute.call(tool, input, options)
    const { verdict, reason } = gate.decide(call)
    if (verdict === "allow") return run()
    if (verdict === "deny") throw new RefusedCallError(id, reason)
    // A `toolApproval` setting overrides `needsApproval`, so being here does not prove that anyone was asked.
    if (!gate.hasApprover && wasApproved(options.messages, options.toolCallId, spelling)) return run()
    // The SDK must be told now whether the result is a stream, and only a generator function says so in advance.
    const admitted = (): Promise<void> => gate.admit(call)
    return execute.constructor.name === "AsyncGeneratorFunction"
      ? streamAfter(admitted, run)
      : resultAfter(admitted, run)
  }
  return guarded
}

async function* streamAfter(admitted: () => Promise<void>, run: () => unknown): AsyncIterable<unknown> {
  await admitted()
  yield* run() as AsyncIterable<unknown>
}

async function resultAfter(admitted: () => Promise<void>, run: () => unknown): Promise<unknown> {
  await admitted()
  const result = run()
  if (!(Symbol.asyncIterator in Object(result))) return result
  let last: unknown
  for await (last of result as AsyncIterable<unknown>);
  return last
}

/** The application runs a tool that has no `execute`, so validation is the last chance to refuse its call. */
function refusingSchema(tool: Tool, admit: (input: unknown) => Promise<void>): Tool["inputSchema"] {
  const own = asSchema(tool.inputSchema)
  return jsonSchema(() => own.jsonSchema, {
    validate: async (value) => {
      const result = (await own.validate?.(value)) ?? { success: true, value }
      if (result.success) await admit(result.value)
      return result
    },
  })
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
