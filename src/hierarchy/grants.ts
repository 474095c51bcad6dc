import * as Effect from "effect/Effect"
import type { Policy } from "../dsl/policy.js"
import { type PolicyError, readPolicy } from "../dsl/read-policy.js"
import KINDS from "../limits/all.js"
import type { ContextFrom } from "../runtime/argument-types.js"
import { CompiledPolicy } from "../runtime/compiled-policy.js"
import type { Grant } from "../runtime/grant.js"
import type { ContextTypes } from "../runtime/policy-data.js"
import { compileData } from "./compile.js"
import type { LevelError } from "./levels.js"

export type PolicyGrants<Id extends string, Name extends string, Context> = Readonly<
  Record<
    Name,
    Grant<Id, { readonly agent: Name; readonly context: ContextFrom<Context>; readonly inputs: unknown }>
  >
>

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
