import { reachOf } from "../dsl/ceiling.js"
import { groupBy } from "../runtime/lists.js"
import { describeLimits, needsApproval } from "./access.js"
import type { Survey } from "./survey.js"

/** A tool in an agent's ceiling. */
export interface Holding {
  readonly tool: string
  /** If not, a level may enable it. */
  readonly held: boolean
  readonly confirm: boolean
  readonly limits: readonly string[]
}

export interface AgentOverview {
  readonly name: string
  readonly tools: readonly Holding[]
  /** What other agents add to that. `through` ends with the one that has the tools. */
  readonly reached: readonly { readonly through: readonly string[]; readonly tools: readonly string[] }[]
}

export interface ToolOverview {
  readonly id: string
  readonly spelling: string
  readonly server: string | undefined
  readonly app: string | undefined
}

export interface Link {
  readonly from: string
  readonly to: string
  readonly by: "subagents" | "reaches"
}

/** Who holds what. `show --format json` prints it as it is. */
export interface Overview {
  readonly requiredApps: readonly string[]
  readonly tools: readonly ToolOverview[]
  readonly agents: readonly AgentOverview[]
  readonly links: readonly Link[]
}

/** Of every agent, or of `only` one. */
export function overviewOf(survey: Survey, only: string | undefined): Overview {
  const {
    catalog,
    data: { requiredApps = [] },
  } = survey.policy
  const linksFrom = (from: string): Link[] =>
    (["subagents", "reaches"] as const).flatMap((by) =>
      (survey.links[from]?.[by] ?? []).map((to) => ({ from, to, by })),
    )
  const linked = only === undefined ? survey.names : [...reachOf(survey.links, only).keys()]
  return {
    requiredApps,
    tools: catalog.tools.map(({ id, spelling, source: { server, app } }) => ({ id, spelling, server, app })),
    agents: (only === undefined ? survey.names : [only]).map((name) => agentOverview(survey, name)),
    links: linked.flatMap(linksFrom),
  }
}

function agentOverview(survey: Survey, name: string): AgentOverview {
  const reached = [...survey.routes(name)].flatMap(([tool, routes]) =>
    routes.filter(({ way }) => way.length > 0).map(({ way }) => ({ tool, way })),
  )
  return {
    name,
    tools: Array.from(survey.own(name), ([tool, access]) => ({
      tool,
      held: access.held,
      confirm: needsApproval(access),
      limits: describeLimits(access),
    })),
    reached: Array.from(
      groupBy(reached, ({ way }) => way),
      ([through, found]) => ({ through, tools: found.map(({ tool }) => tool).sort() }),
    ),
  }
}
