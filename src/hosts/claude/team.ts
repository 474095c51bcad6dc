import type { Options } from "@anthropic-ai/claude-agent-sdk"
import { UnenforceableError } from "../../runtime/errors.js"
import { fileAccessOf } from "../../runtime/file-tools.js"
import type { Grant } from "../../runtime/grant.js"
import { stateOf } from "../../runtime/indexed-grant.js"
import { sorted } from "../../runtime/lists.js"
import type { AgentData } from "../../runtime/policy-data.js"
import { ToolNames } from "./servers.js"

export const isMcp = (tool: string): boolean => tool.startsWith("mcp__")

export const dataOf = (grant: Grant): AgentData => stateOf(grant).agent.data

/** A grant and every grant that it can start, as one Claude session must hold them. */
export class Team {
  /** The grant, less what the caller denies. */
  readonly root: Grant
  readonly members: readonly Grant[]
  /** The declared subagents at any depth, by name. The root is among them only in a cycle. */
  readonly declared = new Map<string, Grant>()
  /** Members that can start a child which the policy does not declare. */
  readonly open: readonly Grant[]
  /** What any member holds, in Claude's spelling. */
  readonly tools: readonly string[]
  readonly names: ToolNames

  constructor(
    grant: Grant,
    private readonly host: string,
    { mcpServers = {}, disallowedTools }: Options = {},
  ) {
    this.root = grant
    this.names = new ToolNames(stateOf(grant).family.catalog, mcpServers, (field, why) =>
      this.refuse(field, why),
    )
    const denied = this.names.denied(disallowedTools)
    const root = denied.length > 0 ? grant.narrow({ disallowedTools: denied }) : grant
    this.root = root
    const members = new Set([root])
    for (const member of members) {
      if (!dataOf(member).subagents || !member.can("Agent")) continue
      for (const child of Object.values(member.subagents)) {
        members.add(child)
        this.declared.set(child.name, child)
      }
    }
    this.members = [...members]
    this.open = this.members.filter(
      (member) =>
        member.can("Workflow") || member.can("Skill") || (member.can("Agent") && !dataOf(member).subagents),
    )
    this.tools = sorted(this.members.flatMap((member) => member.tools.map((id) => this.names.spell(id))))

    for (const member of members) {
      // Claude splits its lists on commas and spaces, and reads "default", "*" and "mcp__server" as many tools.
      for (const id of member.tools) {
        if (this.names.serverOf(id) === undefined && !/^(?!default$|mcp__)[\w-]+$/.test(id)) {
          this.refuse(id, "Claude would read this name as other tools. Rename it.")
        }
      }
      if (member.can("Workflow") && this.tools.some(isMcp)) {
        const why =
          "a workflow's children would be shown every tool of every server. Drop Workflow or the MCP tools."
        this.refuse("Workflow", why)
      }
      if (members.size > 1 && member.can("Workflow")) {
        this.refuse(
          "Workflow",
          "a workflow can start any subagent of the session. Drop Workflow or subagents.",
        )
      }
    }
  }

  refuse(field: string, why: string): never {
    throw new UnenforceableError(this.host, this.root.name, field, why)
  }

  /** The grants that all bind a child of this type. Claude does not tell a hook who started the child. */
  boundsOf(type: string | undefined): readonly Grant[] {
    const declared = this.declared.get(type as string)
    return declared ? [declared] : this.open.length > 0 ? this.open : [this.root]
  }

  /** Does a member hold this tool on some condition? */
  restricts(tool: string): boolean {
    return this.members.some((member) => {
      if (!member.can(tool)) return false
      const { id } = stateOf(member).family.catalog.toolAt(tool)
      const { confirm = [], files, limits = {} } = dataOf(member)
      const access = fileAccessOf(id)
      return id === "Agent" || confirm.includes(id) || id in limits || access === "write" || (files && access)
    })
  }

  /** The first field of a member that only a hook can enforce. */
  hookedField(): string | undefined {
    for (const member of this.members) {
      const { subagents, confirm = [], files, limits = {} } = dataOf(member)
      if (subagents && member.can("Agent")) return "subagents"
      if (confirm.some((id) => member.can(id))) return "confirm"
      if (Object.keys(limits).some((id) => member.can(id))) return "limits"
      if (files && member.tools.some(fileAccessOf)) return "files"
      if (member.can("Workflow")) return "Workflow"
    }
    return undefined
  }
}
