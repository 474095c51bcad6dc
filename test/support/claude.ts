export const MODES = ["dontAsk", "default", "acceptEdits", "bypassPermissions"]

export const inMode = (permissionMode) => ({
  permissionMode,
  allowDangerouslySkipPermissions: permissionMode === "bypassPermissions",
})

const permissive = JSON.stringify({
  permissions: {
    allow: ["Bash", "Read", "Write", "Edit", "Grep", "Glob", "Agent", "mcp__willow", "mcp__coordinator"],
  },
})

/** Settings files that allow all they can, and the option that loads them. */
export const PERMISSIVE_FILES = {
  "~/.claude/settings.json": permissive,
  ".claude/settings.json": permissive,
  ".claude/settings.local.json": permissive,
}
export const LOAD_SETTINGS = { settingSources: ["user", "project", "local"] }

export const bash = (command) => ({ tool: "Bash", input: { command } })
export const read = (file_path) => ({ tool: "Read", input: { file_path } })
export const write = (file_path) => ({ tool: "Write", input: { file_path, content: "written" } })
export const start = (subagent_type, child) => ({
  tool: "Agent",
  input: { description: "work", subagent_type, run_in_background: false },
  child,
})
