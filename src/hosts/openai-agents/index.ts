import type { HostedMCPTool } from "@openai/agents"
// As a whole, so that a version which lacks an export still loads, and can be refused by name.
import * as sdk from "@openai/agents"
import { type Edit, editInside } from "../../advertise/edits.js"
import { responsesTool } from "../../advertise/openai-responses.js"
import type { UnknownKeys } from "../../advertise/registered.js"
import type { Selection } from "../../advertise/selection.js"
import type { GrantTypes } from "../../runtime/grant.js"
import { isGuard } from "../../runtime/guard.js"
import type { ApprovalRequest, GrantSource, Guard } from "../../runtime/guard-types.js"
import { Adapter } from "../frameworks/adapter.js"
import type { AdapterOptions, Checked } from "../frameworks/adapter-types.js"
import { checkNames, type GivenTool } from "../frameworks/given-tools.js"
import { auditor } from "./audit.js"
import { type AnyTool, calling, fixedCall, guardFunction, guardOther } from "./guarded-tools.js"
import { identifiedTools, isHostedMcp, ownName } from "./tool-ids.js"

export type { ApprovalRequest, GrantSource } from "../../runtime/guard-types.js"
export type { AdapterOptions } from "../frameworks/adapter-types.js"
export { RefusedCallError } from "../frameworks/refused-call.js"
export { toolErrorFormatter } from "./audit.js"
export { restoreRun } from "./restore.js"
export { mcpTools } from "./success.js"

type Servers = Readonly<Record<string, readonly AnyTool[] | null>>
type ToolOf<Tools> = Tools extends readonly (infer Each)[] ? Each : Tools[keyof Tools]

// The key of a hosted MCP server is no tool's name: its label says which server it is.
type HostedKey<Tools> = {
  [Name in keyof Tools]: Tools[Name] extends Pick<HostedMCPTool, "type" | "name"> ? Name : never
}[keyof Tools]
type UnknownTools<Tools, Id> = Tools extends readonly unknown[]
  ? never
  : UnknownKeys<Tools, Id | HostedKey<Tools>>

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
  Types extends GrantTypes = GrantTypes,
  Other extends string = never,
>(
  this: Checked<Id, UnknownTools<Tools, Id>, From, Other>,
  grant: GrantSource<Id, Types> | Guard<Id, Types>,
  options: AdapterOptions<NoInfer<Id>, NoInfer<ApprovalRequest<Id, Types>>, Other> & {
    /** A record by id, which tsc checks, or a list, whose names are checked at run time. */
    readonly tools?: Tools
    /** Each server's tools from `mcpTools` or `getAllMcpTools`, by the server's name in the registry. */
    readonly servers?: From
  },
): (ToolOf<Tools> | NonNullable<From[keyof From]>[number])[] {
  const adapter = new Adapter("The OpenAI Agents SDK", grant, options)
  // The package does not export its version. This export came with 0.17.1.
  if (!sdk.isOpenAIResponsesCompactionOwnershipAwareSession) {
    const why = "the installed version is too old. Install @openai/agents 0.18 or later."
    throw adapter.unenforceable("@openai/agents", why)
  }
  const given = identifiedTools(options, adapter)
  // The auditor comes first in each step, and leaves the step's view here for the tools that follow it.
  const viewOfRun = new WeakMap<object, ReadonlyMap<object, AnyTool>>()
  const entries = given.map((entry) => {
    if (
      entry.tool.type === "computer" &&
      !adapter.observes &&
      (typeof grant === "function" || isGuard(grant))
    ) {
      const why =
        "the SDK cannot refuse a computer's action, so pass a grant itself, not a function or a guard."
      throw adapter.unenforceable("tools", why)
    }
    const callOf = (input: unknown) => fixedCall(adapter, entry.id, input, () => view().has(guarded))
    const isShownIn = (context: object): boolean => (viewOfRun.get(context) ?? view()).has(guarded)
    const guarded: AnyTool =
      entry.tool.type === "function"
        ? guardFunction(entry, entry.tool, adapter, callOf, isShownIn)
        : guardOther(entry.tool, adapter, callOf)
    return { ...entry, tool: guarded }
  })
  const functions = entries.flatMap(({ tool, id }) =>
    tool.type === "function" ? [[ownName(tool), id] as const] : [],
  )
  checkNames(functions.map(([name]) => name))
  const view: () => ReadonlyMap<object, AnyTool> = adapter.view((selection) => {
    const edits = entries.map((entry) => [entry.tool, define(entry, selection)] as const)
    return () =>
      new Map(edits.map(([tool, edit]) => [tool, edit() as AnyTool] as const).filter(([, shown]) => shown))
  })
  const audit = auditor(
    { adapter, shown: () => [...view().values()], ids: new Map(functions) },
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

function define({ tool, server, name }: GivenTool<AnyTool>, selection: Selection): Edit<AnyTool> {
  if (tool.type === "function")
    return selection.withDependencies(
      tool,
      () => selection.described(tool, "parameters", server, name) as Edit<AnyTool>,
    )
  if (isHostedMcp(tool))
    return editInside(
      tool,
      "providerData",
      responsesTool(tool.providerData, selection, false),
    ) as Edit<AnyTool>
  const checked = tool.type === "apply_patch" || (tool.type === "shell" && tool.shell !== undefined)
  const edit = selection.withDependencies(tool, () => selection.builtIn(tool, name, !checked, server))
  return () => {
    const shown = edit()
    if (!shown || shown === tool) return shown
    if (!direct.has(tool)) direct.set(tool, shown)
    return direct.get(tool)
  }
}
