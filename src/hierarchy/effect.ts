export { compilePolicy } from "./compile-policy.js"
export type { Ignored } from "./ignored.js"
export type { LevelError } from "./levels.js"
export {
  getAvailableTools,
  parseToolConfig,
  type ResolvedToolConfig,
  resolveToolConfig,
  validateRequiredApps,
} from "./resolve.js"
export {
  Connections,
  Levels,
  LoadError,
  loadSituation,
  openSessionFor,
  restoreSessionFor,
  type Whose,
} from "./services.js"
export { openSession, restoreSession } from "./sessions.js"
export type { Connection, SessionOptions, Situation } from "./situation.js"
export { ToolConfig } from "./standard-schema.js"
