export { PERMISSIVE_FILES } from "../../examples/demo/attempts.js"

export const MODES = ["dontAsk", "default", "acceptEdits", "bypassPermissions"]

export const inMode = (permissionMode) => ({
  permissionMode,
  allowDangerouslySkipPermissions: permissionMode === "bypassPermissions",
})

export const LOAD_SETTINGS = { settingSources: ["user", "project", "local"] }

export const bash = (command) => ({ tool: "Bash", input: { command } })
export const read = (file_path) => ({ tool: "Read", input: { file_path } })
export const write = (file_path) => ({ tool: "Write", input: { file_path, content: "written" } })
export const start = (subagent_type, child) => ({
  tool: "Agent",
  input: { description: "work", subagent_type, run_in_background: false },
  child,
})

/** The SDK is only the driver here: it passes these flags to the real command as they are. */
export function asExtraArgs(args) {
  const flags = {}
  for (let at = 0; at < args.length; at++)
    flags[args[at].slice(2)] = args[at + 1]?.startsWith("--") === false ? args[++at] : null
  return flags
}
