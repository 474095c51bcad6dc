import { Catalog } from "./catalog.js"
import { ENABLED, type Flags, HELD, IN_CEILING, IN_ROLE, mark } from "./flags.js"
import { reachable } from "./lists.js"
import type { AgentData, CallCheck, Limiter, PolicyData, ProtectedFiles } from "./policy-data.js"

/** What the policy says of one agent. Levels and sessions do not change it. */
export interface Agent {
  readonly name: string
  readonly data: AgentData
  readonly confirm: ReadonlySet<string>
  readonly check: CallCheck | undefined
  /** Itself, then every agent that it can start, at any depth. Filled in when first needed. */
  tree?: readonly string[]
}

/** Agents that stand under the same levels: a whole policy, or one agent with its subagents. */
export interface Family {
  readonly catalog: Catalog
  readonly agents: ReadonlyMap<string, Agent>
  readonly flags: ReadonlyMap<string, Flags>
  readonly includeDefaults: boolean | undefined
  readonly requiredApps: readonly string[]
  readonly protected: ProtectedFiles | undefined
}

export function familyOf(policy: PolicyData, limiter: Limiter | undefined): Family {
  const catalog = new Catalog(policy)
  const positions = (names: readonly string[] = []): number[] =>
    names.flatMap((name) => catalog.expand(name) ?? [])
  const enabled = positions(policy.enabled)
  const agents = new Map<string, Agent>()
  const flags = new Map<string, Flags>()

  for (const [name, data] of Object.entries(policy.agents)) {
    const { tools, role = tools, mayEnable = [], confirm } = data
    const extra = "sameAs" in mayEnable ? policy.agents[mayEnable.sameAs]?.mayEnable : mayEnable
    const own = new Uint8Array(catalog.ids.length)
    mark(own, positions(extra as readonly string[]), IN_CEILING)
    mark(own, positions(role), IN_CEILING | IN_ROLE)
    mark(own, positions(tools), IN_CEILING | HELD)
    mark(
      own,
      enabled.filter((position) => own[position]),
      ENABLED,
    )
    flags.set(name, own)

    // A file that lost its import of toolcrib/limits must not run its tools unlimited.
    const limited = data.files || data.limits || policy.protected
    const check = limited
      ? (limiter?.(data, policy.protected) ?? (() => "its limits are not loaded."))
      : undefined
    agents.set(name, { name, data, confirm: new Set(confirm), check })
  }
  return {
    catalog,
    agents,
    flags,
    includeDefaults: policy.includeDefaults,
    requiredApps: policy.requiredApps ?? [],
    protected: policy.protected,
  }
}

/** The flags of `agent` and of all its subagents, each through `change`, which may leave one out. */
export function mapTree(
  family: Family,
  agent: Agent,
  change: (flags: Flags, name: string) => Flags | undefined,
): ReadonlyMap<string, Flags> {
  agent.tree ??= [...reachable(agent.name, (name) => family.agents.get(name)?.data.subagents ?? []).keys()]
  const changed = new Map<string, Flags>()
  for (const name of agent.tree) {
    const before = family.flags.get(name)
    const after = before && change(before, name)
    if (after) changed.set(name, after)
  }
  return changed
}
