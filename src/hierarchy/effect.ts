export { compilePolicy } from "./grants.js"
export type { Ignored } from "./ignored.js"
export type { LevelError } from "./levels.js"
export {
  getAvailableTools,
  parseToolConfig,
  type ResolvedToolConfig,
  resolveToolConfig,
  validateRequiredApps,
} from "./resolve.js"
export { type ToolRow, toolRows } from "./rows.js"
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
export { ToolConfig } from "./standard-schema.js"
