import {
  attachClientToolSearchExecutor,
  type Editor,
  type FunctionTool,
  getClientToolSearchExecutor,
  getToolSearchRuntimeToolKey,
  type HostedMCPTool,
  type HostedTool,
  type Tool,
  ToolGuardrailFunctionOutputFactory,
} from "@openai/agents"
import type { Edit } from "../advertise/edits.js"
import { responsesTool } from "../advertise/openai-responses.js"
import type { Screening } from "../advertise/screening.js"
import { UnenforceableError } from "../runtime/errors.js"
import { stateOf } from "../runtime/indexed-grant.js"
import { idOf, spellingOf } from "../runtime/names.js"
import {
  type AdapterOptions,
  type Call,
  type CheckedServers,
  Gate,
  type GrantSource,
  type NotRegistered,
} from "./gate.js"
import { type GivenTool, givenTools, refuseNamesakes } from "./given-tools.js"
import { auditor, HOST, isGuarded, markGuarded } from "./openai-agents-audit.js"

export { type AdapterOptions, type ApprovalRequest, type GrantSource, RefusedCallError } from "./gate.js"

// biome-ignore lint/suspicious/noExplicitAny: a tool's context is invariant, and the SDK's own types do the same.
type AnyTool = Tool<any>
type Servers = Readonly<Record<string, readonly AnyTool[]>>
type CallOf = (input: unknown) => Call

// The key of a hosted MCP server is no tool's name: its label says which server it is.
type CheckedTools<Tools, Id extends string> = {
  readonly [Name in keyof Tools]: string extends Name
    ? unknown
    : Name extends Id
      ? unknown
      : Tools[Name] extends Pick<HostedMCPTool, "type" | "name">
        ? unknown
        : NotRegistered<Name>
}

/**
 * The `tools` of an agent of the OpenAI Agents SDK, held to a grant. Run the agent with
 * `toolNotFoundBehavior: "return_error_to_model"`, or the SDK ends the run when a hidden tool is called.
 *
 * @example
 * ```ts
 * import { Agent, run, tool } from "@openai/agents"
 * import { openaiAgentsTools } from "toolcrib/openai-agents"
 * import { z } from "zod"
 * import { agents } from "./generated/agents.js"
 *
 * const parameters = z.object({ pattern: z.string() })
 * const Glob = tool({ name: "Glob", description: "Finds files.", parameters, execute: () => "README.md" })
 * const agent = new Agent({ name: "reviewer", tools: openaiAgentsTools(agents.reviewer, { tools: { Glob } }) })
 * await run(agent, "Which files are there?", { toolNotFoundBehavior: "return_error_to_model" })
 * ```
 */
export function openaiAgentsTools<
  Id extends string,
  Tools extends Readonly<Record<string, AnyTool>> = Record<never, never>,
  From extends Servers = Record<never, never>,
>(
  grant: GrantSource<Id>,
  options: AdapterOptions<NoInfer<Id>> & {
    /** By id, since the type of a tool does not hold its name. The model sees each tool's own name. */
    readonly tools?: Tools & NoInfer<CheckedTools<Tools, Id>>
    /** Each server's tools from `getAllMcpTools`, by the server's name in the registry. */
    readonly servers?: From & NoInfer<CheckedServers<From, Id>>
  },
): (Tools[keyof Tools] | From[keyof From][number])[] {
  const gate = new Gate(grant, options)
  const given = withServerNames(givenTools<AnyTool>(options, { tools: "record", servers: "list" }), gate)
  // The auditor comes first in each step, and leaves the step's view here for the tools that follow it.
  const viewOfRun = new WeakMap<object, ReadonlyMap<object, AnyTool>>()
  const entries = given.map((entry) => {
    if (entry.tool.type === "computer" && typeof grant === "function") {
      const why =
        "the SDK cannot refuse a computer's action, so the grant must be a value that does not change."
      throw new UnenforceableError(HOST, gate.grant().name, "tools", why)
    }
    const callOf: CallOf = (input) => ({ tool: entry.id, input, isShown: () => view().has(guarded) })
    const isShownIn = (context: object): boolean => (viewOfRun.get(context) ?? view()).has(guarded)
    const guarded: AnyTool =
      entry.tool.type === "function"
        ? guardFunction(entry, entry.tool, gate, callOf, isShownIn)
        : guardOther(entry.tool, gate, callOf)
    return { ...entry, tool: guarded }
  })
  refuseNamesakes(
    entries.flatMap(({ tool }) => (tool.type === "function" && getToolSearchRuntimeToolKey(tool)) || []),
  )
  const view: () => ReadonlyMap<object, AnyTool> = gate.view((screening) => {
    const edits = entries.map((entry) => [entry.tool, offer(entry, screening)] as const)
    return () =>
      new Map(edits.map(([tool, edit]) => [tool, edit() as AnyTool] as const).filter(([, shown]) => shown))
  })
  const audit = auditor(
    gate,
    () => [...view().values()],
    (context) => viewOfRun.set(context, view()),
  )

  // @openai/agents 0.20 iterates over an agent's tools at each step, and only a function tool has `isEnabled`.
  // So iteration gives the other kinds as they stand now. The auditor notices a copy that has gone stale.
  const lists = new WeakMap<object, AnyTool[]>()
  const current = (): AnyTool[] => {
    const shown = view()
    const list = lists.get(shown) ?? [
      audit,
      ...entries.flatMap(({ tool }) => shown.get(tool) ?? (tool.type === "function" ? tool : [])),
    ]
    lists.set(shown, list)
    return list
  }
  const tools = Object.defineProperty([...current()], Symbol.iterator, { value: () => current().values() })
  // A guarded tool has its original's types. The auditor is never enabled.
  return tools as never
}

/** The SDK turns every other character than a letter or digit into `_`, which only the registry can undo. */
function withServerNames(given: readonly GivenTool<AnyTool>[], gate: Gate): GivenTool<AnyTool>[] {
  const loadedAs = (server: string, name: string): string => idOf(server, name.replace(/[^a-zA-Z0-9]/g, "_"))
  const registered = new Map<string, string[]>()
  for (const server of new Set(given.flatMap(({ server }) => server ?? []))) {
    for (const name of gate.directory.toolsOf(server))
      registered.set(loadedAs(server, name), [...(registered.get(loadedAs(server, name)) ?? []), name])
  }
  return given.map((entry) => {
    const { server } = entry
    const names = registered.get(entry.id)
    if (server === undefined || !names) return entry
    refuseNamesakes(names.map(() => entry.id))
    const name = names[0] as string
    return { ...entry, name, id: idOf(server, name), spelling: spellingOf(server, name) }
  })
}

function offer({ tool, server, name }: GivenTool<AnyTool>, screening: Screening): Edit<AnyTool> {
  if (tool.type === "function") {
    const { description, parameters: schema } = tool
    const offered = screening.define({ name, server, description, schema })
    return () => {
      const { shown } = offered
      if (!shown) return undefined
      if (shown.description === description && shown.schema === schema) return tool
      return { ...tool, description: shown.description, parameters: shown.schema as typeof schema }
    }
  }
  if (tool.type === "hosted_tool" && tool.providerData?.type === "mcp") {
    const restricted = responsesTool(tool.providerData, screening, false)
    return () => {
      const providerData = restricted()
      return providerData && { ...tool, providerData }
    }
  }
  const checked = tool.type === "apply_patch" || (tool.type === "shell" && tool.shell !== undefined)
  const offered = screening.define({ name, server, providerRun: !checked })
  return () => offered.shown && tool
}

// The SDK ties a tool's parser and its MCP server to the identity of `invoke`, so the check is a guardrail.
function guardFunction(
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
  /** The calls of each run for which the SDK was told to ask nobody. */
  const unasked = new WeakMap<object, Set<string | undefined>>()
  const needsApproval: FunctionTool["needsApproval"] = async (context, input, callId) => {
    const { verdict } = gate.decide(callOf(input))
    const needed =
      verdict === "confirm" || (verdict === "allow" && (await tool.needsApproval(context, input, callId)))
    const calls = unasked.get(context) ?? new Set()
    unasked.set(context, calls)
    if (needed) calls.delete(callId)
    else calls.add(callId)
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
          const wasAsked = (): boolean => asks && !unasked.get(context)?.has(toolCall.callId)
          const reason = await gate.refusal(callOf(parsed(toolCall.arguments)), wasAsked)
          const { allow, rejectContent } = ToolGuardrailFunctionOutputFactory
          return reason === undefined ? allow() : rejectContent(reason)
        },
      },
    ],
  })
}

function guardOther(tool: AnyTool, gate: Gate, callOf: CallOf): AnyTool {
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
