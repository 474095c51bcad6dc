// opencode's tools, as of 1.19.5.

import { realpathSync } from "node:fs"
import { dirname, resolve } from "node:path"
import { kindAt } from "../../limits/fs/folder.js"
import type { Catalog } from "../../runtime/catalog.js"
import { quote } from "../../runtime/text.js"
import { shellWords } from "../../sandbox/quoting.js"
import { type BuiltIns, same } from "../coding/built-ins.js"
import { McpNames } from "../coding/mcp-names.js"
import { patchCalls, UNREADABLE_PATCH } from "../coding/patch.js"

export const HOST = "opencode"

/** They do nothing but answer a malformed call, and take the output that a caller asked for. */
export const UNGOVERNED = ["invalid", "StructuredOutput"]

/** `directory` is where opencode reads relative paths from. */
export function builtInsAt(directory: string): BuiltIns {
  const at = (path: unknown): string => resolve(directory, String(path ?? ""))
  return {
    apply_patch: {
      as: ["Edit", "Write"],
      args: { patchText: null },
      calls(_, { patchText }) {
        const calls = patchCalls(patchText)
        return calls.length > 0 ? calls : UNREADABLE_PATCH
      },
    },
    bash: {
      as: ["Bash"],
      args: { ...same("command", "timeout", "description"), workdir: null },
      // A list of commands says nothing of another folder, unless it allows going there.
      calls(input, { workdir }) {
        const cd = at(workdir) === directory ? "" : `${shellWords(["cd", at(workdir)])} && `
        if (typeof input.command !== "string") return "command must be text."
        return [{ tool: "Bash", input: { ...input, command: cd + input.command } }]
      },
    },
    edit: {
      as: ["Edit"],
      args: {
        filePath: "file_path",
        oldString: "old_string",
        newString: "new_string",
        replaceAll: "replace_all",
      },
    },
    glob: { as: ["Glob"], args: same("pattern", "path") },
    grep: {
      as: ["Grep"],
      args: { ...same("pattern", "path"), include: "glob" },
      // Given anything but a folder, it searches all of the folder around it.
      calls(input) {
        const kind = kindAt(at(input.path))
        if (!kind) return `${quote(input.path)} does not exist.`
        const around = kind === "file" && { path: dirname(realpathSync(at(input.path))) }
        return [{ tool: "Grep", input: { ...input, ...around } }]
      },
    },
    list_mcp_resource_templates: { as: ["ListMcpResourcesTool"], args: same("server") },
    list_mcp_resources: { as: ["ListMcpResourcesTool"], args: same("server") },
    lsp: { as: ["LSP"], args: same("operation", "filePath", "line", "character", "query") },
    question: { as: ["AskUserQuestion"], args: same("questions") },
    read: {
      as: ["Read"],
      args: { filePath: "file_path", ...same("offset", "limit") },
      calls: (input) =>
        kindAt(at(input.file_path)) === "folder"
          ? [{ tool: "Glob", input: { pattern: "*", path: input.file_path } }]
          : [{ tool: "Read", input }],
    },
    read_mcp_resource: { as: ["ReadMcpResourceTool"], args: same("server", "uri") },
    skill: { as: ["Skill"], args: { name: "skill" } },
    task: {
      as: ["Agent"],
      args: {
        ...same("description", "prompt", "subagent_type"),
        background: "run_in_background",
        task_id: null,
        command: null,
      },
    },
    todowrite: { as: ["TodoWrite"], args: same("todos") },
    webfetch: { as: ["WebFetch"], args: { url: "url", format: null, timeout: null } },
    websearch: {
      as: ["WebSearch"],
      args: { query: "query", numResults: null, livecrawl: null, type: null, contextMaxCharacters: null },
    },
    write: { as: ["Write"], args: { filePath: "file_path", content: "content" } },
  }
}

/** For what does not depend on a folder. */
export const BUILT_INS: BuiltIns = builtInsAt(".")

export const spell = (server: string, tool: string): string => `${server}_${tool}`.replace(/[^\w-]/g, "_")

export function mcpNames(catalog: Catalog): McpNames {
  return new McpNames(HOST, catalog, spell, [...Object.keys(BUILT_INS), "plan_exit"])
}

/** The key of opencode's permissions that decides a tool's prompts. */
export function permissionOf(tool: string): string {
  if (tool === "write" || tool === "apply_patch") return "edit"
  return Object.hasOwn(BUILT_INS, tool) && tool.includes("_mcp_resource") ? "read" : tool
}

/** The arguments with which opencode answers its own prompts. */
export const APPROVES_ALL: RegExp = /^--(auto|yolo|dangerously-?skip-?permissions)(=|$)/i
