import { type DelegationPath, describePath } from "../../review/delegation.js"
import { OBSERVING_NOTICE } from "../../review/observing.js"
import type { AgentOverview, Holding, Overview, ToolOverview } from "../../review/show.js"
import { groupBy } from "../../runtime/lists.js"
import { quote, quoteAll } from "../../runtime/text.js"
import { count } from "../output.js"

const MOST_NAMED = 8

/** A tool of the agent's own, or else the path to an agent that has it. */
export type Cell = Holding | DelegationPath

export interface Row {
  readonly tool: ToolOverview
  /** By position of the agent. Empty if nobody has the tool. */
  readonly cells: readonly (Cell | undefined)[]
}

export const MARKS = {
  held: { sign: "●", meaning: "held" },
  enable: { sign: "○", meaning: "may be enabled" },
  reached: { sign: "→", meaning: "through another agent" },
  limited: { sign: "*", meaning: "limited" },
  confirm: { sign: "?", meaning: "needs approval" },
  both: { sign: "!", meaning: "limited and needs approval" },
}

export type Mark = keyof typeof MARKS

/** How the agent stands with the tool, then the conditions if there are any. */
export function marksOf(cell: Cell): readonly Mark[] {
  if ("through" in cell) return ["reached"]
  const standing = cell.held ? "held" : "enable"
  if (cell.limits.length > 0) return [standing, cell.confirm ? "both" : "limited"]
  return cell.confirm ? [standing, "confirm"] : [standing]
}

export function signsOf(cell: Cell): string {
  return marksOf(cell).reduce((signs, mark) => signs + MARKS[mark].sign, "")
}

export function describeCell(cell: Cell): string {
  if ("through" in cell) return describePath(cell)
  return [MARKS[cell.held ? "held" : "enable"].meaning, ...conditionsOf(cell)].join("; ")
}

export function conditionsOf({ confirm, limits, unconfined }: Holding): readonly string[] {
  return [confirm ? MARKS.confirm.meaning : [], limits, unconfined ?? []].flat()
}

/** One row for each tool. Those with no server come first. */
export function rowsOf({ tools, agents }: Overview): readonly Row[] {
  const cells = new Map(tools.map(({ id }): [string, Cell[]] => [id, []]))
  const cellsOf = (id: string): Cell[] => cells.get(id) as Cell[]
  for (const [at, agent] of agents.entries()) {
    for (const holding of agent.tools) cellsOf(holding.tool)[at] = holding
    for (const path of agent.reached) for (const id of path.tools) cellsOf(id)[at] ??= path
  }
  const bare = (row: Row): number => Number(row.tool.server === undefined)
  return tools.map((tool) => ({ tool, cells: cellsOf(tool.id) })).sort((a, b) => bare(b) - bare(a))
}

export function isUsed(row: Row): boolean {
  return row.cells.length > 0
}

export function limitsOf({ agents }: Overview): readonly (readonly [string, string, string])[] {
  return agents.flatMap(({ name, tools, servers }) => [
    ...tools.flatMap(({ tool, limits, unconfined }) =>
      [...limits, unconfined ?? []].flat().map((limit) => [name, tool, limit] as const),
    ),
    ...(servers ? [[name, "(servers)", servers] as const] : []),
  ])
}

export function unconfinedShells({ agents }: Overview): readonly string[] {
  return agents.flatMap(({ name, tools }) => {
    const shells = tools.filter(({ unconfined }) => unconfined).map(({ tool }) => tool)
    return shells.length > 0 ? `${name}: ${shells.join(", ")}` : []
  })
}

export function linkSentences(overview: Overview): readonly string[] {
  const declared = Array.from(
    groupBy(overview.links, ({ from, by }) => `${quote(from)} ${by === "subagents" ? "starts" : "reaches"}`),
    ([start, group]) => `${start} ${quoteAll(group.map(({ to }) => to))}`,
  )
  return [...declared, ...startsAnySentences(overview)]
}

export function startsAnySentences({ agents }: Overview): readonly string[] {
  const names = agents.filter(({ startsAny }) => startsAny).map(({ name }) => name)
  return names.length > 0
    ? [`${quoteAll(names)} can start any other agent, which then holds no more than its caller`]
    : []
}

/** Where one agent is enforced. */
export function placesOf({ enforcedIn, tools }: AgentOverview): readonly string[] {
  const isLimited = tools.some((holding) => holding.confirm || holding.limits.length > 0)
  const nowhere = `only your own code and toolcrib run${isLimited ? ", so the limits reach no host" : ""}`
  return enforcedIn.length > 0 ? enforcedIn : [nowhere]
}

/** Each place where agents are enforced, with their names. */
export function placeSentences({ agents }: Overview): readonly string[] {
  const places = agents.flatMap((agent) => placesOf(agent).map((place) => ({ place, name: agent.name })))
  // A place starts with its host's name.
  const byHost = [...groupBy(places, ({ place }) => place.replace(/\W.*/s, "")).values()].flat()
  const groups = [...groupBy(byHost, ({ place }) => place)]
  // A large majority goes unnamed, if each agent has one place.
  const rest =
    places.length === agents.length &&
    groups.find(([, { length }]) => length > Math.max(MOST_NAMED, agents.length / 2))
  return [
    ...groups
      .filter((each) => each !== rest)
      .map(([place, group]) => `${place}: ${quoteAll(group.map(({ name }) => name))}`),
    ...(rest ? [`${rest[0]}: ${groups.length > 1 ? "the other" : "all"} ${rest[1].length} agents`] : []),
  ]
}

export function summaryOf({ agents, tools, requiredApps, mode }: Overview): string {
  const apps = requiredApps.length > 0 ? ` A session needs a connection to ${quoteAll(requiredApps)}.` : ""
  return `${count(agents.length, "agent")}, ${count(tools.length, "tool")}.${apps}${mode === "observe" ? ` ${OBSERVING_NOTICE}` : ""}`
}
