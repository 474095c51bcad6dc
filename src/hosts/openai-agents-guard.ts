import type { Editor, FunctionTool, HostedTool, Tool } from "@openai/agents"
import * as sdk from "@openai/agents"
import { asGrant } from "../runtime/compiled-grant.js"
import type { Decision } from "../runtime/grant.js"
import type { Call, Gate } from "./gate.js"
import type { GivenTool } from "./given-tools.js"
import { isGuarded, markGuarded } from "./openai-agents-audit.js"

// biome-ignore lint/suspicious/noExplicitAny: a tool's context is invariant, and the SDK's own types do the same.
export type AnyTool = Tool<any>
export type CallOf = (input: unknown) => Call

/** The runs in whose current step a call has been judged. */
export const calling = new WeakSet<object>()

// The SDK ties a tool's parser and its MCP server to the identity of `invoke`, so the check is a guardrail, which
// cannot change the input.
export function guardFunction(
  { id, server, spelling }: GivenTool<AnyTool>,
  tool: AnyTool & { type: "function" },
  gate: Gate,
  callOf: CallOf,
  isShownIn: (context: object) => boolean,
): AnyTool {
  // A `needsApproval` that is not the SDK's own makes it stricter about input, so it is replaced only where needed.
  const { agents } = asGrant(gate.grant()).agent.policy
  const known = gate.directory.find(id) ?? id
  const asks = !gate.hasApprover && [...agents.values()].some(({ data }) => data.confirm?.includes(known))
  /** The calls of each run for which the SDK was told to ask nobody, and what was decided of each then. */
  const unasked = new WeakMap<object, Map<string | undefined, Decision>>()
  const needsApproval: FunctionTool["needsApproval"] = async (context, input, callId) => {
    const decision = gate.decide(callOf(input))
    const { verdict } = decision
    const needed =
      verdict === "confirm" || (verdict === "allow" && (await tool.needsApproval(context, input, callId)))
    const calls = unasked.get(context) ?? new Map()
    unasked.set(context, calls)
    if (needed) calls.delete(callId)
    else calls.set(callId, decision)
    return needed
  }

  return markGuarded({
    ...tool,
    name: server === undefined ? tool.name : spelling,
    needsApproval: asks ? needsApproval : tool.needsApproval,
    isEnabled: async (context, agent) => isShownIn(context) && (await tool.isEnabled(context, agent)),
    inputGuardrails: [
      ...(tool.inputGuardrails ?? []),
      {
        type: "tool_input",
        name: "toolcrib",
        run: async ({ context, toolCall }) => {
          const { allow, rejectContent } = sdk.ToolGuardrailFunctionOutputFactory
          const earlier = unasked.get(context)?.get(toolCall.callId)
          // A denied call skipped the tool's own approval, so it stays denied even if the grant has widened.
          if (earlier?.verdict === "deny") return rejectContent(earlier.reason)
          const call = { ...callOf(parsed(toolCall.arguments)), hasSiblings: calling.has(context) }
          calling.add(context)
          return gate.judge(
            call,
            ({ verdict, reason }) => (verdict === "allow" ? allow() : rejectContent(reason)),
            () => asks && !earlier,
          )
        },
      },
    ],
  })
}

export function guardOther(tool: AnyTool, gate: Gate, callOf: CallOf): AnyTool {
  // The SDK reports what a shell or an editor throws to the model.
  const checked =
    <Input, Rest extends unknown[], Output>(run: (input: Input, ...rest: Rest) => Promise<Output>) =>
    (input: Input, ...rest: Rest): Promise<Output> =>
      gate.admit(callOf(input), () => run(input, ...rest))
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
