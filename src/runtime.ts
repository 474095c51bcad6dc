import { fromFormat1 } from "./registry/format-1.js"
import { CompiledPolicy } from "./runtime/compiled-policy.js"
import { InvalidPolicyError } from "./runtime/errors.js"
import type { GeneratedGrants } from "./runtime/generated-grant.js"
import type { PolicyData } from "./runtime/policy-data.js"
import { Problems } from "./runtime/problems.js"
import { readData } from "./runtime/read-data.js"
import type { Kind } from "./runtime/restriction.js"

export type { Limit } from "./limits/all.js"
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
export type { GeneratedGrant, GeneratedGrants, GeneratedTypes } from "./runtime/generated-grant.js"
export type {
  Decision,
  DecisionCode,
  Grant,
  Grants,
  GrantTypes,
  Narrowing,
  StoredSession,
  ToolIdOf,
  ToolName,
} from "./runtime/grant.js"
export { guard } from "./runtime/guard.js"
export type {
  ApprovalRequest,
  Call,
  DecisionEvent,
  GrantSource,
  Guard,
  GuardOptions,
  Mode,
} from "./runtime/guard-types.js"
export { type History, type Ledger, memoryLedger } from "./runtime/history.js"
export type { Files, PolicyData } from "./runtime/policy-data.js"
export type { Problem } from "./runtime/problems.js"

/** Gives the grants of a compiled policy. A generated module calls it; your own code need not. */
export function defineGrants<const Policy extends PolicyData>(
  policy: Policy,
  kinds: readonly Kind[] = [],
): GeneratedGrants<Policy> {
  const problems = new Problems()
  const data = readData(problems, policy, kinds)
  if (problems.found.length > 0) {
    const hint = "It may be from a later toolcrib. Upgrade toolcrib, or run toolcrib generate."
    throw new InvalidPolicyError(problems.found.map((problem) => ({ ...problem, hint })))
  }
  // The literal types are read off the same data as the values.
  return new CompiledPolicy(fromFormat1(data, kinds), kinds).grants as unknown as GeneratedGrants<Policy>
}
