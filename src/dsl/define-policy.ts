import type { HostName } from "../registry/hosts.js"
import type { Role } from "../registry/role.js"
import type { Mode } from "../runtime/guard-types.js"
import type { ContextTypes } from "../runtime/policy-data.js"
import type { ScopeOf } from "./limit-types.js"
import type { LevelSpec, Policy } from "./policy.js"
import type { AgentName, CheckedAgents, CheckedRules } from "./policy-types.js"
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
  const Agents extends CheckedAgents<Agents, Rules, Source, ScopeOf<Source, Ids, Context>>,
  const Rules extends CheckedRules<Rules, Agents, ScopeOf<Source, Ids, Context>> & readonly unknown[],
  const Context extends ContextTypes = Record<never, never>,
>(policy: {
  readonly registry: { readonly sources: readonly Source[]; readonly all: Role<Ids> }
  /** The values that the application fixes when it opens a session, and their types. */
  readonly context?: Context
  readonly agents: Agents
  /** Top first. `generate` resolves them, and levels at run time continue the list. */
  readonly levels?: readonly (LevelSpec<NoInfer<Ids>> | null)[]
  readonly rules?: Rules
  /** `"observe"` shows and runs everything, and only reports what `"enforce"`, the default, would have decided. */
  readonly mode?: Mode
  /** The coding agents whose project files `generate` writes, so that their plain commands obey the policy. */
  readonly hosts?: readonly HostName[]
  /** The agent that a person's own session on those hosts is held to. Without it, only the policy's agents are held. */
  readonly main?: NoInfer<AgentName<Agents>>
  /** The folder for generated files, relative to the config. `generated` if omitted. */
  readonly out?: string
}): Policy<Ids, `${keyof Agents & (string | number)}`, Context> {
  const read = readPolicy(policy)
  if (read instanceof Error) throw read
  // readPolicy keeps the registry, the context and the agents' names.
  return read as Policy<Ids, `${keyof Agents & (string | number)}`, Context>
}
