import { describePath } from "../../review/delegation.js"
import { OBSERVING_NOTICE } from "../../review/observing.js"
import type { AgentOverview, Holding, Overview } from "../../review/show.js"
import { groupBy } from "../../runtime/lists.js"
import { printable, quote } from "../../runtime/text.js"
import { count, type Output } from "../output.js"
import {
  type Cell,
  conditionsOf,
  isUsed,
  linkSentences,
  MARKS,
  placeSentences,
  placesOf,
  type Row,
  rowsOf,
  signsOf,
  summaryOf,
  unconfinedShells,
} from "./matrix.js"

const LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
/** What is kept for tool names, however many agents there are. */
const NAME_WIDTH = 30
const ROWS_PER_HEAD = 30

interface Column {
  readonly at: number
  readonly name: string
  readonly head: string
  readonly width: number
}

export function overviewText(overview: Overview, out: Output): string {
  const rows = rowsOf(overview)
  const unused = rows.filter((row) => !isUsed(row)).map((row) => row.tool.id)
  const names = overview.agents.map((agent) => printable(agent.name))
  const legend = Object.values(MARKS).map(({ sign, meaning }) => `${sign} ${meaning}`)
  return [
    out.hanging("", summaryOf(overview)),
    `${legend.slice(0, 3).join("   ")}\n${legend.slice(3).join("   ")}`,
    ...pagesOf(names, out).flatMap((columns) => page(columns, rows, out)),
    ...section(out, "Unconfined shells", unconfinedShells(overview)),
    ...section(out, "Who reaches whom", linkSentences(overview)),
    ...section(out, "Enforced by", placeSentences(overview)),
    ...section(out, `Granted to nobody (${unused.length})`, [unused.join(", ")].filter(Boolean), "  "),
  ].join("\n\n")
}

export function agentText(overview: Overview, out: Output): string {
  const [{ name, tools, servers, reached }] = overview.agents as [AgentOverview]
  const apps = new Map(overview.tools.map(({ id, app }) => [id, app]))
  const line = (holding: Holding): string => {
    const app = apps.get(holding.tool)
    const notes = [...(app === undefined ? [] : [`needs app ${quote(app)}`]), ...conditionsOf(holding)]
    return notes.length > 0 ? `${holding.tool}: ${notes.join("; ")}` : holding.tool
  }
  const held = tools.filter((holding) => holding.held)
  return [
    `${out.colours.bold(printable(name))} holds ${held.length} of ${count(overview.tools.length, "tool")}.`,
    ...(overview.mode === "observe" ? [out.hanging("", OBSERVING_NOTICE)] : []),
    ...section(out, "Held", held.map(line)),
    ...section(out, "May be enabled", tools.filter((holding) => !holding.held).map(line)),
    ...section(out, "Sandbox", servers ? [servers] : []),
    ...section(
      out,
      "Through other agents",
      reached.map((path) => `${describePath(path)}: ${path.tools.join(", ")}`),
    ),
    ...section(out, "Who reaches whom", linkSentences(overview)),
    ...section(out, "Enforced by", overview.agents.flatMap(placesOf)),
    ...section(out, "A session needs a connection to", overview.requiredApps),
  ].join("\n\n")
}

function section(out: Output, title: string, lines: readonly string[], lead = "  - "): string[] {
  if (lines.length === 0) return []
  return [[out.colours.bold(title), ...lines.map((line) => out.hanging(lead, line))].join("\n")]
}

/** Agents head their columns by name if all fit, and else by letter, as many to a page as fit. */
function pagesOf(names: readonly string[], out: Output): readonly (readonly Column[])[] {
  const room = out.width - NAME_WIDTH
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

function page(columns: readonly Column[], rows: readonly Row[], out: Output): string[] {
  const used = rows.filter(({ cells }) => columns.some(({ at }) => cells[at]))
  const groups = [...groupBy(used, titleOf)]
  const longest = used.reduce((most, row) => Math.max(most, labelOf(row).length, titleOf(row).length), 0)
  const width = Math.min(longest + 2, out.width - widthOf(columns))
  // A name is never cut: one that is too long has a line to itself.
  const lead = (label: string): string =>
    label.length < width ? label.padEnd(width) : `${label}\n${" ".repeat(width)}`
  const heads = columns.map(({ head, width }) => head.padEnd(width)).join("")

  const blocks = groups.map(([title, group]) =>
    group
      .map((row, at) => {
        const head = at % ROWS_PER_HEAD === 0 ? `${out.colours.bold((lead(title) + heads).trimEnd())}\n` : ""
        const cells = columns.map(({ at, width }) => cellText(row.cells[at], width, out)).join("")
        return (head + lead(labelOf(row)) + cells).trimEnd()
      })
      .join("\n"),
  )
  return columns.every(({ head, name }) => head === name) ? blocks : [keyOf(columns, out), ...blocks]
}

function titleOf({ tool: { server, app } }: Row): string {
  return printable(`${server ?? "Tools"}${app === undefined ? "" : ` (app ${app})`}`)
}

function labelOf({ tool: { id, server } }: Row): string {
  return `  ${printable(server === undefined ? id : id.slice(server.length + 1))}`
}

function cellText(cell: Cell | undefined, width: number, out: Output): string {
  const { dim, green, yellow, cyan } = out.colours
  const signs = cell ? signsOf(cell) : "·"
  const colour = !cell ? dim : "through" in cell ? cyan : cell.held ? green : yellow
  return colour(signs) + " ".repeat(width - signs.length)
}

function keyOf(columns: readonly Column[], out: Output): string {
  const width = Math.max(...columns.map(({ name }) => name.length)) + 4
  const across = Math.max(1, Math.floor(out.width / width))
  const lines = groupBy(columns.entries(), ([at]) => Math.floor(at / across)).values()
  return Array.from(lines, (line) =>
    line
      .map(([, { head, name }]) => `${out.colours.bold(head)} ${name.padEnd(width - 2)}`)
      .join("")
      .trimEnd(),
  ).join("\n")
}
