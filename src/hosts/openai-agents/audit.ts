import type { Agent, FunctionTool, RunContext, Tool, ToolErrorFormatter } from "@openai/agents"
import * as sdk from "@openai/agents"
import { fieldsOf } from "../../advertise/edits.js"
import type { CompiledGrant } from "../../runtime/compiled-grant.js"
import { deny } from "../../runtime/judge.js"
import { quote } from "../../runtime/text.js"
import type { Adapter } from "../frameworks/adapter.js"
import { declined, notAvailable } from "../frameworks/outcomes.js"
import type { RefusedCallError } from "../frameworks/refused-call.js"
import { runOf } from "./restore.js"
import { isHostedMcp } from "./tool-ids.js"

// Properties, since the SDK copies a tool to put it in a namespace.
const GUARDED = Symbol("toolcrib.guarded")
const AUDIT = Symbol("toolcrib.audit")

const TOOL_FIELDS = ["tools", "functions", "web_search_options", "mcp_servers"]

interface Audit {
  readonly adapter: Adapter
  readonly shown: () => readonly Tool[]
  /** The id of each function tool, by the name that a model calls. */
  readonly ids: ReadonlyMap<string, string>
}

/** The agent whose turn it is in each run. */
export const currentAgent = new WeakMap<object, Agent>()

/** The calls of each run that a person has rejected, as far as the guard knows of them. */
const rejections = new WeakMap<object, Set<string>>()

/**
 * For the options of a run or a `Runner`. The SDK tells nothing else of a call of a hidden tool, so with this the guard
 * sees that call too, and the model is told which tools it may use.
 */
export const toolErrorFormatter: ToolErrorFormatter = async ({ kind, toolName, callId, runContext }) => {
  const agent = currentAgent.get(runContext)
  const audits = agent ? auditsOf(agent) : []
  const audit = audits.find(({ ids }) => ids.has(toolName)) ?? audits[0]
  if (!audit) return undefined
  if (kind === "approval_rejected") await reportRejection(audit, runContext, toolName, callId)
  if (kind !== "tool_not_found") return undefined
  const tool = audit.ids.get(toolName) ?? toolName
  const error = await refuseUnseen(audit.adapter, tool, notAvailable(toolName))
  return error.code === "not-granted" ? error.message : undefined
}

/** For a call whose input the SDK does not tell. Limits would refuse it for the lack of that, which is not the cause. */
export function refuseUnseen(adapter: Adapter, tool: string, why: string): Promise<RefusedCallError> {
  return adapter.refuse({ tool }, adapter.guard.grant().can(tool) ? deny("unavailable", why) : why)
}

async function reportRejection(
  { adapter, ids }: Audit,
  context: RunContext,
  name: string,
  callId: string,
): Promise<void> {
  const known = rejections.get(runOf(context))
  if (known?.has(`${name} ${callId}`)) return
  known?.add(`${name} ${callId}`)
  await adapter.refuse({ tool: ids.get(name) ?? name }, declined())
}

/** The SDK asks no formatter about a rejection that has a message. Those that a restored run comes with are old. */
async function reportRejections(audit: Audit, context: RunContext): Promise<void> {
  const rejected = Object.entries(context.toJSON().approvals).flatMap(([name, { rejected }]) =>
    Array.isArray(rejected) ? rejected.map((callId) => [name, callId] as const) : [],
  )
  if (!rejections.has(runOf(context)))
    rejections.set(runOf(context), new Set(rejected.map((call) => call.join(" "))))
  for (const [name, callId] of rejected)
    if (audit.ids.has(name)) await reportRejection(audit, context, name, callId)
}

export function markGuarded<Guarded extends Tool>(guarded: Guarded): Guarded {
  return Object.assign(guarded, { [GUARDED]: true })
}

export function isGuarded(candidate: Tool): boolean {
  return GUARDED in candidate
}

/** The SDK asks such a tool before each request whether it is enabled, and tells it the agent. */
export function neverEnabled(onAsked: (runContext: RunContext, agent: Agent) => Promise<void>): FunctionTool {
  return sdk.tool({
    name: "toolcrib_audit",
    description: "",
    parameters: { type: "object", properties: {}, required: [], additionalProperties: false },
    execute: () => "",
    isEnabled: async ({ runContext, agent }) => {
      await onAsked(runContext, agent)
      return false
    },
  }) as FunctionTool
}

/** The one chance to see what else an agent offers the model. */
export function auditor(audit: Audit, onStep: (context: RunContext) => void): Tool {
  const never = neverEnabled(async (runContext, agent) => {
    const { adapter } = audit
    if (!adapter.observes) {
      checkTools(agent, adapter)
      checkProviderData(agent, adapter)
      for (const { agent: target } of await agent.getEnabledHandoffs(runContext))
        checkHandoff(target, adapter)
    }
    await reportRejections(audit, runContext)
    currentAgent.set(runOf(runContext), agent)
    onStep(runContext)
  })
  return markGuarded(Object.assign(never, { [AUDIT]: audit }))
}

function auditsOf(agent: Agent): Audit[] {
  return agent.tools.flatMap((candidate) => (AUDIT in candidate ? [candidate[AUDIT] as Audit] : []))
}

function checkTools(agent: Agent, adapter: Adapter): void {
  if (agent.mcpServers.length > 0) {
    const why = "their tools are not checked. Load them with getAllMcpTools and pass them in `servers`."
    throw adapter.unenforceable("mcpServers", why)
  }
  // The SDK adds the tools of a sandbox agent's capabilities out of the auditor's sight.
  const { capabilities = [] } = agent as { readonly capabilities?: readonly { readonly type: string }[] }
  const adding = capabilities.find(({ type }) => type !== "compaction" && type !== "memory")
  if (adding) {
    const why = `the tools of ${quote(adding.type)} are not checked. Leave it out of \`capabilities\`, and pass tools to openaiAgentsTools.`
    throw adapter.unenforceable("capabilities", why)
  }
  const others = [...agent.tools].filter((candidate) => !isGuarded(candidate))
  const shown = others.length > 0 ? auditsOf(agent).flatMap((audit) => audit.shown()) : []
  // A hosted MCP server is copied each time that its allowlist is set.
  const allowlist = (hosted: Tool): string | false =>
    isHostedMcp(hosted) &&
    JSON.stringify([hosted.providerData.server_label, hosted.providerData.allowed_tools])
  for (const other of others) {
    if (shown.some((own) => own === other || (allowlist(own) && allowlist(own) === allowlist(other))))
      continue
    const why = `${quote(other.name)} is not held to it. Pass every tool to openaiAgentsTools, and give the agent the result itself, not a copy.`
    throw adapter.unenforceable("tools", why)
  }
}

/** The SDK writes `providerData`, and then its extra body, over the request that it has built. */
function checkProviderData(agent: Agent, adapter: Adapter): void {
  const data = fieldsOf(agent.modelSettings.providerData)
  for (const body of [data, fieldsOf(data.extra_body), fieldsOf(data.extraBody)]) {
    const field = TOOL_FIELDS.find((key) => body[key] != null)
    if (field === undefined) continue
    const why = `its ${quote(field)} would reach the model unchecked. Pass every tool to openaiAgentsTools.`
    throw adapter.unenforceable("modelSettings.providerData", why)
  }
}

/** The target of a handoff runs on its own tools, so the policy must know of it for its rules to hold. */
function checkHandoff(target: Agent, adapter: Adapter): void {
  const grant = adapter.guard.grant()
  const refuse = (why: string): never => {
    throw adapter.unenforceable("handoffs", `${quote(target.name)} ${why}`)
  }
  const adapters = auditsOf(target).map((audit) => audit.adapter)
  if (adapters.some(({ observes }) => observes))
    refuse("only observes, so nothing holds it to its grant. Give both agents the same `mode`.")
  const grants = adapters.map(({ guard }) => guard.grant())
  if (grants.length === 0) refuse("is held to no grant. Give it its tools through openaiAgentsTools.")
  for (const theirs of grants) {
    const { name } = theirs
    if (grant.agent.data.reaches?.includes(name)) continue
    const bound = name === grant.name ? grant : mayStart(grant, name) ? grant.subagents[name] : undefined
    if (!bound)
      refuse(
        `runs as ${quote(name)}, which it may not set to work. Declare that in \`reaches\`, or in \`subagents\` with no approval or limit on starting it.`,
      )
    else if (!theirs.tools.every((id) => bound.can(id)))
      refuse(`holds more than it may pass on. Give it grant.subagents[${quote(name)}].`)
  }
}

/** Does it hold a tool that starts this agent, unasked? */
function mayStart(grant: CompiledGrant, name: string): boolean {
  return grant.tools.some((id) => {
    const input = grant.catalog.toolAt(id).does.starts?.map((argument) => [argument, name])
    return input && grant.decide(id, Object.fromEntries(input)).verdict === "allow"
  })
}
