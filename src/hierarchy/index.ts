// The build bundles these two modules with the parts of Effect that they use, so no type here may name Effect. They are
// apart because only the second needs Node.

export { compilePolicy } from "./plain-policy.js"
export * from "./plain-sessions.js"
export type { Ignored, ResolvedToolConfig, ToolRow } from "./resolved.js"
export type { Connection, RestoreOptions, SessionOptions } from "./session-options.js"
