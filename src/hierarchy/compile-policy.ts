import * as Effect from "effect/Effect"
import type { Policy } from "../dsl/policy.js"
import { readPolicy } from "../dsl/read-policy.js"
import { limiter } from "../limits/limiter.js"
import { defineGrants } from "../runtime/define-grants.js"
import type { InvalidPolicyError } from "../runtime/errors.js"
import type { Grant } from "../runtime/grant.js"
import { compileData } from "./compile.js"
import type { LevelError } from "./levels.js"

/** A policy's grants, as `generate` would write them, without a file. */
export function compilePolicy<Id extends string, Name extends string>(
  policy: Policy<Id, Name>,
): Effect.Effect<Readonly<Record<Name, Grant<Id>>>, InvalidPolicyError | LevelError> {
  return Effect.try({ try: () => readPolicy(policy), catch: (error) => error as InvalidPolicyError }).pipe(
    Effect.flatMap((checked) => compileData(checked)),
    // The data has the policy's agents and tools.
    Effect.map((data) => defineGrants(data, limiter) as unknown as Readonly<Record<Name, Grant<Id>>>),
  )
}
