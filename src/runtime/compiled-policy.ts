import { Catalog, type CatalogTool, type Servers } from "./catalog.js"
import { CompiledGrant, NO_CONTEXT } from "./compiled-grant.js"
import { Limits } from "./limits.js"
import { dictionary, reachable } from "./lists.js"
import type { AgentData, PolicyData } from "./policy-data.js"
import type { Kind, Restriction, RestrictionKind } from "./restriction.js"
import { confirmKind } from "./restrictions/confirm.js"
import { confirmUnlessKind, limitsKind } from "./restrictions/limits.js"
import { subagentsKind } from "./restrictions/subagents.js"
import { ToolStates } from "./tool-states.js"

/** What the policy says of one agent. Levels and sessions do not change it. */
export class CompiledAgent {
  readonly #restrictions: (readonly Restriction[] | undefined)[] = []
  #tree: readonly string[] | undefined

  constructor(
    readonly policy: CompiledPolicy,
    readonly name: string,
    readonly data: AgentData,
  ) {}

  /** Itself, then every agent that it can start, at any depth. */
  get tree(): readonly string[] {
    this.#tree ??= [...reachable(this.name, (name) => this.policy.data.agents[name]?.subagents ?? []).keys()]
    return this.#tree
  }

  restrictionsOn(tool: CatalogTool): readonly Restriction[] {
    return this.restrictionsAt(this.policy.catalog.positions[tool.id] as number)
  }

  restrictionsAt(position: number): readonly Restriction[] {
    let found = this.#restrictions[position]
    if (!found) {
      const tool = this.policy.catalog.tools[position] as CatalogTool
      found = []
      for (const field of this.policy.fields) {
        const more = field.on(tool, this)
        if (more.length > 0) found = found.concat(more)
      }
      this.#restrictions[position] = found
    }
    return found
  }
}

/** A policy's checked data, indexed once. `kinds` are those of its restrictions that the runtime itself lacks.
 * `servers` take the place of its open sources. */
export class CompiledPolicy {
  readonly catalog: Catalog
  readonly fields: readonly RestrictionKind[]
  readonly limits: Limits
  readonly agents: ReadonlyMap<string, CompiledAgent>
  readonly grants: Readonly<Record<string, CompiledGrant>>

  constructor(
    readonly data: PolicyData,
    readonly kinds: readonly Kind[] = [],
    readonly servers?: Servers,
  ) {
    const catalog = new Catalog(data, servers)
    const positions = (names: readonly string[] = []): number[] =>
      names.flatMap((name) => catalog.expand(name) ?? [])
    const enabled = positions(data.enabled)
    const statesOf = ({ tools, role = tools, mayEnable = [] }: AgentData): ToolStates => {
      const more = "sameAs" in mayEnable ? data.agents[mayEnable.sameAs]?.mayEnable : mayEnable
      const lists = { mayEnable: positions(more as string[]), role: positions(role), held: positions(tools) }
      return ToolStates.of(catalog.ids.length, { ...lists, enabled })
    }

    const entries = Object.entries(data.agents)
    this.catalog = catalog
    this.fields = [
      subagentsKind,
      ...kinds.filter((kind) => "on" in kind),
      limitsKind,
      confirmKind,
      confirmUnlessKind,
    ]
    this.limits = new Limits(kinds)
    this.agents = new Map(entries.map(([name, agent]) => [name, new CompiledAgent(this, name, agent)]))
    const scope = {
      states: new Map(entries.map(([name, agent]) => [name, statesOf(agent)])),
      includeDefaults: data.includeDefaults,
      requiredApps: data.requiredApps ?? [],
      context: NO_CONTEXT,
      grants: undefined,
    }
    this.grants = dictionary([...this.agents].map(([name, agent]) => [name, CompiledGrant.in(scope, agent)]))
  }
}
