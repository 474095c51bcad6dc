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
 * import { definePolicy, mcpServer, registry } from "toolcrib"
 *
 * const tools = registry([mcpServer("notes", { search: {}, commit: { tags: ["vcs"] } })])
 *
 * export default definePolicy({
 *   registry: tools,
 *   agents: { librarian: { role: tools.role(["notes.search"]) } },
 *   rules: [{ never: tools.tagged("vcs"), because: "orchestrators commit, agents do not" }],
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
  const read = readPolicy(policy)
  if (read instanceof Error) throw read
  // readPolicy keeps the registry and the agents' names.
  return read as Policy<Ids, `${keyof Agents & (string | number)}`>
}
