import {
  type AgentMiddleware,
  createMiddleware,
  providerStrategy,
  type StructuredTool,
  ToolMessage,
} from "langchain"
import { anthropicTool } from "../advertise/anthropic.js"
import { type Edit, type Fields, fieldsOf, textOf } from "../advertise/edits.js"
import { geminiTool } from "../advertise/gemini.js"
import { chatChoice, chatTool } from "../advertise/openai-chat.js"
import { responsesTool } from "../advertise/openai-responses.js"
import type { Screening } from "../advertise/screening.js"
import type { Schema } from "../advertise/steps.js"
import {
  type AdapterOptions,
  type Call,
  type CheckedServers,
  Gate,
  type GrantSource,
  type NotRegistered,
} from "./gate.js"
import { givenTools, refuseNamesakes } from "./given-tools.js"
import { askByInterrupt, type ToolCall } from "./langchain-approval.js"

export type { AdapterOptions, ApprovalRequest, GrantSource } from "./gate.js"

type AnyTool = NonNullable<AgentMiddleware["tools"]>[number]
type Servers = Readonly<Record<string, readonly AnyTool[]>>

type CheckedTools<Tools, Id extends string> = {
  readonly [At in keyof Tools]: Tools[At] extends { readonly name: infer Name }
    ? string extends Name
      ? unknown
      : Name extends Id
        ? unknown
        : NotRegistered<Name>
    : unknown
}

/**
 * Middleware for LangChain's `createAgent` that holds every tool of the agent to a grant, whoever added it.
 * Put it last, so that it sees what other middleware adds or changes.
 *
 * @example
 * ```ts
 * import { createAgent, tool } from "langchain"
 * import { langchainMiddleware } from "toolcrib/langchain"
 * import { z } from "zod"
 * import { agents } from "./generated/agents.js"
 *
 * const glob = tool(() => "README.md", { name: "Glob", schema: z.object({ pattern: z.string() }) })
 * createAgent({ model: "openai:gpt-5", middleware: [langchainMiddleware(agents.reviewer, { tools: [glob] })] })
 * ```
 */
export function langchainMiddleware<
  Id extends string,
  const Tools extends readonly AnyTool[] = readonly [],
  From extends Servers = Record<never, never>,
>(
  grant: GrantSource<Id>,
  options: AdapterOptions<NoInfer<Id>> & {
    /** Added to the agent's tools. */
    readonly tools?: Tools & NoInfer<CheckedTools<Tools, Id>>
    /** Each server's tools, by the server's name in the registry. */
    readonly servers?: From & NoInfer<CheckedServers<From, Id>>
  } = {},
): AgentMiddleware<undefined, undefined, unknown, Tools> {
  const gate = new Gate(grant, options)
  const given = givenTools<AnyTool>(options, { tools: "list", servers: "list" })
  // A server's unregistered `a.b` has the spelling of a registered `a_b`, so it is judged by its own name.
  const ids = new WeakMap<object, string>()
  const tools = given.map(({ tool, server, id, spelling }) => {
    if (server === undefined || !isRunnable(tool)) return tool
    const renamed = Object.assign(Object.create(Object.getPrototypeOf(tool)), tool, { name: spelling })
    ids.set(renamed, id)
    return renamed as AnyTool
  })
  refuseNamesakes(tools.filter(isRunnable).map(({ name }) => name))

  const offer = (tool: AnyTool, screening: Screening): Edit<AnyTool> =>
    isRunnable(tool) || "schema" in fieldsOf(tool)
      ? clientTool(tool as StructuredTool, ids.get(tool) ?? textOf(tool.name), screening, gate.hasSteps)
      : providerTool(fieldsOf(tool), screening)
  // A call comes without the agent's other tools, which a step may need in order to judge it.
  let offered: readonly AnyTool[] = tools
  const callOf = (
    { name: called, args }: ToolCall,
    tool = tools.find(({ name }) => name === called),
  ): Call => {
    const name = (tool && (ids.get(tool) ?? textOf(tool.name))) || called
    const isShown = (): boolean =>
      gate.screen((screening) => {
        for (const other of new Set(tool ? [...offered, tool] : offered)) offer(other, screening)
        const chosen = screening.mention({ name })
        return () => Boolean(chosen.shown)
      })
    return { tool: name, input: args, isShown }
  }

  const middleware = createMiddleware({
    name: "toolcrib",
    tools,
    wrapModelCall: (request, handler) => {
      offered = [...new Set(request.tools)]
      refuseNamesakes(offered.filter(isRunnable).map(({ name }) => name))
      const shown = gate.show((screening) => {
        const edits = offered.map((tool) => offer(tool, screening))
        const choice = chatChoice(request.toolChoice, screening)
        return () => {
          const kept = edits.map((edit) => edit()).filter((tool) => tool !== undefined)
          const toolChoice = choice() as typeof request.toolChoice
          return { tools: kept, toolChoice: kept.length > 0 ? toolChoice : undefined }
        }
      })
      return handler({ ...request, ...shown })
    },
    wrapToolCall: async (request, handler) => {
      const { toolCall } = request
      // Middleware further out may have put another tool in the call's place. What will run is what counts.
      const reason = await gate.refusal(callOf(toolCall, request.tool), () =>
        askByInterrupt(request, (other) => gate.decide(callOf(other))),
      )
      if (reason === undefined) return handler(request)
      return new ToolMessage({
        content: reason,
        tool_call_id: toolCall.id ?? "",
        name: toolCall.name,
        status: "error",
      })
    },
  })
  // The local tools are passed on as they are. A server's have no types to keep.
  return middleware as unknown as AgentMiddleware<undefined, undefined, unknown, Tools>
}

function isRunnable(tool: AnyTool): tool is StructuredTool {
  return fieldsOf(tool).lc_runnable === true
}

function clientTool(
  tool: StructuredTool,
  name: string,
  screening: Screening,
  hasSteps: boolean,
): Edit<AnyTool> {
  // Only a step reads the JSON Schema. This is the way to it that needs no package but langchain itself.
  const schema: Schema | undefined = hasSteps ? providerStrategy(tool.schema as never).schema : undefined
  const description = textOf(tool.description)
  const offer = screening.define({ name, description, schema })
  return () => {
    const { shown } = offer
    if (!shown) return undefined
    if (shown.description === description && shown.schema === schema) return tool
    // langchain 1.6 throws if middleware replaces a runnable tool, but takes a plain description of one.
    const { extras, metadata } = tool
    return { name: tool.name, description: shown.description, schema: shown.schema, extras, metadata }
  }
}

/** LangChain hands a plain object to the model as it is, so it has the shape of some provider's request. */
function providerTool(tool: Fields, screening: Screening): Edit {
  const type = textOf(tool.type)
  if (tool.function || tool.custom) return chatTool(tool, screening)
  if (tool.input_schema || type === "mcp_toolset" || /_\d{8}$/.test(type))
    return anthropicTool(tool, screening)
  if (type) return responsesTool(tool, screening, false)
  return tool.name ? screening.described(tool, "parameters") : geminiTool(tool, screening)
}
