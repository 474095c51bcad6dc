import { describeWay } from "../../review/access.js"
import type { AgentOverview, Holding, Overview } from "../../review/show.js"
import { groupBy } from "../../runtime/lists.js"
import { printable, quote } from "../../runtime/text.js"
import { coloursFor, count } from "../output.js"
import {
  type Cell,
  conditionsOf,
  isUsed,
  linkSentences,
  MARKS,
  type Row,
  rowsOf,
  signsOf,
  summaryOf,
} from "./matrix.js"
import { hanging, terminalWidth } from "./terminal.js"

const LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
/** What is kept for tool names, however many agents there are. */
const NAME_WIDTH = 30
const ROWS_PER_HEAD = 30

const { bold, dim, green, yellow, cyan } = coloursFor(process.stdout)

interface Column {
  readonly at: number
  readonly name: string
  readonly head: string
  readonly width: number
}

export function overviewText(overview: Overview): string {
  const rows = rowsOf(overview)
  const unused = rows.filter((row) => !isUsed(row)).map((row) => row.tool.id)
  const names = overview.agents.map((agent) => printable(agent.name))
  const legend = Object.values(MARKS).map(({ sign, meaning }) => `${sign} ${meaning}`)
  return [
    hanging("", summaryOf(overview)),
    `${legend.slice(0, 3).join("   ")}\n${legend.slice(3).join("   ")}`,
    ...pagesOf(names).flatMap((columns) => page(columns, rows)),
    ...section("Who reaches whom", linkSentences(overview)),
    ...section(`Granted to nobody (${unused.length})`, unused.length > 0 ? [unused.join(", ")] : [], "  "),
  ].join("\n\n")
}

export function agentText(overview: Overview): string {
  const [{ name, tools, reached }] = overview.agents as [AgentOverview]
  const apps = new Map(overview.tools.map(({ id, app }) => [id, app]))
  const line = (holding: Holding): string => {
    const app = apps.get(holding.tool)
    const notes = [...(app === undefined ? [] : [`needs app ${quote(app)}`]), ...conditionsOf(holding)]
    return notes.length > 0 ? `${holding.tool}: ${notes.join("; ")}` : holding.tool
  }
  const held = tools.filter((holding) => holding.held)
  return [
    `${bold(printable(name))} holds ${held.length} of ${count(overview.tools.length, "tool")}.`,
    ...section("Held", held.map(line)),
    ...section("May be enabled", tools.filter((holding) => !holding.held).map(line)),
    ...section(
      "Through other agents",
      reached.map((way) => `${describeWay(way.through)}: ${way.tools.join(", ")}`),
    ),
    ...section("Who reaches whom", linkSentences(overview)),
    ...section("A session needs a connection to", overview.requiredApps),
  ].join("\n\n")
}

function section(title: string, lines: readonly string[], lead = "  - "): string[] {
  return lines.length > 0 ? [[bold(title), ...lines.map((line) => hanging(lead, line))].join("\n")] : []
}

/** Agents head their columns by name if all fit, and else by letter, as many to a page as fit. */
function pagesOf(names: readonly string[]): readonly (readonly Column[])[] {
  const room = terminalWidth() - NAME_WIDTH
  const named = names.map((name, at) => ({ at, name, head: name, width: Math.max(name.length, 2) + 1 }))
  if (widthOf(named) <= room) return [named]
  const size = Math.min(LETTERS.length, room >> 1)
  return Array.from(groupBy(named, ({ at }) => Math.floor(at / size)).values(), (columns) => {
    const width = columns.length * 3 <= room ? 3 : 2
    return columns.map((column, at) => ({ ...column, head: LETTERS[at] as string, width }))
  })
}

function widthOf(columns: readonly Column[]): number {
  return columns.reduce((sum, column) => sum + column.width, 0)
}

function page(columns: readonly Column[], rows: readonly Row[]): string[] {
  const used = rows.filter(({ cells }) => columns.some(({ at }) => cells[at]))
  const groups = [...groupBy(used, titleOf)]
  const longest = used.reduce((most, row) => Math.max(most, labelOf(row).length, titleOf(row).length), 0)
  const width = Math.min(longest + 2, terminalWidth() - widthOf(columns))
  // A name is never cut: one that is too long has a line to itself.
  const lead = (label: string): string =>
    label.length < width ? label.padEnd(width) : `${label}\n${" ".repeat(width)}`
  const heads = columns.map(({ head, width }) => head.padEnd(width)).join("")

  const blocks = groups.map(([title, group]) =>
    group
      .map((row, at) => {
        const head = at % ROWS_PER_HEAD === 0 ? `${bold((lead(title) + heads).trimEnd())}\n` : ""
        const cells = columns.map(({ at, width }) => cellText(row.cells[at], width)).join("")
        return (head + lead(labelOf(row)) + cells).trimEnd()
      })
      .join("\n"),
  )
  return columns.every(({ head, name }) => head === name) ? blocks : [keyOf(columns), ...blocks]
}

function titleOf({ tool: { server, app } }: Row): string {
  return printable(`${server ?? "Tools"}${app === undefined ? "" : ` (app ${app})`}`)
}

function labelOf({ tool: { id, server } }: Row): string {
  return `  ${printable(server === undefined ? id : id.slice(server.length + 1))}`
}

function cellText(cell: Cell | undefined, width: number): string {
  const signs = cell ? signsOf(cell) : "·"
  const colour = !cell ? dim : "through" in cell ? cyan : cell.held ? green : yellow
  return colour(signs) + " ".repeat(width - signs.length)
}

function keyOf(columns: readonly Column[]): string {
  const width = Math.max(...columns.map(({ name }) => name.length)) + 4
  const across = Math.max(1, Math.floor(terminalWidth() / width))
  const lines = groupBy(columns.entries(), ([at]) => Math.floor(at / across)).values()
  return Array.from(lines, (line) =>
    line
      .map(([, { head, name }]) => `${bold(head)} ${name.padEnd(width - 2)}`)
      .join("")
      .trimEnd(),
  ).join("\n")
}
