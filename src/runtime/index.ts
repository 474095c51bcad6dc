export { defineGrants } from "./define-grants.js"
export {
  InvalidPolicyError,
  InvalidRegistryError,
  InvalidSessionError,
  InvalidToolConfigError,
  MissingAppsError,
  ToolcribError,
  UnenforceableError,
  UnknownToolError,
} from "./errors.js"
export type { GeneratedGrant, GeneratedGrants } from "./generated-grant.js"
export type { Decision, Grant, Grants, Narrowing, StoredSession, ToolIdOf, ToolName } from "./grant.js"
export type { Files, Limit, PolicyData } from "./policy-data.js"
export type { Problem } from "./problems.js"
