import type { AgentMiddleware, StructuredTool, ToolCallRequest } from "langchain"
// As a whole, so that a version which lacks an export still loads, and can be refused by name.
import * as langchain from "langchain"
import manifest from "langchain/package.json" with { type: "json" }
import { anthropicTool } from "../../advertise/anthropic.js"
import { type Edit, type Fields, fieldsOf, textOf } from "../../advertise/edits.js"
import { geminiTool } from "../../advertise/gemini.js"
import { chatChoice, chatTool } from "../../advertise/openai-chat.js"
import { responsesTool } from "../../advertise/openai-responses.js"
import type { Selection } from "../../advertise/selection.js"
import type { Schema } from "../../advertise/steps.js"
import type { GrantTypes } from "../../runtime/grant.js"
import type { HostCall } from "../../runtime/guard.js"
import type { ApprovalRequest, GrantSource, Guard } from "../../runtime/guard-types.js"
import { Adapter } from "../frameworks/adapter.js"
import type { AdapterOptions, Checked } from "../frameworks/adapter-types.js"
import { checkNames, givenTools } from "../frameworks/given-tools.js"
import { declined, invalidInput, isMcpError, notAvailable, parsed } from "../frameworks/outcomes.js"
import { answersSchema, answerTo, ask, lastTurn, noteQuestions, type ToolCall } from "./approval.js"
import { withoutPrefixes } from "./prefixes.js"
import { recoverable, renamed } from "./stand-ins.js"

export type { ApprovalRequest, GrantSource } from "../../runtime/guard-types.js"
export type { AdapterOptions } from "../frameworks/adapter-types.js"

type AnyTool = NonNullable<AgentMiddleware["tools"]>[number]
type Servers = Readonly<Record<string, readonly AnyTool[] | null>>

type UnknownNames<Tool, Id extends string> = Tool extends { readonly name: infer Name }
  ? string extends Name
    ? never
    : Exclude<Name, Id>
  : never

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
  Types extends GrantTypes = GrantTypes,
  Other extends string = never,
>(
  this: Checked<Id, UnknownNames<Tools[number], Id>, From, Other>,
  grant: GrantSource<Id, Types> | Guard<Id, Types>,
  options: AdapterOptions<NoInfer<Id>, NoInfer<ApprovalRequest<Id, Types>>, Other> & {
    /** Added to the agent's tools. */
    readonly tools?: Tools
    /** Each server's tools, by the server's name in the registry. */
    readonly servers?: From
  } = {},
): AgentMiddleware<undefined, undefined, unknown, Tools> {
  const adapter = new Adapter("LangChain", grant, options)
  const { guard } = adapter
  if (!/^1\.([6-9]|\d\d+)\./.test(manifest.version)) {
    const why = `version ${manifest.version} is installed. Install langchain 1.6 or a later 1.x.`
    throw adapter.unenforceable("langchain", why)
  }
  const given = givenTools<AnyTool>(options, { tools: "list", servers: "list" }, adapter.directory)
  // A server's unregistered `a.b` has the spelling of a registered `a_b`, so it is judged by its own name.
  const ids = new Map<string, string>()
  const idOf = ({ name }: AnyTool): string => ids.get(textOf(name)) ?? textOf(name)
  const tools = withoutPrefixes(given, adapter.directory).map(({ tool, server, id, spelling }) => {
    if (server === undefined || !isRunnable(tool)) return tool
    ids.set(spelling, id)
    // A tool choice may have a name that was shortened.
    const registered = adapter.directory.find(id)
    if (registered !== undefined) adapter.directory.names.set(spelling, registered)
    return renamed(tool, spelling)
  })
  checkNames(tools.filter(isRunnable).map(({ name }) => name))

  const define = (tool: AnyTool, selection: Selection): Edit<AnyTool> =>
    isRunnable(tool) || "schema" in fieldsOf(tool)
      ? clientTool(tool as StructuredTool, idOf(tool), selection, adapter.hasSteps)
      : providerTool(fieldsOf(tool), selection)
  // A call comes without the agent's other tools, which a step may need in order to judge it.
  let offered: readonly AnyTool[] = tools
  const callOf = (
    { name: called, args }: ToolCall,
    tool = tools.find(({ name }) => name === called),
  ): HostCall => {
    const name = (tool && idOf(tool)) || called
    const isShown = (): boolean =>
      adapter.select((selection) => {
        for (const other of new Set(tool ? [...offered, tool] : offered)) define(other, selection)
        const chosen = selection.mention({ name })
        return () => Boolean(chosen.shown)
      })
    return adapter.callOf(name, args, isShown)
  }

  // The hook is a step of the graph, and counts towards `recursionLimit`, so it is left out where it has no work.
  const mayAsk = adapter.guard.grantMayChange
    ? !guard.hasApprover && !adapter.observes
    : guard.grant().tools.some((id) => adapter.mayAsk(id))
  const asking = mayAsk && {
    stateSchema: answersSchema(),
    afterModel: (state: ToolCallRequest["state"], runtime: ToolCallRequest["runtime"]) =>
      ask(state, runtime, (call) => callOf(call).tool),
  }

  const middleware = langchain.createMiddleware({
    name: "toolcrib",
    tools,
    ...(asking as object),
    wrapModelCall: async (request, handler) => {
      offered = [...new Set(request.tools)]
      checkNames(offered.filter(isRunnable).map(({ name }) => name))
      const shown = adapter.show((selection) => {
        const edits = offered.map((tool) => define(tool, selection))
        const choice = chatChoice(request.toolChoice, selection)
        return () => {
          const kept = edits.map((edit) => edit()).filter((tool) => tool !== undefined)
          const toolChoice = choice() as typeof request.toolChoice
          return { tools: kept, toolChoice: kept.length > 0 ? toolChoice : undefined }
        }
      })
      const reply = await handler({ ...request, ...shown })
      if (!langchain.AIMessage.isInstance(reply)) return reply
      // LangChain passes over a call whose arguments are no JSON.
      for (const { name = "" } of reply.invalid_tool_calls ?? []) {
        const tool = ids.get(name) ?? name
        await adapter.refuse({ tool }, invalidInput(tool))
      }
      if (mayAsk)
        await noteQuestions(reply, (toolCall) => {
          const call = callOf(toolCall)
          const isKnown = request.tools.some(({ name }) => name === toolCall.name)
          return isKnown && adapter.mayAsk(call.tool) ? guard.preview(call) : undefined
        })
      return reply
    },
    wrapToolCall: async (request, handler) => {
      const { toolCall, tool, state } = request
      const { name, id: tool_call_id = "" } = toolCall
      const refused = ({ message: content }: Error) =>
        new langchain.ToolMessage({ content, tool_call_id, name, status: "error" })
      // Middleware further out may have put another tool in the call's place. What will run is what counts.
      const asked = callOf(toolCall, tool)
      const { refusal, approved } = answerTo(request, asked.tool)
      const call = { ...asked, approved }
      // For a tool that it lacks, LangChain's own answer would list every tool, hidden ones too.
      if (!tool) return refused(await adapter.refuse(call, notAvailable(name)))
      if (refusal !== undefined) return refused(await adapter.refuse(call, declined(refusal)))
      if (lastTurn(state)?.tool_calls?.length !== 1) await adapter.letSiblingsStart()
      const decision = await adapter.admit(call)
      if (decision.verdict !== "allow") return refused(adapter.errorFor(call, decision))
      const judged = decision.input ? { ...toolCall, args: decision.input } : toolCall
      return adapter.settled(
        call,
        () => handler({ ...request, toolCall: judged, tool: recoverable(tool as StructuredTool, judged) }),
        (result) => !isFailure(result) && !request.runtime.signal?.aborted,
      )
    },
  })
  // The local tools are passed on as they are. A server's have no types to keep.
  return middleware as unknown as AgentMiddleware<undefined, undefined, unknown, Tools>
}

/** A tool answers with a message, or with a command that holds one. An MCP result that it returns becomes JSON. */
function isFailure(result: unknown): boolean {
  return [fieldsOf(Object(result).update).messages ?? result].flat().some((message) => {
    if (!langchain.ToolMessage.isInstance(message)) return false
    const { status, content } = message
    return (
      status === "error" ||
      (typeof content === "string" && content.includes('"isError"') && isMcpError(parsed(content)))
    )
  })
}

function isRunnable(tool: AnyTool): tool is StructuredTool {
  return fieldsOf(tool).lc_runnable === true
}

function clientTool(
  tool: StructuredTool,
  name: string,
  selection: Selection,
  hasSteps: boolean,
): Edit<AnyTool> {
  // Only a step reads the JSON Schema. This is the way to it that needs no package but langchain itself.
  const schema: Schema | undefined = hasSteps
    ? langchain.providerStrategy(tool.schema as never).schema
    : undefined
  const { description, extras, metadata } = tool
  const own = { description, schema, extras }
  const edit = selection.withDependencies(own, () => selection.described(own, "schema", undefined, name))
  return () => {
    const shown = edit()
    if (!shown || shown === own) return shown && tool
    // langchain 1.6 throws if middleware replaces a runnable tool, but takes a plain description of one.
    return { ...shown, name: tool.name, schema: shown.schema ?? tool.schema, metadata }
  }
}

/** LangChain hands a plain object to the model as it is, so it has the shape of some provider's request. */
function providerTool(tool: Fields, selection: Selection): Edit {
  const type = textOf(tool.type)
  if (tool.function || tool.custom) return chatTool(tool, selection)
  if (tool.input_schema || type === "mcp_toolset" || /_\d{8}$/.test(type))
    return anthropicTool(tool, selection)
  if (type) return responsesTool(tool, selection, false)
  return tool.name ? selection.described(tool, "parameters") : geminiTool(tool, selection)
}
