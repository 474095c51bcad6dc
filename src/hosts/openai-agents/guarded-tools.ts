import type { Editor, FunctionTool, HostedTool, RunContext, Tool } from "@openai/agents"
import * as sdk from "@openai/agents"
import { fieldsOf } from "../../advertise/edits.js"
import type { Decision } from "../../runtime/grant.js"
import type { HostCall } from "../../runtime/guard.js"
import { quote } from "../../runtime/text.js"
import type { Adapter } from "../frameworks/adapter.js"
import type { GivenTool } from "../frameworks/given-tools.js"
import { currentAgent, isGuarded, markGuarded } from "./audit.js"
import { ownName } from "./tool-ids.js"

// biome-ignore lint/suspicious/noExplicitAny: a tool's context is invariant, and the SDK's own types do the same.
export type AnyTool = Tool<any>
type CallOf = (input: unknown) => HostCall

/** What the SDK gives the model for a tool that threw or timed out. A guardrail has no other way to know. */
const FAILURE = /^(An error occurred while running the tool\.|Tool '.*' timed out after )/

/** The runs in whose current step a call has been judged. */
export const calling = new WeakSet<object>()
/** What settles each call that has been admitted, by the SDK's item for it. */
const running = new WeakMap<object, (ok: boolean) => Promise<void>>()

/** The SDK runs a tool with the model's input or not at all, so a call whose paths must be spelt out is refused. */
export function fixedCall(adapter: Adapter, tool: string, input: unknown, isShown: () => boolean): HostCall {
  const { guard } = adapter
  const call = adapter.callOf(tool, input, isShown)
  const relativePaths = (): string | undefined => {
    const mayRewrite = guard
      .grant()
      .restrictionsOn(tool)
      .some(({ rewrite }) => rewrite)
    const paths = Object.entries((mayRewrite && guard.decide({ tool, input }).input) || {}).filter(
      ([name, value]) => JSON.stringify(value) !== JSON.stringify(fieldsOf(input)[name]),
    )
    if (paths.length === 0) return undefined
    return `${quote(tool)} needs absolute paths. Call it again with ${JSON.stringify(Object.fromEntries(paths))}.`
  }
  return { ...call, refusal: () => call.refusal?.() ?? relativePaths() }
}

/** The same for input that an application's own `admit` has changed. */
function unchanged({ tool, input }: HostCall, decision: Decision): Decision {
  if (!decision.input || JSON.stringify(decision.input) === JSON.stringify(input)) return decision
  return {
    verdict: "deny",
    code: "unavailable",
    reason: `${quote(tool)} cannot run with the input that was admitted.`,
  }
}

/** An editor gives a status, and a shell an outcome for each command. */
function isSuccess(result: unknown): boolean {
  const { status, output } = fieldsOf(result)
  const outcomes = Array.isArray(output) ? output.map((each) => fieldsOf(fieldsOf(each).outcome)) : []
  return status !== "failed" && outcomes.every(({ type, exitCode }) => type !== "timeout" && !exitCode)
}

// The SDK ties a tool's parser and its MCP server to the identity of `invoke`, so the guard is asked in guardrails.
export function guardFunction(
  { id, server, spelling }: GivenTool<AnyTool>,
  tool: AnyTool & { type: "function" },
  adapter: Adapter,
  callOf: CallOf,
  isShownIn: (context: object) => boolean,
): AnyTool {
  const { guard } = adapter
  const { allow, rejectContent } = sdk.ToolGuardrailFunctionOutputFactory
  // A `needsApproval` that is not the SDK's own makes it stricter about input, so it is replaced only where needed.
  const grants = adapter.guard.grantMayChange
    ? Object.values(guard.grant().agent.policy.grants)
    : [guard.grant()]
  const asks = grants.some((grant) => adapter.mayAsk(id, grant))
  const confines = adapter.mayConfine(id)
  if (confines && server !== undefined)
    throw adapter.unenforceable(
      "sandbox",
      `the SDK cannot change a call of ${quote(id)}. Run commands in a function tool or a shellTool.`,
    )
  // Only a tool that runs a command line gives up the identity of its `invoke`.
  const invoke: FunctionTool["invoke"] = async (context, json, details) => {
    const call = callOf(parsed(json))
    const decision = await guard.confine(call)
    if (decision.verdict === "deny") return adapter.errorFor(call, decision).message
    return tool.invoke(context, decision.input ? JSON.stringify(decision.input) : json, details)
  }
  /** What the SDK was told of each call of a run: to ask a person, or else the decision at that time. */
  const told = new WeakMap<object, Map<string | undefined, Decision | "ask">>()
  const needsApproval: FunctionTool["needsApproval"] = async (context, input, callId) => {
    const decision = guard.decide(callOf(input))
    const { verdict } = decision
    const needed =
      verdict === "confirm" || (verdict === "allow" && (await tool.needsApproval(context, input, callId)))
    told.set(context, (told.get(context) ?? new Map()).set(callId, needed ? "ask" : decision))
    return needed
  }

  const admit: sdk.ToolInputGuardrailFunction = async ({ context, agent, toolCall }) => {
    const { callId } = toolCall
    const earlier = told.get(context)?.get(callId) ?? (asks ? "approved" : undefined)
    const call = {
      ...callOf(parsed(toolCall.arguments)),
      approved: typeof earlier === "string",
      confinesLater: confines,
    }
    // With `preApprovalInputGuardrails` this runs before a person is asked, and again before the call.
    const isEarly = earlier === "ask" && !isApproved(context, ownName(guarded), callId)
    // A denied call skipped the tool's own approval, so it stays denied even if the grant has widened.
    const denial = isEarly ? adapter.denialOf(call) : earlier
    if (typeof denial === "object" && denial.verdict === "deny")
      return rejectContent((await adapter.refuse(call, denial.reason)).message)
    if (isEarly) return allow()

    if (calling.has(context)) await adapter.letSiblingsStart()
    calling.add(context)
    const decision = unchanged(call, await guard.admit(call))
    if (decision.verdict !== "allow") return rejectContent(adapter.errorFor(call, decision).message)
    running.set(toolCall, (ok) => guard.settle(call, { ok }))
    // One listener serves all of an agent's calls.
    agent.off("agent_tool_end", settleThrown)
    agent.on("agent_tool_end", settleThrown)
    return allow()
  }
  const settleResult: sdk.ToolOutputGuardrailFunction = async ({ context, agent, toolCall, output }) => {
    // A tool may be an agent, which has taken its turns in the same context.
    currentAgent.set(context, agent)
    await settle(toolCall, !(typeof output === "string" && FAILURE.test(output)))
    return allow()
  }

  const guarded: AnyTool = markGuarded({
    ...tool,
    name: server === undefined ? tool.name : spelling,
    ...(confines && { invoke }),
    needsApproval: asks ? needsApproval : tool.needsApproval,
    isEnabled: async (context, agent) => isShownIn(context) && (await tool.isEnabled(context, agent)),
    inputGuardrails: [...(tool.inputGuardrails ?? []), { type: "tool_input", name: "toolcrib", run: admit }],
    outputGuardrails: [
      { type: "tool_output", name: "toolcrib", run: settleResult },
      ...(tool.outputGuardrails ?? []),
    ],
  })
  return guarded
}

/** `isToolApproved` does not find a tool of a namespace by its name. */
function isApproved(context: RunContext, name: string, callId: string): boolean {
  const approved = context.toJSON().approvals[name]?.approved
  return Array.isArray(approved) ? approved.includes(callId) : approved === true
}

async function settle(toolCall: object, ok: boolean): Promise<void> {
  const pending = running.get(toolCall)
  running.delete(toolCall)
  await pending?.(ok)
}

/** An error that ends the run skips the output guardrails. The run fails with that error, whatever the guard throws. */
function settleThrown(
  _context: unknown,
  _tool: unknown,
  _result: unknown,
  details: { toolCall: object },
): void {
  settle(details.toolCall, false).catch(() => {})
}

export function guardOther(tool: AnyTool, adapter: Adapter, callOf: CallOf): AnyTool {
  // The SDK reports what a shell or an editor throws to the model.
  const checked =
    <Input, Rest extends unknown[], Output>(run: (input: Input, ...rest: Rest) => Promise<Output>) =>
    async (input: Input, ...rest: Rest): Promise<Output> => {
      const call = callOf(input)
      const decision = await adapter.guard.admit(call)
      if (decision.verdict !== "allow") throw adapter.errorFor(call, decision)
      return adapter.settled(call, () => run((decision.input as Input) ?? input, ...rest), isSuccess)
    }
  if (tool.type === "shell" && tool.shell)
    return { ...tool, shell: { run: checked(tool.shell.run.bind(tool.shell)) } }
  if (tool.type === "apply_patch") {
    const own = tool.editor
    const editor: Editor = {
      createFile: checked(own.createFile.bind(own)),
      updateFile: checked(own.updateFile.bind(own)),
      deleteFile: checked(own.deleteFile.bind(own)),
    }
    return { ...tool, editor }
  }
  const search = sdk.getClientToolSearchExecutor(tool)
  if (!search) return tool
  // A search of the application's own could hand the model any tool at all.
  return sdk.attachClientToolSearchExecutor({ ...(tool as HostedTool) }, async (request) =>
    [(await search(request)) ?? []].flat().filter(isGuarded),
  )
}

/** Arguments that are no JSON have none of the fields that a limit asks for. */
function parsed(json: string): unknown {
  try {
    return JSON.parse(json)
  } catch {
    return json
  }
}
