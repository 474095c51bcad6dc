import type { Options } from "@anthropic-ai/claude-agent-sdk"
import { KNOWN } from "../../registry/format-1.js"
import type { CatalogTool } from "../../runtime/catalog.js"
import type { CompiledGrant } from "../../runtime/compiled-grant.js"
import { UnenforceableError } from "../../runtime/errors.js"
import type { HostCall } from "../../runtime/host-guard.js"
import { sorted } from "../../runtime/lists.js"
import { quote } from "../../runtime/text.js"
import { type CallAt, canStartUndeclared } from "./calls.js"
import { ToolNames } from "./tool-names.js"

export const isMcp = (tool: string): boolean => tool.startsWith("mcp__")

/** Claude confines these to the working directories, and takes rules about paths for them. */
const FILE_TOOLS = ["Edit", "Glob", "Grep", "NotebookEdit", "Read", "Write"]
const WRITING_TOOLS = ["Edit", "NotebookEdit", "Write"]

export const isShellTool = (tool: string): boolean => tool === "Bash" || tool === "Monitor"

export const isFileTool = (tool: string): boolean => FILE_TOOLS.includes(tool)

/** A grant and every grant that it can start, as one Claude session must hold them. */
export class Team {
  /** The grant, less what the caller denies. */
  readonly root: CompiledGrant
  readonly members: readonly CompiledGrant[]
  /** The declared subagents at any depth, by name. The root is among them only in a cycle. */
  readonly declared = new Map<string, CompiledGrant>()
  /** Members that can start a child which the policy does not declare. */
  readonly open: readonly CompiledGrant[]
  /** What any member holds, by Claude's names. */
  readonly tools: readonly string[]
  /** Those that some member holds on a condition. */
  readonly restricted = new Set<string>()
  readonly names: ToolNames
  /** Does a member hold one of Claude's own tools that write files? */
  readonly writes: boolean
  /** The first field of a member that only a hook can enforce. */
  readonly hookedField: string | undefined
  /** Does a member run its commands in a sandbox? Then every command of the session passes the gate. */
  readonly gated: boolean = false

  constructor(
    grant: CompiledGrant,
    private readonly host: string,
    { mcpServers = {}, disallowedTools }: Options = {},
    /** With `"command"` the hook is a program of its own, which may run on another machine. */
    use: "enforce" | "observe" | "command" = "enforce",
  ) {
    this.root = grant
    this.names = new ToolNames(grant.catalog, mcpServers, (field, why) => this.refuse(field, why))
    const denied = this.names.denied(disallowedTools)
    if (denied.length > 0) this.root = grant.narrow({ disallowedTools: denied })

    const members = new Set([this.root])
    for (const member of members) {
      for (const child of member.can("Agent") ? Object.values(member.subagents) : []) {
        members.add(child)
        this.declared.set(child.name, child)
      }
    }
    this.members = [...members]
    this.open = this.members.filter(canStartUndeclared)

    const tools: string[] = []
    for (const member of members) {
      for (const tool of member.states().pick(grant.catalog.tools, "held")) {
        const name = this.#nameOf(tool)
        tools.push(name)
        for (const { field, standard, confine, unavailable } of member.agent.restrictionsOn(tool)) {
          if (use === "observe") break
          this.restricted.add(name)
          if (confine) {
            if (!isShellTool(name))
              this.refuse(
                field,
                `any hook could take the sandbox off a call of ${quote(tool.id)}. Give it Bash instead.`,
              )
            this.gated = use === "enforce"
            const why = this.gated && unavailable?.()
            if (why) this.refuse(field, why)
          }
          // Rules can keep Claude's own tools off the policy's files.
          if (!standard || !isFileTool(name)) this.hookedField ??= field
        }
      }
    }
    this.tools = sorted(tools)
    this.writes = WRITING_TOOLS.some((tool) => this.tools.includes(tool))

    if (use === "observe" || !this.tools.includes("Workflow")) return
    this.hookedField ??= "Workflow"
    if (members.size > 1)
      this.refuse("Workflow", "a workflow can start any subagent of the session. Drop Workflow or subagents.")
    if (this.tools.some(isMcp))
      this.refuse(
        "Workflow",
        "a workflow's children would be shown every tool of every server. Drop Workflow or the MCP tools.",
      )
  }

  refuse(field: string, why: string): never {
    throw new UnenforceableError(this.host, this.root.name, field, why)
  }

  /** The grants that all bind a child of this type. Claude does not tell a hook who started the child. */
  boundsOf(type: string | undefined): readonly CompiledGrant[] {
    const declared = this.declared.get(type as string)
    return declared ? [declared] : this.open.length > 0 ? this.open : [this.root]
  }

  /** The grants that all bind whoever makes this call. */
  boundsAt(at: CallAt): readonly CompiledGrant[] {
    return at.agent_id ? this.boundsOf(at.agent_type) : [this.root]
  }

  callOf(at: CallAt): HostCall {
    const bounds = this.boundsAt(at)
    const [agent, ...alsoBoundBy] = bounds.map((grant) => grant.name)
    const tool = this.names.idOf(at.tool_name)
    return { tool, input: at.tool_input, agent, alsoBoundBy, cwd: at.cwd, onOwnHost: true }
  }

  #nameOf(tool: CatalogTool): string {
    // Claude splits its lists on commas and spaces, and reads "default", "*" and "mcp__server" as many tools.
    if (this.names.serverOf(tool) === undefined && !/^(?!default$|mcp__)[\w-]+$/.test(tool.id))
      this.refuse(tool.id, "Claude would read this name as other tools. Rename it.")
    const name = this.names.nameOf(tool)
    const real = Object.entries(Object.hasOwn(KNOWN, name) ? (KNOWN[name] ?? {}) : {})
    if (real.some(([action, [argument = ""]]) => !tool.does[action as "reads"]?.includes(argument)))
      this.refuse(
        name,
        "Claude would run its own tool of this name, not the registered one. Serve yours, or register claudeCode.",
      )
    return name
  }
}
