import type { Tool } from "ai"
import { FRAMEWORK_SEARCH } from "../../advertise/dependencies.js"
import { withFields } from "../../advertise/edits.js"
import type { Decision } from "../../runtime/grant.js"
import type { HostCall } from "../../runtime/guard.js"
import { quote } from "../../runtime/text.js"
import type { Adapter } from "../frameworks/adapter.js"
import type { GivenTool } from "../frameworks/given-tools.js"
import { isMcpError } from "../frameworks/outcomes.js"
import { wasApproved } from "./approvals.js"
import { checkedSchema, checkedWhenCalled, TELLS_CALLS_FROM_CHATS } from "./input-schema.js"

// A property, since the SDK copies tools. It holds what makes the tool's copy for a tool caller.
const GUARDED = Symbol("toolcrib.guarded")

type Execute = NonNullable<Tool["execute"]>
type IsOk = (result: unknown) => boolean
type Stream = AsyncIterable<unknown>

/** Why calls were denied when approval was due: by their step's messages, since runs may share ids. */
const denials = new WeakMap<object, Map<string, Decision>>()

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
    guarded.onInputAvailable = async (options) =>
      (await adapter.denialOf(callOf(options.input))) ? undefined : onInputAvailable.call(tool, options)
  }
  if (tool.isProviderExecuted) return guarded
  // The application runs a tool that has no `execute`, and the SDK replaces that of `toolSearch()`. So validation is
  // the last chance to refuse their calls.
  if (!execute || FRAMEWORK_SEARCH in tool) {
    // Validation comes before the SDK asks anyone, and the application may run the call without a word to the SDK.
    if (
      needsApproval &&
      !adapter.observes &&
      adapter.mayHave(id, ({ history }) => history?.records === "calls")
    )
      throw adapter.unenforceable(
        "needsApproval",
        `a rule would count each call of ${quote(id)} before anyone is asked. Give the tool an \`execute\`, or use \`confirm\` with \`approve\` in its place.`,
      )
    guarded.inputSchema = checkedSchema(tool, shownSchema, async (input) => {
      const call = callOf(input)
      const decision = await adapter.admit(call)
      if (decision.verdict === "allow") return { value: decision.input ?? input }
      return { refusal: adapter.errorFor(call, decision) }
    })
    return guarded
  }

  // A `toolApproval` setting is asked about every valid call, so a denied one must be invalid.
  if (TELLS_CALLS_FROM_CHATS && (adapter.guard.grantMayChange || adapter.hasSteps || adapter.mayDeny(id))) {
    guarded.inputSchema = checkedWhenCalled(tool, shownSchema, async (input) => {
      const denial = await adapter.denialOf(callOf(input))
      return denial ? { refusal: await adapter.refuse(callOf(input), denial) } : { value: input }
    })
  }
  guarded.needsApproval = async (input, options) => {
    const { messages, toolCallId } = options
    const isResumed = wasApproved(messages, toolCallId, spelling)
    const mayAsk = adapter.mayAsk(id)
    if (!mayAsk && !needsApproval && !isResumed) return false
    const decision = await (mayAsk ? guard.preview(callOf(input)) : adapter.denialOf(callOf(input)))
    if (decision?.verdict === "confirm") return true
    if (decision?.verdict !== "deny")
      return typeof needsApproval === "function" ? needsApproval.call(tool, input, options) : !!needsApproval
    // Nobody is asked about a denied call, so it must stay denied even if the grant widens before it runs.
    if (!isResumed)
      denials.set(messages, (denials.get(messages) ?? new Map()).set(`${id} ${toolCallId}`, decision))
    // ai 6 drops an approval that is said to be needless, and the model would not learn the reason.
    return isResumed
  }
  guarded.execute = (input: unknown, options: Parameters<Execute>[1]) => {
    const { messages = [], toolCallId = "", abortSignal } = options ?? {}
    const call: HostCall = {
      ...callOf(input),
      // A `toolApproval` setting overrides `needsApproval`, so being here does not prove that anyone was asked.
      approved: wasApproved(messages, toolCallId, spelling),
      deniedAhead: denials.get(messages)?.get(`${id} ${toolCallId}`),
    }
    // A tool may answer an abort by returning early.
    const isOk = (result: unknown): boolean => !isMcpError(result) && !abortSignal?.aborted
    const start = (decision: Decision): unknown => {
      if (decision.verdict !== "allow") throw adapter.errorFor(call, decision)
      return settled(adapter, call, () => execute.call(tool, decision.input ?? input, options), isOk)
    }
    const admission = adapter.admit(call)
    if (admission.now?.verdict === "allow") return start(admission.now)
    // The SDK must be told now whether the result is a stream, and only a generator function says so in advance.
    return execute.constructor.name === "AsyncGeneratorFunction"
      ? streamAfter(admission, start)
      : admission.then((decision) => lastOf(start(decision)))
  }
  return guarded
}

/** `Adapter.settled` for a result that may be a stream, which must be passed on at once. */
function settled(adapter: Adapter, call: HostCall, run: () => unknown, isOk: IsOk): unknown {
  let result: unknown
  try {
    result = run()
  } catch (error) {
    result = Promise.reject(error)
  }
  return isStream(result)
    ? settledStream(adapter, call, result, isOk)
    : adapter.settled(call, () => result, isOk)
}

async function* settledStream({ guard }: Adapter, call: HostCall, stream: Stream, isOk: IsOk): Stream {
  let ok = false
  try {
    let last: unknown
    for await (last of stream) yield last
    ok = isOk(last)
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
