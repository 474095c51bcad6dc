import type { ModelMessage, Tool } from "ai"
import { FRAMEWORK_SEARCH } from "../../advertise/dependencies.js"
import { fieldsOf, withFields } from "../../advertise/edits.js"
import type { Decision } from "../../runtime/grant.js"
import type { HostCall } from "../../runtime/guard.js"
import type { Adapter } from "../frameworks/adapter.js"
import type { GivenTool } from "../frameworks/given-tools.js"
import { checkedSchema, checkedWhenCalled, TELLS_CALLS_FROM_CHATS } from "./input-schema.js"

// A property, since the SDK copies tools. It holds what makes the tool's copy for a tool caller.
const GUARDED = Symbol("toolcrib.guarded")

type Execute = NonNullable<Tool["execute"]>
type Stream = AsyncIterable<unknown>

/** Why calls were denied when approval was due: by their step's messages, since runs may share ids. */
const denials = new WeakMap<object, Map<string, string>>()

/** What a tool caller may be given in this tool's place, or `undefined` if its calls would go unchecked. */
export function forCaller(tool: Tool): Tool | undefined {
  if (GUARDED in tool) return (tool[GUARDED] as (tool: Tool) => Tool)(tool)
  return tool.execute ? undefined : tool
}

/** A copy of the tool that runs none of the application's code for a call that the guard refuses. */
export function guardedTool(
  given: GivenTool<Tool>,
  adapter: Adapter,
  isShown: () => boolean,
  shownSchema?: object,
): Tool {
  const { tool, id, spelling } = given
  const { guard } = adapter
  const callOf = (input: unknown): HostCall => adapter.callOf(id, input, isShown)
  const { execute, needsApproval, onInputStart, onInputDelta, onInputAvailable } = tool
  const inputSchema = shownSchema ? checkedSchema(tool, shownSchema) : tool.inputSchema
  // A caller need not validate, so its calls are checked in `execute` alone. The SDK has put its own in a search.
  const called = (copy: Tool): Tool => {
    if (!(FRAMEWORK_SEARCH in copy)) return execute ? (withFields(copy, { inputSchema }) as Tool) : copy
    const { [FRAMEWORK_SEARCH]: _, ...search } = { ...(tool as typeof copy), execute: copy.execute }
    return forCaller(guardedTool({ ...given, tool: search as Tool }, adapter, isShown, shownSchema)) as Tool
  }
  const guarded: Tool = Object.assign({ ...tool, inputSchema }, { [GUARDED]: called })
  // These two come before the input is whole, so no limit can be judged yet.
  if (onInputStart)
    guarded.onInputStart = (options) => (isShown() ? onInputStart.call(tool, options) : undefined)
  if (onInputDelta)
    guarded.onInputDelta = (options) => (isShown() ? onInputDelta.call(tool, options) : undefined)
  if (onInputAvailable) {
    guarded.onInputAvailable = (options) =>
      adapter.denialOf(callOf(options.input)) ? undefined : onInputAvailable.call(tool, options)
  }
  if (tool.isProviderExecuted) return guarded
  // The application runs a tool that has no `execute`, and the SDK replaces that of `toolSearch()`. So validation is
  // the last chance to refuse their calls.
  if (!execute || FRAMEWORK_SEARCH in tool) {
    guarded.inputSchema = checkedSchema(tool, shownSchema, async (input) => {
      const call = callOf(input)
      const decision = await guard.admit(call)
      if (decision.verdict === "allow") return { value: decision.input ?? input }
      return { refusal: adapter.errorFor(call, decision) }
    })
    return guarded
  }

  // A `toolApproval` setting is asked about every valid call, so a denied one must be invalid.
  if (TELLS_CALLS_FROM_CHATS && (adapter.guard.grantMayChange || adapter.hasSteps || adapter.mayDeny(id))) {
    guarded.inputSchema = checkedWhenCalled(tool, shownSchema, async (input) => {
      const denial = adapter.denialOf(callOf(input))
      return denial ? { refusal: await adapter.refuse(callOf(input), denial.reason) } : { value: input }
    })
  }
  guarded.needsApproval = (input, options) => {
    const { messages, toolCallId } = options
    const isResumed = wasApproved(messages, toolCallId, spelling)
    const mayAsk = adapter.mayAsk(id)
    if (!mayAsk && !needsApproval && !isResumed) return false
    const decision = mayAsk ? guard.decide(callOf(input)) : adapter.denialOf(callOf(input))
    if (decision?.verdict === "confirm") return true
    if (decision?.verdict !== "deny")
      return typeof needsApproval === "function" ? needsApproval.call(tool, input, options) : !!needsApproval
    // Nobody is asked about a denied call, so it must stay denied even if the grant widens before it runs.
    if (!isResumed)
      denials.set(messages, (denials.get(messages) ?? new Map()).set(`${id} ${toolCallId}`, decision.reason))
    // ai 6 drops an approval that is said to be needless, and the model would not learn the reason.
    return isResumed
  }
  guarded.execute = (input: unknown, options: Parameters<Execute>[1]) => {
    const { messages = [], toolCallId = "" } = options ?? {}
    const denial = denials.get(messages)?.get(`${id} ${toolCallId}`)
    const call: HostCall = {
      ...callOf(input),
      // A `toolApproval` setting overrides `needsApproval`, so being here does not prove that anyone was asked.
      approved: wasApproved(messages, toolCallId, spelling),
      ...(denial !== undefined && { refusal: () => denial }),
    }
    const start = (decision: Decision): unknown => {
      if (decision.verdict !== "allow") throw adapter.errorFor(call, decision)
      return settled(adapter, call, () => execute.call(tool, decision.input ?? input, options))
    }
    const admission = guard.admit(call)
    if (admission.now?.verdict === "allow") return start(admission.now)
    // The SDK must be told now whether the result is a stream, and only a generator function says so in advance.
    return execute.constructor.name === "AsyncGeneratorFunction"
      ? streamAfter(admission, start)
      : admission.then((decision) => lastOf(start(decision)))
  }
  return guarded
}

/** `Adapter.settled` for a result that may be a stream, which must be passed on at once. */
function settled(adapter: Adapter, call: HostCall, run: () => unknown): unknown {
  let result: unknown
  try {
    result = run()
  } catch (error) {
    result = Promise.reject(error)
  }
  return isStream(result)
    ? settledStream(adapter, call, result)
    : adapter.settled(
        call,
        () => result,
        (value) => fieldsOf(value).isError !== true,
      )
}

async function* settledStream({ guard }: Adapter, call: HostCall, stream: Stream): Stream {
  let ok = false
  try {
    yield* stream
    ok = true
  } finally {
    await guard.settle(call, { ok })
  }
}

async function* streamAfter(admission: Promise<Decision>, start: (decision: Decision) => unknown): Stream {
  yield* start(await admission) as Stream
}

function isStream(result: unknown): result is Stream {
  return Symbol.asyncIterator in Object(result)
}

async function lastOf(result: unknown): Promise<unknown> {
  if (!isStream(result)) return result
  let last: unknown
  for await (last of result);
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
  if (approved.size === 0) return false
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
