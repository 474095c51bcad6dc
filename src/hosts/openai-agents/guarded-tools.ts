import type { Editor, FunctionTool, HostedTool, RunContext, Tool } from "@openai/agents"
import * as sdk from "@openai/agents"
import { fieldsOf } from "../../advertise/edits.js"
import type { Decision } from "../../runtime/grant.js"
import type { HostCall } from "../../runtime/guard.js"
import { deny } from "../../runtime/judge.js"
import { quote } from "../../runtime/text.js"
import type { Adapter } from "../frameworks/adapter.js"
import type { GivenTool } from "../frameworks/given-tools.js"
import { invalidInput, parsed } from "../frameworks/outcomes.js"
import { currentAgent, isGuarded, markGuarded, neverEnabled, refuseUnseen } from "./audit.js"
import { isRestoring } from "./restore.js"
import { isActionSuccess, isFunctionSuccess, tellsErrors, watched } from "./success.js"

// biome-ignore lint/suspicious/noExplicitAny: a tool's context is invariant, and the SDK's own types do the same.
export type AnyTool = Tool<any>
type CallOf = (input: unknown) => HostCall

/** What @openai/agents 0.20 gives a guardrail for arguments that fail the tool's schema. No valid call has it. */
const WITHHELD = ""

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
  return deny("unavailable", `${quote(tool)} cannot run with the input that was admitted.`)
}

/** The SDK makes the same function of every `needsApproval` that is `true`, `false` or left out. */
let fixedApproval: string | undefined
function hasFixedApproval({ needsApproval }: AnyTool & { type: "function" }): boolean {
  fixedApproval ??= String(neverEnabled(async () => {}).needsApproval)
  return String(needsApproval) === fixedApproval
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
  const asks = !hasFixedApproval(tool) || adapter.possibleGrants().some((grant) => adapter.mayAsk(id, grant))
  const confines = !adapter.observes && adapter.mayHave(id, ({ confine }) => confine)
  const unlocks = adapter.mayHave(id, ({ history }) => history?.records === "success")
  if (unlocks && server !== undefined && !tellsErrors(tool) && !adapter.observes)
    throw adapter.unenforceable(
      "until",
      `the SDK does not tell whether a call of ${quote(id)} has failed. Load its server's tools with mcpTools.`,
    )
  if (confines && server !== undefined)
    throw adapter.unenforceable(
      "sandbox",
      `the SDK cannot change a call of ${quote(id)}. Run commands in a function tool or a shellTool.`,
    )
  // Only a tool that runs a command line, or that a rule waits for, gives up the identity of its `invoke`.
  const run = unlocks ? watched(tool.invoke) : tool.invoke
  const confined: FunctionTool["invoke"] = async (context, json, details) => {
    const call = callOf(parsed(json))
    const decision = await guard.confine(call)
    if (decision.verdict === "deny") return adapter.errorFor(call, decision).message
    return run(context, decision.input ? JSON.stringify(decision.input) : json, details)
  }
  /** What the SDK was told of each call of a run: to ask a person, to run it, or else its denial at that time. */
  const told = new WeakMap<object, Map<string | undefined, Decision | "ask" | "run">>()
  const needsApproval: FunctionTool["needsApproval"] = async (context, input, callId) => {
    const call = callOf(input)
    const decision = await (adapter.mayAsk(id) ? guard.preview(call) : adapter.denialOf(call))
    const verdict = decision?.verdict ?? "allow"
    const needed =
      verdict === "confirm" || (verdict === "allow" && (await tool.needsApproval(context, input, callId)))
    told.set(
      context,
      (told.get(context) ?? new Map()).set(
        callId,
        needed ? "ask" : decision?.verdict === "deny" ? decision : "run",
      ),
    )
    return needed
  }

  const refuseInvalid = () => refuseUnseen(adapter, id, invalidInput(id))
  const admit: sdk.ToolInputGuardrailFunction = async ({ context, agent, toolCall }) => {
    if (toolCall.arguments === WITHHELD) return rejectContent((await refuseInvalid()).message)
    const { callId } = toolCall
    const input = parsed(toolCall.arguments)
    const earlier = asks
      ? (told.get(context)?.get(callId) ?? "approved")
      : (await tool.needsApproval(context, input as never, callId))
        ? "ask"
        : "run"
    const call = {
      ...callOf(input),
      approved: earlier === "ask" || earlier === "approved",
      confinesLater: confines,
    }
    // With `preApprovalInputGuardrails` this runs before a person is asked, and again before the call.
    const isEarly = earlier === "ask" && !isApproved(context, guarded.name, callId)
    // A denied call skipped the tool's own approval, so it stays denied even if the grant has widened.
    const denial = isEarly ? await adapter.denialOf(call) : earlier
    if (typeof denial === "object") return rejectContent((await adapter.refuse(call, denial)).message)
    if (isEarly) return allow()

    if (calling.has(context)) await adapter.letSiblingsStart()
    calling.add(context)
    const decision = unchanged(call, await adapter.admit(call))
    if (decision.verdict !== "allow") return rejectContent(adapter.errorFor(call, decision).message)
    running.set(toolCall, (ok) => guard.settle(call, { ok }))
    // One listener serves all of an agent's calls.
    agent.off("agent_tool_end", settleThrown)
    agent.on("agent_tool_end", settleThrown)
    return allow()
  }
  /** A call that one of the tool's own guardrails stops never comes to the last. */
  const reported = (own: sdk.ToolInputGuardrailDefinition): sdk.ToolInputGuardrailDefinition => ({
    ...own,
    run: async (data) => {
      const result = await own.run(data)
      if (result.behavior?.type !== "rejectContent" && result.behavior?.type !== "throwException")
        return result
      const json = data.toolCall.arguments
      if (json === WITHHELD) await refuseInvalid()
      else await adapter.refuse(callOf(parsed(json)), `Guardrail ${quote(own.name)} refused this call.`)
      return result
    },
  })
  const settleResult: sdk.ToolOutputGuardrailFunction = async ({ context, agent, toolCall, output }) => {
    // A tool may be an agent, which has taken its turns in the same context.
    currentAgent.set(context, agent)
    await settle(toolCall, isFunctionSuccess(tool, output, unlocks ? toolCall : undefined))
    return allow()
  }

  const guarded: AnyTool = markGuarded({
    ...tool,
    name: server === undefined ? tool.name : spelling,
    invoke: confines ? confined : run,
    needsApproval: asks ? needsApproval : tool.needsApproval,
    isEnabled: async (context, agent) =>
      (isShownIn(context) || isRestoring(context)) && (await tool.isEnabled(context, agent)),
    inputGuardrails: [
      ...(tool.inputGuardrails ?? []).map(reported),
      { type: "tool_input", name: "toolcrib", run: admit },
    ],
    outputGuardrails: [
      { type: "tool_output", name: "toolcrib", run: settleResult },
      ...(tool.outputGuardrails ?? []),
    ],
  })
  return guarded
}

/**
 * `isToolApproved` does not find a tool of a namespace by its name. A wrong yes only admits a call early, and the SDK
 * still pauses, so any record that could be this call's counts.
 */
function isApproved(context: RunContext, name: string, callId: string): boolean {
  return Object.entries(context.toJSON().approvals).some(([key, { approved }]) =>
    Array.isArray(approved) ? approved.includes(callId) : approved && key.split(".").includes(name),
  )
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
      const decision = await adapter.admit(call)
      if (decision.verdict !== "allow") throw adapter.errorFor(call, decision)
      return adapter.settled(call, () => run((decision.input as Input) ?? input, ...rest), isActionSuccess)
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
    [(await search(request)) ?? []].flat().filter((found) => isGuarded(found) || adapter.observes),
  )
}
