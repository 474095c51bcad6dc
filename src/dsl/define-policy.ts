import type { Role } from "../registry/role.js"
import type { LevelSpec, Policy } from "./policy.js"
import type { CheckedAgents, CheckedRules } from "./policy-types.js"
import { readPolicy } from "./read-policy.js"

/**
 * Declares agents, levels and rules over one registry. A wrong name or a broken rule is a type error, and is
 * thrown as well.
 *
 * @example
 * ```ts
 * import { claudeCode, definePolicy, registry } from "toolcrib"
 *
 * const tools = registry([claudeCode])
 *
 * export default definePolicy({
 *   registry: tools,
 *   agents: { reviewer: { role: tools.role(["Read", "Glob", "Grep"]) } },
 *   rules: [{ never: tools.tagged("execute"), because: "reviews run on untrusted code" }],
 * })
 * ```
 */
export function definePolicy<
  Source,
  Ids extends string,
  const Agents extends CheckedAgents<Agents, Rules, Source, Ids>,
  const Rules extends CheckedRules<Rules, Agents, Ids> & readonly unknown[],
>(policy: {
  readonly registry: { readonly sources: readonly Source[]; readonly all: Role<Ids> }
  readonly agents: Agents
  /** Top first. `generate` resolves them, and levels at run time continue the list. */
  readonly levels?: readonly (LevelSpec<NoInfer<Ids>> | null)[]
  readonly rules?: Rules
  /** The folder for generated files, relative to the config. `generated` if omitted. */
  readonly out?: string
}): Policy<Ids, `${keyof Agents & (string | number)}`> {
  // readPolicy keeps the registry and the agents' names.
  return readPolicy(policy) as Policy<Ids, `${keyof Agents & (string | number)}`>
}
