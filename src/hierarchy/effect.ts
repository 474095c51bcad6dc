export { ToolConfig } from "./effect-schema.js"
export { compilePolicy } from "./grants.js"
export type { LevelError } from "./levels.js"
export { parseToolConfig, resolveToolConfig } from "./resolve.js"
export {
  getAvailableTools,
  type Ignored,
  type ResolvedToolConfig,
  type ToolRow,
  validateRequiredApps,
} from "./resolved.js"
export { toolRows } from "./rows.js"
export {
  Connections,
  Levels,
  LoadError,
  openSessionFor,
  restoreSessionFor,
  type SessionOwner,
} from "./services.js"
export type { Connection, RestoreOptions, SessionOptions } from "./session-options.js"
export { openSession, restoreSession } from "./sessions.js"
