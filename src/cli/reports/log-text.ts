import { printable } from "../../runtime/text.js"
import type { Output } from "../output.js"
import {
  abridged,
  amount,
  type NamedReport,
  type Section,
  SUGGESTION_ADVICE,
  sectionsOf,
  summaryOf,
} from "./log-sections.js"

const ROWS_SHOWN = 30
/** One long name does not push every other row out. */
const WIDEST_COLUMN = 40

export function logText(report: NamedReport, out: Output): string {
  const { suggestions } = report
  const blocks = [
    summaryOf(report)
      .map((line) => out.hanging("", line))
      .join("\n"),
    ...sectionsOf(report).map((section) => sectionText(abridged(section, ROWS_SHOWN), out)),
  ]
  if (suggestions) {
    const advice =
      suggestions.length > 0 ? SUGGESTION_ADVICE : "The log has no event of an agent of the config."
    blocks.push(
      `${out.colours.bold("Suggestion")}\n${out.hanging("  ", advice)}`,
      ...suggestions.map(({ code }) => code),
    )
  }
  return blocks.join("\n\n")
}

function sectionText({ title, heads, lines, remarks }: Section, out: Output): string {
  const { bold, dim } = out.colours
  const isCounted = lines.some(({ count }) => count !== undefined)
  const rows = [heads, ...lines.map(({ cells }) => cells.map(printable))]
  const counts = ["events", ...lines.map(({ count = 0 }) => amount(count))]
  const widest = (texts: readonly string[]): number => Math.max(...texts.map(({ length }) => length))
  const widths = heads.map((_, at) => Math.min(WIDEST_COLUMN, widest(rows.map((cells) => cells[at] ?? ""))))
  const lead = (count: string): string => (isCounted ? `  ${count.padStart(widest(counts))}  ` : "  ")
  const [head = "", ...body] = rows.map(
    (cells, row) =>
      lead(counts[row] ?? "") + cells.map((cell, at) => cell.padEnd(widths[at] ?? 0)).join("  "),
  )
  const table = lines.flatMap(({ detail }, row) => {
    const cells = body[row] ?? ""
    if (!isCounted) return out.hanging(`${cells}  `, detail ?? "")
    return [cells.trimEnd(), ...(detail ? [dim(out.hanging(`${lead("")}  `, detail))] : [])]
  })
  return [
    bold(title),
    ...(isCounted ? [dim(head.trimEnd())] : []),
    ...(lines.length > 0 ? table : ["  None."]),
    ...remarks.map((remark) => out.hanging("  ", remark)),
  ].join("\n")
}
