export { definePolicy } from "./dsl/define-policy.js"
export type { AgentSpec, LevelSpec, Policy, RuleSpec } from "./dsl/policy.js"
export * from "./limits/all.js"
export { claudeCode } from "./registry/claude-code.js"
export { registry } from "./registry/registry.js"
export type { Registry } from "./registry/registry-types.js"
export type { Role, ToolsOf } from "./registry/role.js"
export { mcpServer, openServer, toolset } from "./registry/source.js"
export type { Does, ToolSource, ToolSpec } from "./registry/source-types.js"
export type { FromContext } from "./runtime/context.js"
export {
  InvalidPolicyError,
  InvalidRegistryError,
  InvalidSessionError,
  InvalidToolConfigError,
  MissingAppsError,
  ToolcribError,
  UnenforceableError,
  UnknownToolError,
} from "./runtime/errors.js"
export type { Decision, DecisionCode, Grant } from "./runtime/grant.js"
export type { ArgumentType, Files } from "./runtime/policy-data.js"
export type { Problem } from "./runtime/problems.js"
