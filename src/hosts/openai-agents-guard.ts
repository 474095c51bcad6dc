import {
  attachClientToolSearchExecutor,
  type Editor,
  type FunctionTool,
  getClientToolSearchExecutor,
  type HostedTool,
  type Tool,
  ToolGuardrailFunctionOutputFactory,
} from "@openai/agents"
import type { Decision } from "../runtime/grant.js"
import { stateOf } from "../runtime/indexed-grant.js"
import type { Call, Gate } from "./gate.js"
import type { GivenTool } from "./given-tools.js"
import { isGuarded, markGuarded } from "./openai-agents-audit.js"

// biome-ignore lint/suspicious/noExplicitAny: a tool's context is invariant, and the SDK's own types do the same.
export type AnyTool = Tool<any>
export type CallOf = (input: unknown) => Call

// The SDK ties a tool's parser and its MCP server to the identity of `invoke`, so the check is a guardrail.
export function guardFunction(
  { id, server, spelling }: GivenTool<AnyTool>,
  tool: AnyTool & { type: "function" },
  gate: Gate,
  callOf: CallOf,
  isShownIn: (context: object) => boolean,
): AnyTool {
  // A `needsApproval` that is not the SDK's own makes it stricter about input, so it is replaced only where needed.
  const { agents } = stateOf(gate.grant()).family
  const known = gate.directory.find(id) ?? id
  const asks = !gate.hasApprover && [...agents.values()].some(({ confirm }) => confirm.has(known))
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
          const earlier = unasked.get(context)?.get(toolCall.callId)
          // A denied call skipped the tool's own approval, so it stays denied even if the grant has widened.
          const reason =
            earlier?.verdict === "deny"
              ? earlier.reason
              : await gate.refusal(callOf(parsed(toolCall.arguments)), () => asks && !earlier)
          const { allow, rejectContent } = ToolGuardrailFunctionOutputFactory
          return reason === undefined ? allow() : rejectContent(reason)
        },
      },
    ],
  })
}

export function guardOther(tool: AnyTool, gate: Gate, callOf: CallOf): AnyTool {
  // The SDK reports what a shell or an editor throws to the model.
  const checked =
    <Input, Rest extends unknown[], Output>(run: (input: Input, ...rest: Rest) => Promise<Output>) =>
    async (input: Input, ...rest: Rest): Promise<Output> => {
      await gate.admit(callOf(input))
      return run(input, ...rest)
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
  const search = getClientToolSearchExecutor(tool)
  if (!search) return tool
  // A search of the application's own could hand the model any tool at all.
  return attachClientToolSearchExecutor({ ...(tool as HostedTool) }, async (request) =>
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
