import type { HostedMCPTool } from "@openai/agents"
// As a whole, so that a version which lacks an export still loads, and can be refused by name.
import * as sdk from "@openai/agents"
import type { Edit } from "../advertise/edits.js"
import { responsesTool } from "../advertise/openai-responses.js"
import type { Screening } from "../advertise/screening.js"
import { UnenforceableError } from "../runtime/errors.js"
import {
  type AdapterOptions,
  type CheckedServers,
  Gate,
  type GrantSource,
  type NotRegistered,
} from "./gate.js"
import { type GivenTool, refuseNamesakes } from "./given-tools.js"
import { auditor, HOST } from "./openai-agents-audit.js"
import { type AnyTool, type CallOf, calling, guardFunction, guardOther } from "./openai-agents-guard.js"
import { identifiedTools } from "./openai-agents-names.js"

export { type AdapterOptions, type ApprovalRequest, type GrantSource, RefusedCallError } from "./gate.js"

type Servers = Readonly<Record<string, readonly AnyTool[]>>
type ToolOf<Tools> = Tools extends readonly (infer Each)[] ? Each : Tools[keyof Tools]

// The key of a hosted MCP server is no tool's name: its label says which server it is.
type CheckedTools<Tools, Id extends string> = Tools extends readonly unknown[]
  ? unknown
  : {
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
  Tools extends Readonly<Record<string, AnyTool>> | readonly AnyTool[] = Record<never, never>,
  From extends Servers = Record<never, never>,
>(
  grant: GrantSource<Id>,
  options: AdapterOptions<NoInfer<Id>> & {
    /** A record by id, which tsc checks, or a list, whose names are checked at run time. */
    readonly tools?: Tools & NoInfer<CheckedTools<Tools, Id>>
    /** Each server's tools from `getAllMcpTools`, by the server's name in the registry. */
    readonly servers?: From & NoInfer<CheckedServers<From, Id>>
  },
): (ToolOf<Tools> | From[keyof From][number])[] {
  const gate = new Gate(grant, options)
  // The package does not export its version. This export came with 0.17.1.
  if (!sdk.isOpenAIResponsesCompactionOwnershipAwareSession) {
    const why = "the installed version is too old. Install @openai/agents 0.18 or later."
    throw new UnenforceableError(HOST, gate.grant().name, "@openai/agents", why)
  }
  const given = identifiedTools(options, gate)
  // The auditor comes first in each step, and leaves the step's view here for the tools that follow it.
  const viewOfRun = new WeakMap<object, ReadonlyMap<object, AnyTool>>()
  const entries = given.map((entry) => {
    if (entry.tool.type === "computer" && typeof grant === "function") {
      const why =
        "the SDK cannot refuse a computer's action, so the grant must be a value that does not change."
      throw new UnenforceableError(HOST, gate.grant().name, "tools", why)
    }
    const callOf: CallOf = (input) => ({
      tool: entry.id,
      input,
      isShown: () => view().has(guarded),
      isFixed: true,
    })
    const isShownIn = (context: object): boolean => (viewOfRun.get(context) ?? view()).has(guarded)
    const guarded: AnyTool =
      entry.tool.type === "function"
        ? guardFunction(entry, entry.tool, gate, callOf, isShownIn)
        : guardOther(entry.tool, gate, callOf)
    return { ...entry, tool: guarded }
  })
  refuseNamesakes(
    entries.flatMap(({ tool }) => (tool.type === "function" && sdk.getToolSearchRuntimeToolKey(tool)) || []),
  )
  const view: () => ReadonlyMap<object, AnyTool> = gate.view((screening) => {
    const edits = entries.map((entry) => [entry.tool, offer(entry, screening)] as const)
    return () =>
      new Map(edits.map(([tool, edit]) => [tool, edit() as AnyTool] as const).filter(([, shown]) => shown))
  })
  const audit = auditor(
    gate,
    () => [...view().values()],
    (context) => {
      calling.delete(context)
      viewOfRun.set(context, view())
    },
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

/** The auditor knows a tool by its identity, so one that has lost its caller is copied once. */
const direct = new WeakMap<object, AnyTool>()

function offer({ tool, server, name }: GivenTool<AnyTool>, screening: Screening): Edit<AnyTool> {
  if (tool.type === "function") {
    const { description, parameters: schema } = tool
    return screening.linked(tool, () => {
      const offered = screening.define({ name, server, description, schema })
      return () => {
        const { shown } = offered
        if (!shown) return undefined
        if (shown.description === description && shown.schema === schema) return tool
        return { ...tool, description: shown.description, parameters: shown.schema as typeof schema }
      }
    })
  }
  if (tool.type === "hosted_tool" && tool.providerData?.type === "mcp") {
    const restricted = responsesTool(tool.providerData, screening, false)
    return () => {
      const providerData = restricted()
      return providerData && { ...tool, providerData }
    }
  }
  const checked = tool.type === "apply_patch" || (tool.type === "shell" && tool.shell !== undefined)
  const edit = screening.linked(tool, () => {
    const offered = screening.define({ name, server, providerRun: !checked })
    return () => offered.shown && tool
  })
  return () => {
    const shown = edit()
    if (!shown || shown === tool) return shown
    if (!direct.has(tool)) direct.set(tool, shown)
    return direct.get(tool)
  }
}
