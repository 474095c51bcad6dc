import type { CatalogTool } from "../runtime/catalog.js"
import type { CompiledGrant } from "../runtime/compiled-grant.js"
import { CompiledAgent } from "../runtime/compiled-policy.js"
import { namesContext } from "../runtime/context.js"
import { ToolFilter } from "../runtime/tool-states.js"
import { type Access, asksApproval, isLimit } from "./access.js"
import { type Conditions, type DelegationPath, DIRECT, extendPath, joinConditions } from "./delegation.js"
import { standingAt } from "./holdings.js"
import { AccessIndex, Routes } from "./routes.js"

/** Agents that one agent sets to work on the same conditions. */
interface Delegation {
  readonly by: "subagents" | "reaches"
  readonly agents: readonly string[]
  readonly conditions: Conditions
}

interface Surveyed {
  /** In the order of the tools. */
  readonly ceiling: readonly Access[]
  readonly delegations: readonly Delegation[]
}

/** Who has which tool, and who gets to whom. The grants may be of several policies, or of sessions. */
export class Survey {
  readonly #index = new AccessIndex()
  readonly #surveyed = new Map<CompiledGrant, Surveyed>()

  of(grant: CompiledGrant): Surveyed {
    const surveyed = this.#surveyed.get(grant) ?? surveyGrant(grant, this.#index)
    this.#surveyed.set(grant, surveyed)
    return surveyed
  }

  /** The routes from an agent to each tool, nearest first. A session stands in as far as it binds. */
  routes(start: CompiledGrant | undefined): Routes {
    const routes = new Routes(this.#index)
    // Each agent and each access is met once for each set of conditions, by a shortest path.
    const first = new Set<unknown>([start?.name])
    const metUnder = new Map([[JSON.stringify(DIRECT), first]])
    const queue = [{ grant: start, path: { through: [] } as DelegationPath, conditions: DIRECT, met: first }]
    for (const { grant, path, conditions, met } of queue) {
      if (!grant) continue
      const { ceiling, delegations } = this.of(grant)
      for (const access of ceiling) {
        if (met.has(access)) continue
        met.add(access)
        routes.add({ path, conditions, access })
      }
      for (const delegation of delegations) {
        const next = joinConditions(conditions, delegation.conditions)
        const key = JSON.stringify(next)
        const met = metUnder.get(key) ?? new Set()
        metUnder.set(key, met)
        for (const name of delegation.agents.filter((name) => !met.has(name))) {
          met.add(name)
          const other = next.inSession ? grant.relative(name) : grant.agent.policy.grants[name]
          queue.push({ grant: other, path: extendPath(path, name), conditions: next, met })
        }
      }
    }
    return routes
  }
}

function surveyGrant(grant: CompiledGrant, index: AccessIndex): Surveyed {
  const { catalog, agent } = grant
  const under = (includeDefaults: boolean) =>
    grant.states(Object.assign(new ToolFilter(catalog), { includeDefaults }))
  const [states, withDefaults, withoutDefaults] = [grant.states(), under(true), under(false)]
  // The looser link goes first, so that an agent both reached and started is listed once.
  const delegations: Delegation[] = [
    { by: "reaches", agents: agent.data.reaches ?? [], conditions: { ...DIRECT, inSession: false } },
  ]
  const ceiling = states.pick(catalog.tools, "ceiling").map((tool) => {
    const position = catalog.positions[tool.id] as number
    const standing = standingAt(states, position)
    let restrictions = agent.restrictionsOn(tool)
    const { starts } = tool.does
    if (starts) {
      const agents = startable(grant, tool)
      const approval = restrictions.some(asksApproval)
      const limited = restrictions.some((each) => isLimit(each) && !starts.includes(each.argument ?? ""))
      const conditions = { inSession: true, approval, enabling: standing !== "held", limited }
      delegations.push({ by: "subagents", agents, conditions })
      // As if the subagents that this tool cannot start were not declared.
      const data = { ...agent.data, subagents: agent.data.subagents && agents }
      restrictions = new CompiledAgent(agent.policy, agent.name, data).restrictionsOn(tool)
    }
    return index.intern({
      tool: tool.id,
      standing,
      withDefaults: withDefaults.holds(position),
      withoutDefaults: withoutDefaults.holds(position),
      restrictions,
    })
  })
  return { ceiling, delegations: delegations.filter(({ agents }) => agents.length > 0) }
}

/** The subagents that pass the restrictions on the arguments that name one. */
function startable(grant: CompiledGrant, { id, does }: CatalogTool): readonly string[] {
  const call = grant.callOf({}, { onOwnHost: true })
  // An approval may be given, and a session's value may be any.
  const checks = grant
    .restrictionsOn(id)
    .filter(
      ({ argument = "", code, data }) =>
        does.starts?.includes(argument) && code !== "needs-approval" && !namesContext(data),
    )
  return Object.keys(grant.subagents).filter((name) =>
    checks.every(({ check }) => check(name, call) === undefined),
  )
}
