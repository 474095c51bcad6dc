// Codex's tools, as of 0.177, in the policy's terms.

import type { Catalog } from "../../runtime/catalog.js"
import type { CompiledGrant } from "../../runtime/compiled-grant.js"
import { type BuiltIns, holdsBuiltIn } from "../coding/built-ins.js"
import { McpNames } from "../coding/mcp-names.js"
import { patchCalls, UNREADABLE_PATCH } from "../coding/patch.js"

export const HOST = "codex"

/** By the names that a hook is given. Of the shell's arguments it gets only the command. */
export const BUILT_INS: BuiltIns = {
  Bash: { as: ["Bash"], args: { command: "command" } },
  apply_patch: {
    as: ["Edit", "Write"],
    args: { command: null },
    calls(_, { command }) {
      const calls = patchCalls(command)
      return calls.length > 0 ? calls : UNREADABLE_PATCH
    },
  },
  view_image: { as: ["Read"], args: { path: "file_path", detail: null } },
  list_mcp_resources: { as: ["ListMcpResourcesTool"], args: { server: "server", cursor: null } },
  list_mcp_resource_templates: { as: ["ListMcpResourcesTool"], args: { server: "server", cursor: null } },
  read_mcp_resource: { as: ["ReadMcpResourceTool"], args: { server: "server", uri: "uri" } },
  request_user_input: { as: ["AskUserQuestion"], args: { questions: "questions" } },
  request_user_input_async: { as: ["AskUserQuestion"], args: { questions: "questions" } },
  update_plan: { as: ["TodoWrite"], args: { plan: "todos", explanation: null } },
}

/** No setting hides these. The last two come with some models. */
export const ALWAYS_VISIBLE = [
  "apply_patch",
  "list_mcp_resources",
  "list_mcp_resource_templates",
  "read_mcp_resource",
  "clock__curr_time",
  "send_message_to_user_async",
]

export const plain = (name: string): string => name.replace(/\W/gu, "_")

export function namespaceOf(server: string): string {
  return plain(server).replace(/^(mcp__)?/, "mcp__")
}

export function spell(server: string, tool: string): string {
  return `${namespaceOf(server).replace(/_+$/, "")}__${plain(tool).replace(/^_+/, "")}`
}

export function mcpNames(catalog: Catalog): McpNames {
  return new McpNames(HOST, catalog, spell)
}

export const observes = (grant: CompiledGrant): boolean => grant.agent.policy.data.mode === "observe"

export function isSandboxed(grant: CompiledGrant): boolean {
  return (
    !observes(grant) &&
    holdsBuiltIn(grant, "Bash") &&
    grant.restrictionsOn("Bash").some(({ confine }) => confine)
  )
}

/** Codex's search also opens pages. It runs at the provider, where no hook sees it. */
export function searchesFreely(grant: CompiledGrant): boolean {
  return ["WebSearch", "WebFetch"].every(
    (tool) => holdsBuiltIn(grant, tool) && grant.restrictionsOn(tool).length === 0,
  )
}
