import { runSync } from "effect/Effect"
import type { Policy, PolicyGrants } from "../dsl/policy.js"
import type { ContextTypes } from "../runtime/policy-data.js"
import * as compiling from "./grants.js"

/** A policy's grants, as `generate` would write them, without a file. */
export function compilePolicy<
  Id extends string,
  Name extends string,
  Context extends ContextTypes = ContextTypes,
>(policy: Policy<Id, Name, Context>): PolicyGrants<Id, Name, Context> {
  return runSync(compiling.compilePolicy(policy))
}
