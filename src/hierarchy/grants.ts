import * as Effect from "effect/Effect"
import type { Policy, PolicyGrants } from "../dsl/policy.js"
import { type PolicyError, readPolicy } from "../dsl/read-policy.js"
import KINDS from "../limits/all.js"
import { CompiledPolicy } from "../runtime/compiled-policy.js"
import type { ContextTypes } from "../runtime/policy-data.js"
import { compileData } from "./compile.js"
import type { LevelError } from "./levels.js"

/** Fails unless `value` is a right policy. Nothing makes a config call `definePolicy`. */
export function checkPolicy(value: unknown): Effect.Effect<Policy, PolicyError> {
  return Effect.suspend(() => {
    const policy = readPolicy(value)
    return policy instanceof Error ? Effect.fail(policy) : Effect.succeed(policy)
  })
}

/** A policy's grants, as `generate` would write them, without a file. */
export function compilePolicy<
  Id extends string,
  Name extends string,
  Context extends ContextTypes = ContextTypes,
>(
  policy: Policy<Id, Name, Context>,
): Effect.Effect<PolicyGrants<Id, Name, Context>, PolicyError | LevelError> {
  return checkPolicy(policy).pipe(
    Effect.flatMap((checked) => compileData(checked)),
    // The data has the policy's agents and tools.
    Effect.map(
      (data) => new CompiledPolicy(data, KINDS).grants as unknown as PolicyGrants<Id, Name, Context>,
    ),
  )
}
