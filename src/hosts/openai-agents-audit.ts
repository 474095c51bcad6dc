import type { Agent, RunContext, Tool } from "@openai/agents"
import * as sdk from "@openai/agents"
import { fieldsOf } from "../advertise/edits.js"
import { asGrant } from "../runtime/compiled-grant.js"
import { UnenforceableError } from "../runtime/errors.js"
import type { Grant } from "../runtime/grant.js"
import { quote } from "../runtime/text.js"
import type { Gate } from "./gate.js"

export const HOST = "The OpenAI Agents SDK"

// Properties, since the SDK copies a tool to put it in a namespace.
const GUARDED = Symbol("toolcrib.guarded")
const AUDIT = Symbol("toolcrib.audit")

const TOOL_FIELDS = ["tools", "functions", "web_search_options", "mcp_servers"]

interface Audit {
  readonly gate: Gate
  readonly shown: () => readonly Tool[]
}

export function markGuarded<Guarded extends Tool>(guarded: Guarded): Guarded {
  return Object.assign(guarded, { [GUARDED]: true })
}

export function isGuarded(candidate: Tool): boolean {
  return GUARDED in candidate
}

/**
 * A tool that is never enabled. The SDK asks it before each request and tells it the agent, which is the one
 * chance to see what else that agent offers the model.
 */
export function auditor(gate: Gate, shown: Audit["shown"], onStep: (context: RunContext) => void): Tool {
  const never = sdk.tool({
    name: "toolcrib_audit",
    description: "",
    parameters: { type: "object", properties: {}, required: [], additionalProperties: false },
    execute: () => "",
    isEnabled: async ({ runContext, agent }) => {
      const grant = gate.grant()
      checkTools(agent, grant)
      checkProviderData(agent, grant)
      for (const { agent: target } of await agent.getEnabledHandoffs(runContext)) checkHandoff(target, grant)
      onStep(runContext)
      return false
    },
  })
  return markGuarded(Object.assign(never, { [AUDIT]: { gate, shown } satisfies Audit }))
}

function auditsOf(agent: Agent): Audit[] {
  return agent.tools.flatMap((candidate) => (AUDIT in candidate ? [candidate[AUDIT] as Audit] : []))
}

function checkTools(agent: Agent, grant: Grant): void {
  if (agent.mcpServers.length > 0) {
    const why = "their tools are not checked. Load them with getAllMcpTools and pass them in `servers`."
    throw new UnenforceableError(HOST, grant.name, "mcpServers", why)
  }
  // The SDK adds the tools of a sandbox agent's capabilities out of the auditor's sight.
  const { capabilities = [] } = agent as { readonly capabilities?: readonly { readonly type: string }[] }
  const adding = capabilities.find(({ type }) => type !== "compaction" && type !== "memory")
  if (adding) {
    const why = `the tools of ${quote(adding.type)} are not checked. Leave it out of \`capabilities\`, and pass tools to openaiAgentsTools.`
    throw new UnenforceableError(HOST, grant.name, "capabilities", why)
  }
  const others = [...agent.tools].filter((candidate) => !isGuarded(candidate))
  const shown = others.length > 0 ? auditsOf(agent).flatMap((audit) => audit.shown()) : []
  // A hosted MCP server is copied each time that its allowlist is set.
  const allowlist = (hosted: Tool): string | false =>
    hosted.type === "hosted_tool" &&
    hosted.providerData?.type === "mcp" &&
    JSON.stringify([hosted.providerData.server_label, hosted.providerData.allowed_tools])
  for (const other of others) {
    if (shown.some((own) => own === other || (allowlist(own) && allowlist(own) === allowlist(other))))
      continue
    const why = `${quote(other.name)} is not held to it. Pass every tool to openaiAgentsTools, and give the agent the result itself, not a copy.`
    throw new UnenforceableError(HOST, grant.name, "tools", why)
  }
}

/** The SDK writes `providerData`, and then its extra body, over the request that it has built. */
function checkProviderData(agent: Agent, grant: Grant): void {
  const data = fieldsOf(agent.modelSettings.providerData)
  for (const body of [data, fieldsOf(data.extra_body), fieldsOf(data.extraBody)]) {
    const field = TOOL_FIELDS.find((key) => body[key] != null)
    if (field === undefined) continue
    const why = `its ${quote(field)} would reach the model unchecked. Pass every tool to openaiAgentsTools.`
    throw new UnenforceableError(HOST, grant.name, "modelSettings.providerData", why)
  }
}

/** The target of a handoff runs on its own tools, so the policy must know of it for its rules to hold. */
function checkHandoff(target: Agent, grant: Grant): void {
  const refuse = (why: string): never => {
    throw new UnenforceableError(HOST, grant.name, "handoffs", `${quote(target.name)} ${why}`)
  }
  const grants = auditsOf(target).map(({ gate }) => gate.grant())
  if (grants.length === 0) refuse("is held to no grant. Give it its tools through openaiAgentsTools.")
  for (const theirs of grants) {
    const { name } = theirs
    if (asGrant(grant).agent.data.reaches?.includes(name)) continue
    const startable = grant.decide("Agent", { subagent_type: name }).verdict === "allow"
    const bound = name === grant.name ? grant : startable ? grant.subagents[name] : undefined
    if (!bound)
      refuse(
        `runs as ${quote(name)}, which it may not set to work. Declare that in \`reaches\` or \`subagents\`.`,
      )
    else if (!theirs.tools.every((id) => bound.can(id)))
      refuse(`holds more than it may pass on. Give it grant.subagents[${quote(name)}].`)
  }
}
