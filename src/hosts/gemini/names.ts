// Gemini CLI's tools, as of 0.72.0.

import type { Catalog } from "../../runtime/catalog.js"
import { type BuiltIns, followUpOf, unnamed } from "../coding/built-ins.js"
import { McpNames } from "../coding/mcp-names.js"

export const HOST = "gemini"
export const SHELL = "run_shell_command"

const LONGEST_NAME = 63

const own = (...names: string[]): Record<string, null> => unnamed(...names, "wait_for_previous")

export const BUILT_INS: BuiltIns = {
  read_file: { as: ["Read"], args: { file_path: "file_path", start_line: "offset", ...own("end_line") } },
  write_file: { as: ["Write"], args: { file_path: "file_path", content: "content", ...own() } },
  replace: {
    as: ["Edit"],
    args: {
      file_path: "file_path",
      old_string: "old_string",
      new_string: "new_string",
      allow_multiple: "replace_all",
      ...own("instruction"),
    },
  },
  glob: {
    as: ["Glob"],
    args: {
      pattern: "pattern",
      dir_path: "path",
      ...own("case_sensitive", "respect_git_ignore", "respect_gemini_ignore"),
    },
  },
  list_directory: {
    as: ["Glob"],
    args: { dir_path: "path", ...own("ignore", "file_filtering_options") },
    calls: (input) => [{ tool: "Glob", input: { ...input, pattern: "*" } }],
  },
  grep_search: {
    as: ["Grep"],
    args: {
      pattern: "pattern",
      dir_path: "path",
      include_pattern: "glob",
      context: "context",
      before: "-B",
      after: "-A",
      total_max_matches: "head_limit",
      ...own(
        "exclude_pattern",
        "names_only",
        "case_sensitive",
        "fixed_strings",
        "no_ignore",
        "max_matches_per_file",
      ),
    },
    // Without ripgrep, the pattern goes to git grep where an option may stand.
    calls: (input) =>
      String(input.pattern).startsWith("-")
        ? 'Gemini may take this pattern for an option. Write its first "-" as "[-]".'
        : [{ tool: "Grep", input }],
  },
  [SHELL]: {
    as: ["Bash"],
    args: {
      command: "command",
      description: "description",
      is_background: "run_in_background",
      ...own("dir_path", "delay_ms"),
    },
  },
  list_background_processes: followUpOf("Bash", own()),
  read_background_output: followUpOf("Bash", own("pid", "lines", "delay_ms")),
  web_fetch: {
    as: ["WebFetch"],
    args: { prompt: "prompt", url: "url", ...own() },
    calls({ prompt, url }) {
      const urls = [...(url === undefined ? [] : [url]), ...urlsIn(String(prompt ?? ""))]
      return urls.length > 0
        ? urls.map((each) => ({ tool: "WebFetch", input: { url: each, prompt } }))
        : "The prompt holds no URL."
    },
  },
  google_web_search: { as: ["WebSearch"], args: { query: "query", ...own() } },
  write_todos: { as: ["TodoWrite"], args: { todos: "todos", ...own() } },
  activate_skill: { as: ["Skill"], args: { name: "skill", ...own() } },
  ask_user: { as: ["AskUserQuestion"], args: { questions: "questions", ...own() } },
  enter_plan_mode: { as: ["EnterPlanMode"], args: own("reason") },
  exit_plan_mode: { as: ["ExitPlanMode"], args: own("plan_filename") },
  list_mcp_resources: { as: ["ListMcpResourcesTool"], args: { serverName: "server", ...own() } },
  read_mcp_resource: { as: ["ReadMcpResourceTool"], args: { uri: "uri", ...own() } },
}

/** No agent gets these. `invoke_agent` is among them, as a hook is not told which agent makes a call. */
export const WITHOUT_COUNTERPART = [
  "invoke_agent",
  "complete_task",
  "get_internal_docs",
  "read_many_files",
  "update_topic",
  ...["create_task", "update_task", "get_task", "list_tasks", "add_dependency", "visualize"].map(
    (name) => `tracker_${name}`,
  ),
]

/** Each word that Gemini takes for a URL, and each further URL within such a word. */
function urlsIn(prompt: string): string[] {
  const words = prompt.split(/\s+/).filter((word) => word.includes("://"))
  return [...new Set(words.flatMap((word) => [word, ...word.split(/(?=https?:\/\/)/i).slice(1)]))]
}

export function spell(server: string, tool: string): string {
  const name = `${server}_${tool}`.replace(/^(mcp_)?/, "mcp_").replace(/[^\w.:-]/g, "_")
  return name.length > LONGEST_NAME ? `${name.slice(0, 30)}...${name.slice(-30)}` : name
}

export function mcpNames(catalog: Catalog): McpNames {
  return new McpNames(HOST, catalog, spell)
}
