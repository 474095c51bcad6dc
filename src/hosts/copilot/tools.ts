// Copilot's tools in the policy's terms, as of Copilot CLI 1.0.102. Which built-ins it offers depends on the model.

import { existsSync } from "node:fs"
import { tmpdir } from "node:os"
import { resolve } from "node:path"
import { kindAt } from "../../limits/fs/folder.js"
import type { Catalog } from "../../runtime/catalog.js"
import type { CompiledGrant } from "../../runtime/compiled-grant.js"
import { isRecord } from "../../runtime/lists.js"
import { quote } from "../../runtime/text.js"
import {
  type BuiltIn,
  type BuiltIns,
  followUpOf,
  holdsBuiltIn,
  same,
  type Translation,
  translate,
  unknownCall,
  unnamed,
} from "../coding/built-ins.js"
import { McpNames } from "../coding/mcp-names.js"
import { isFileIn } from "../coding/own-file.js"
import { patchCalls, UNREADABLE_PATCH } from "../coding/patch.js"

const LONGEST_NAME = 64

const grep: BuiltIn = {
  as: ["Grep"],
  args: {
    paths: "path",
    ...same(
      "pattern",
      "output_mode",
      "glob",
      "type",
      "-i",
      "-A",
      "-B",
      "-C",
      "-n",
      "head_limit",
      "multiline",
    ),
  },
}

/** It does nothing but end a turn in autopilot mode. */
export const UNGOVERNED = "task_complete"

/** A tool of GitHub's own server, which Copilot brings. */
export const WEB_SEARCH = "web_search"
export const GITHUB_SERVER = "github-mcp-server"

export const BUILT_INS: BuiltIns = {
  view: {
    as: ["Read"],
    args: { path: "file_path", view_range: null, forceReadLargeFiles: "allow_large" },
    calls: ranged,
  },
  create: { as: ["Write"], args: { path: "file_path", file_text: "content" } },
  edit: { as: ["Edit"], args: { path: "file_path", old_str: "old_string", new_str: "new_string" } },
  apply_patch: { as: ["Edit", "Write"], args: {} },
  grep,
  rg: grep,
  glob: { as: ["Glob"], args: { pattern: "pattern", paths: "path" } },
  bash: {
    as: ["Bash"],
    args: { ...same("command", "description"), ...unnamed("shellId", "mode", "detach", "initial_wait") },
    calls: (input, { mode }) => [{ tool: "Bash", input: { ...input, ...inBackground(mode) } }],
  },
  task: {
    as: ["Agent"],
    args: {
      ...same("description", "prompt", "name", "model"),
      ...{ agent_type: "subagent_type", reasoning_effort: "effort", ...unnamed("context_tier", "mode") },
    },
    calls: (input, { mode }) => [{ tool: "Agent", input: { ...input, ...inBackground(mode) } }],
  },
  write_agent: { as: ["SendMessage"], args: { agent_id: "to", ...same("message", "agent_ids", "scope") } },
  web_fetch: {
    as: ["WebFetch"],
    args: { url: "url", start_index: "offset", ...unnamed("max_length", "raw") },
  },
  [WEB_SEARCH]: { as: ["WebSearch"], args: same("query") },
  skill: { as: ["Skill"], args: same("skill") },
  update_todo: { as: ["TodoWrite"], args: same("todos") },
  ask_user: { as: ["AskUserQuestion"], args: unnamed("question", "choices", "message", "requestedSchema") },
  tool_search_tool: { as: ["ToolSearch"], args: { pattern: "query", limit: "max_results" } },
  read_bash: followUpOf("Bash", unnamed("shellId", "delay")),
  stop_bash: followUpOf("Bash", unnamed("shellId")),
  list_bash: followUpOf("Bash", {}),
  read_agent: followUpOf("Agent", unnamed("agent_id", "wait", "timeout", "since_turn")),
  list_agents: followUpOf("Agent", unnamed("include_completed", "scope")),
}

export function searchesFreely(grant: CompiledGrant): boolean {
  return holdsBuiltIn(grant, "WebSearch") && grant.restrictionsOn("WebSearch").length === 0
}

/** Why this call may not start a subagent, where any but a declared one would get the web search. */
export function searchRefusal(
  { calls: [call], isFollowUp }: Translation,
  grants: readonly CompiledGrant[],
): string | undefined {
  const type = String(call?.input.subagent_type)
  const passesOn = (grant: CompiledGrant): boolean =>
    searchesFreely(grant) || Object.hasOwn(grant.subagents, type)
  return call?.tool === "Agent" && !isFollowUp && !grants.every(passesOn)
    ? `${quote(type)} could search the web, which this agent may not. Start one that it names in subagents.`
    : undefined
}

function inBackground(mode: unknown): object {
  return mode == null ? {} : { run_in_background: mode !== "sync" }
}

function ranged(
  input: object,
  { view_range: range }: Readonly<Record<string, unknown>>,
): Translation["calls"] {
  const [first, last] = Array.isArray(range) ? range : []
  const lines = { ...(first > 0 && { offset: first }), ...(last >= first && { limit: last - first + 1 }) }
  return [{ tool: "Read", input: { ...input, ...lines } }]
}

/** For names in ASCII. Copilot writes any other in Punycode. */
export function spell(server: string, tool: string): string {
  return `${server}-${tool}`.replace(/[^\w-]/g, "-").slice(0, LONGEST_NAME)
}

export const mcpNames = (catalog: Catalog): McpNames => new McpNames("copilot", catalog, spell)

/** One call as the policy sees it. `agentOf` gives the policy's name for one of Copilot's agent types. */
export function callOf(
  { catalog }: Pick<CompiledGrant, "catalog">,
  name: string,
  given: unknown,
  cwd: string,
  agentOf: (type: unknown) => string | undefined,
): Translation {
  if (!Object.hasOwn(BUILT_INS, name)) {
    const served = mcpNames(catalog).find(name)
    return served && isRecord(given)
      ? { calls: [{ tool: served.id, input: given }] }
      : unknownCall(name, given)
  }
  // An application's own tool may have a common name.
  if (!BUILT_INS[name]?.as.some((tool) => catalog.find(tool)?.source.builtIn)) return unknownCall(name, given)
  if (name === "apply_patch") {
    const calls = patchCalls(given)
    return calls.length > 0 ? { calls } : { calls: [{ tool: "Edit", input: {} }], refusal: UNREADABLE_PATCH }
  }

  const translation = translate(BUILT_INS, name, given)
  const [call] = translation.calls
  if (!call || translation.refusal || translation.isFollowUp) return translation
  const { tool, input } = call
  if (tool === "Agent")
    return {
      calls: [
        { tool, input: { ...input, subagent_type: agentOf(input.subagent_type) ?? input.subagent_type } },
      ],
    }
  // Viewing a folder lists what is in it.
  if (tool === "Read" && kindAt(resolve(cwd, String(input.file_path))) === "folder")
    return { calls: [{ tool: "Glob", input: { pattern: "*", path: input.file_path } }] }
  if (tool !== "Grep" && tool !== "Glob") return translation

  const paths = [input.path || []].flat()
  // Copilot reads a path that does not exist as several, so that "src .env" searches both.
  const missing = paths.findIndex((path) => typeof path !== "string" || !existsSync(resolve(cwd, path)))
  return {
    calls: (paths.length > 0 ? paths : ["."]).map((path) => ({ tool, input: { ...input, path } })),
    ...(missing >= 0 && {
      refusal: `${quote(paths[missing])} does not exist. Give several paths as a list.`,
    }),
  }
}

/** Does it only read long outputs, which the Copilot with this process id has saved under names that nobody can guess? */
export function readsOwnOutput({ calls }: Translation, pid: number): boolean {
  const name = new RegExp(`^\\d+-copilot-tool-output-${pid}-[\\w-]+\\.txt$`)
  return calls.every(({ tool, input }) =>
    isFileIn(tmpdir(), tool === "Read" ? input.file_path : tool === "Grep" && input.path, name),
  )
}
