import {
  asSchema,
  jsonSchema,
  type ModelMessage,
  type Tool,
  type ToolExecutionOptions,
  type ToolSet,
} from "ai"
import { type Edit, fieldsOf, listOf, textOf } from "../advertise/edits.js"
import type { Screening } from "../advertise/screening.js"
import type { Schema } from "../advertise/steps.js"
import { isRecord } from "../runtime/lists.js"
import {
  type AdapterOptions,
  type Call,
  type CheckedServers,
  Gate,
  type GrantSource,
  type NotRegistered,
  RefusedCallError,
} from "./gate.js"
import { type GivenTool, givenTools, refuseNamesakes } from "./given-tools.js"

export { type AdapterOptions, type ApprovalRequest, type GrantSource, RefusedCallError } from "./gate.js"

type Servers = Readonly<Record<string, ToolSet>>

// The key of a hosted MCP server is no tool's name, and its type is that of any provider-run tool.
type CheckedTools<Tools, Id extends string> = {
  readonly [Name in keyof Tools]: string extends Name
    ? unknown
    : Name extends Id
      ? unknown
      : Tools[Name] extends { readonly type: "provider" }
        ? unknown
        : NotRegistered<Name>
}

type Spelled<From extends Servers> = {
  [Server in keyof From & string]: (
    tools: {
      [Name in keyof From[Server] & string as `mcp__${Server}__${Name}`]: From[Server][Name]
    },
  ) => void
}[keyof From & string] extends (tools: infer All) => void
  ? All
  : unknown

/**
 * Tools for `generateText`, `streamText` or an agent of the AI SDK, held to a grant. Pass the result as it is:
 * it lists the granted tools each time it is read, which a copy does not.
 *
 * @example
 * ```ts
 * import { generateText, tool } from "ai"
 * import { aiSdkTools } from "toolcrib/ai-sdk"
 * import { z } from "zod"
 * import { agents } from "./generated/agents.js"
 *
 * const Glob = tool({ inputSchema: z.object({ pattern: z.string() }), execute: () => ["README.md"] })
 * const tools = aiSdkTools(agents.reviewer, { tools: { Glob } })
 * await generateText({ model: "openai/gpt-5", prompt: "Which files are there?", tools })
 * ```
 */
export function aiSdkTools<
  Id extends string,
  Tools extends ToolSet = Record<never, never>,
  From extends Servers = Record<never, never>,
>(
  grant: GrantSource<Id>,
  options: AdapterOptions<NoInfer<Id>> & {
    readonly tools?: Tools & NoInfer<CheckedTools<Tools, Id>>
    /** Each server's tools, by the server's name in the registry. */
    readonly servers?: From & NoInfer<CheckedServers<From, Id>>
  },
): Tools & Spelled<From> {
  const gate = new Gate(grant, options)
  const given = givenTools<Tool>(options, { tools: "record", servers: "record" })
  refuseNamesakes(given.map(({ spelling }) => spelling))
  const entries = given.map((entry) => {
    const guarded = guard(entry, gate, () => view().has(entry.spelling))
    return { name: entry.spelling, guarded, offer: offering(entry, guarded, gate) }
  })
  const view: () => ReadonlyMap<string, Tool> = gate.view((screening) => {
    const edits = entries.map(({ name, offer }) => [name, offer(screening)] as const)
    return () =>
      new Map(edits.map(([name, edit]) => [name, edit() as Tool] as const).filter(([, tool]) => tool))
  })

  // ai 7.1 lists the set's entries at each step, and looks a called tool up by name. So a hidden tool is left
  // out of the list but is still found, to refuse its call. Were it gone, an approval that is pending would
  // end the run with MissingToolResultsError. `activeTools` would not do: `prepareStep` can widen it.
  let shown = view()
  const all = Object.fromEntries(entries.map(({ name, guarded }) => [name, guarded]))
  const set = new Proxy(all, {
    ownKeys: () => {
      shown = view()
      return [...shown.keys()]
    },
    get: (_, name: string) => shown.get(name) ?? all[name],
    set: () => false,
    defineProperty: () => false,
  })
  // The names are those given, or Claude's spelling of them, and a guarded tool has its original's types.
  return set as Tools & Spelled<From>
}

function offering(
  { tool, server, name }: GivenTool<Tool>,
  guarded: Tool,
  gate: Gate,
): (screening: Screening) => Edit<Tool> {
  if (tool.type === "provider") {
    if (tool.id === "openai.mcp") return (screening) => hostedMcp(tool, screening)
    const inContainer = textOf(fieldsOf(tool.args.environment).type).startsWith("container")
    return (screening) => {
      const offer = screening.define({ name, server, providerRun: tool.isProviderExecuted || inContainer })
      return () => offer.shown && guarded
    }
  }
  // Only a step reads the JSON Schema, which is slow to derive. One that is a promise is not waited for.
  const derived = gate.hasSteps ? asSchema(tool.inputSchema).jsonSchema : undefined
  const schema = isRecord(derived) ? (derived as Schema) : undefined
  const { description: own } = tool
  const description = textOf(own)
  return (screening) => {
    const offer = screening.define({ name, server, description, schema })
    return () => {
      const { shown } = offer
      if (!shown) return undefined
      const changed = { ...guarded } as Tool & { type?: undefined }
      if (shown.schema !== schema)
        changed.inputSchema = jsonSchema(shown.schema as object, {
          validate: asSchema(guarded.inputSchema).validate,
        })
      if (typeof own === "function" && gate.hasSteps) {
        changed.description = (context) =>
          gate.screen((again) => {
            const described = again.define({ name, server, description: own(context), schema })
            return () => (described.shown ?? shown).description
          })
      } else if (shown.description !== description) changed.description = shown.description
      return changed
    }
  }
}

function hostedMcp(tool: Tool & { type: "provider" }, screening: Screening): Edit<Tool> {
  const { serverLabel, allowedTools: filter } = tool.args
  const listed = listOf(isRecord(filter) ? filter.toolNames : filter, "allowedTools")
  const allowlist = screening.hosted(textOf(serverLabel), listed, true)
  return () => {
    const toolNames = allowlist()
    const allowedTools = isRecord(filter) ? { ...filter, toolNames } : toolNames
    return toolNames && { ...tool, args: { ...tool.args, allowedTools } }
  }
}

function guard({ tool, id }: GivenTool<Tool>, gate: Gate, isShown: () => boolean): Tool {
  if (tool.isProviderExecuted) return tool
  const callOf = (input: unknown): Call => ({ tool: id, input, isShown })
  const { execute, needsApproval, onInputAvailable } = tool
  if (!execute) return { ...tool, inputSchema: refusingSchema(tool, (input) => gate.admit(callOf(input))) }

  const guarded = { ...tool } as Tool & { execute: typeof execute }
  guarded.needsApproval = (input, options) => {
    const { verdict } = gate.decide(callOf(input))
    // Nobody is asked about a call that will be refused.
    if (verdict === "deny") return false
    if (verdict === "confirm" && !gate.hasApprover) return true
    return typeof needsApproval === "function"
      ? needsApproval.call(tool, input, options)
      : Boolean(needsApproval)
  }
  if (onInputAvailable) {
    guarded.onInputAvailable = (options) =>
      gate.decide(callOf(options.input)).verdict === "deny" ? undefined : onInputAvailable.call(tool, options)
  }
  guarded.execute = (input: unknown, options: ToolExecutionOptions<unknown>) => {
    const call = callOf(input)
    const run = (): unknown => execute.call(tool, input, options)
    const { verdict, reason } = gate.decide(call)
    if (verdict === "allow") return run()
    if (verdict === "deny") throw new RefusedCallError(id, reason)
    // A `toolApproval` setting overrides `needsApproval`, so being here does not prove that anyone was asked.
    if (!gate.hasApprover && wasApproved(options.messages, options.toolCallId)) return run()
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
function wasApproved(messages: readonly ModelMessage[], toolCallId: string): boolean {
  const last = messages.at(-1)
  if (last?.role !== "tool") return false
  // An approval that has its result is spent, even if a model uses the call's id again.
  if (last.content.some((part) => part.type === "tool-result" && part.toolCallId === toolCallId)) return false
  const approved = new Set(
    last.content.flatMap((part) =>
      part.type === "tool-approval-response" && part.approved ? [part.approvalId] : [],
    ),
  )
  return messages.some(
    ({ role, content }) =>
      role === "assistant" &&
      typeof content !== "string" &&
      content.some(
        (part) =>
          part.type === "tool-approval-request" &&
          part.toolCallId === toolCallId &&
          approved.has(part.approvalId),
      ),
  )
}
