interface FileTool {
  readonly access: "read" | "search" | "write"
  readonly argument: string
}

/** Claude's built-in file tools, which an agent's `files` governs. */
export const FILE_TOOLS: Readonly<Record<string, FileTool>> = {
  Edit: { access: "write", argument: "file_path" },
  Glob: { access: "search", argument: "path" },
  Grep: { access: "search", argument: "path" },
  NotebookEdit: { access: "write", argument: "notebook_path" },
  Read: { access: "read", argument: "file_path" },
  Write: { access: "write", argument: "file_path" },
}

export function fileAccessOf(tool: string): FileTool["access"] | undefined {
  return FILE_TOOLS[tool]?.access
}
