import * as Effect from "effect/Effect"
import { CannotRunError } from "../project/project-error.js"
import type { CompiledGrant } from "../runtime/compiled-grant.js"
import type { CompiledPolicy } from "../runtime/compiled-policy.js"
import type { Mode } from "../runtime/guard-types.js"
import { groupBy, reachable, sorted } from "../runtime/lists.js"
import { asksApproval, describeLimits } from "./access.js"
import { describeServerSandbox, unconfinedShell } from "./confinement.js"
import type { DelegationPath } from "./delegation.js"
import { Survey } from "./survey.js"

/** The overview of all agents grows with the square of their number. Within these it fits in 1 GB. */
const MOST_AGENTS = 1000
const MOST_REACHED = 500_000

/** A tool in an agent's ceiling. */
export interface Holding {
  readonly tool: string
  /** If not, a level may enable it. */
  readonly held: boolean
  readonly confirm: boolean
  readonly limits: readonly string[]
  /** Present for a shell that no sandbox of toolcrib's holds. */
  readonly unconfined?: string | undefined
}

export interface AgentOverview {
  readonly name: string
  readonly tools: readonly Holding[]
  /** Present if the proxy starts its servers in a sandbox. */
  readonly servers?: string | undefined
  /** Where the project's files hold it, as each host says. With none, only code that is given its grant does. */
  readonly enforcedIn: readonly string[]
  /** It holds a tool that starts agents, and declares no `subagents`. What it starts holds no more than it. */
  readonly startsAny?: true
  /** What other agents add to that. Each path ends with the one that has the tools. */
  readonly reached: readonly (DelegationPath & { readonly tools: readonly string[] })[]
}

export interface ToolOverview {
  readonly id: string
  readonly spelling: string
  readonly server: string | undefined
  readonly app: string | undefined
}

/** One agent sets another to work. */
export interface Edge {
  readonly from: string
  readonly to: string
  readonly by: "subagents" | "reaches"
}

/** Who holds what. `show --format json` prints it as it is. */
export interface Overview {
  readonly mode: Mode
  readonly requiredApps: readonly string[]
  readonly tools: readonly ToolOverview[]
  readonly agents: readonly AgentOverview[]
  readonly links: readonly Edge[]
}

/** Of every agent, or of `only` one. */
export function overviewOf(
  { catalog, data, grants }: CompiledPolicy,
  only: string | undefined,
  placesOf: (agent: string) => readonly string[],
): Effect.Effect<Overview, CannotRunError> {
  const names = only === undefined ? sorted(Object.keys(grants)) : [only]
  if (names.length > MOST_AGENTS) return tooLarge(MOST_AGENTS, "agents")
  const survey = new Survey()
  const agents: AgentOverview[] = []
  let reached = 0
  for (const name of names) {
    const agent = agentOverview(survey, grants[name] as CompiledGrant, placesOf(name))
    agents.push(agent)
    for (const { tools } of agent.reached) reached += tools.length
    if (only === undefined && reached > MOST_REACHED)
      return tooLarge(MOST_REACHED, "tools reached through other agents")
  }

  const linksFrom = (from: string): Edge[] =>
    (["subagents", "reaches"] as const).flatMap((by) => {
      const { delegations } = survey.of(grants[from] as CompiledGrant)
      return sorted(delegations.flatMap((each) => (each.by === by ? each.agents : []))).map((to) => ({
        from,
        to,
        by,
      }))
    })
  const linked =
    only === undefined ? names : [...reachable(only, (from) => linksFrom(from).map(({ to }) => to)).keys()]
  return Effect.succeed({
    mode: data.mode ?? "enforce",
    requiredApps: data.requiredApps ?? [],
    tools: catalog.tools.map(({ id, spelling, source: { server, app } }) => ({ id, spelling, server, app })),
    agents,
    links: linked.flatMap(linksFrom),
  })
}

function tooLarge(most: number, what: string): Effect.Effect<never, CannotRunError> {
  const message = `show lists at most ${most.toLocaleString("en")} ${what}, and this policy has more.`
  return Effect.fail(new CannotRunError(`${message} Name one agent: toolcrib show <agent>.`))
}

function agentOverview(survey: Survey, grant: CompiledGrant, enforcedIn: readonly string[]): AgentOverview {
  const starts = survey.of(grant).ceiling.some(({ tool }) => grant.catalog.toolAt(tool).does.starts)
  const reached = survey.routes(grant).all.filter(({ path }) => path.through.length > 0)
  return {
    name: grant.name,
    tools: survey.of(grant).ceiling.map(({ tool, standing, restrictions }) => ({
      tool,
      held: standing === "held",
      confirm: restrictions.some(asksApproval),
      limits: describeLimits(restrictions),
      unconfined: unconfinedShell(grant, grant.catalog.toolAt(tool)),
    })),
    servers: describeServerSandbox(grant),
    enforcedIn,
    ...(starts && !grant.agent.data.subagents && { startsAny: true }),
    reached: Array.from(
      groupBy(reached, ({ path }) => path),
      ([path, routes]) => ({ ...path, tools: routes.map(({ access }) => access.tool) }),
    ),
  }
}
