// What the text and the page of `log` both say.

import { OUTCOMES, type Outcome, type Skip } from "../../review/log/event.js"
import { LONGEST_LINE } from "../../review/log/lines.js"
import type { Lack } from "../../review/log/replay.js"
import type { Cause, Comparison, LogReport } from "../../review/log/report.js"
import { type Counter, MOST_ROWS, type Table } from "../../review/log/rows.js"

import { quote } from "../../runtime/text.js"

/** What `log --format json` prints. */
export interface NamedReport extends LogReport {
  readonly files: readonly string[]
}

export interface Line {
  readonly count?: number
  readonly cells: readonly string[]
  readonly detail?: string
}

export interface Section {
  readonly id: string
  readonly title: string
  readonly heads: readonly string[]
  readonly lines: readonly Line[]
  readonly remarks: readonly string[]
}

export const OUTCOME_WORDS: Readonly<Record<Outcome, string>> = {
  allowed: "allowed",
  approved: "approved",
  asked: "asked for approval",
  wouldAsk: "would ask (ran)",
  wouldRefuse: "would refuse (ran)",
  refused: "refused",
}

export const SUGGESTION_ADVICE =
  "Paste each in place of that agent in the config. REFUSED marks what was refused, is not allowed today, or lies outside the project. A steered model may have asked for it: delete the line unless you want it."

const SKIPS: Readonly<Record<Skip, string>> = {
  torn: "torn",
  foreign: "foreign",
  laterVersion: "of a later version",
  tooLong: `over ${LONGEST_LINE / 2 ** 20} MiB`,
}

const LACKS: Readonly<Record<Lack, string>> = {
  argument: "an argument that is hidden or was not logged",
  context: "the session's context",
  levels: "the session's levels: the config lets it hold this tool",
  history: "the session's history",
  answer: "a person's answer",
  caller: "the agent that started it",
  host: "the host",
  agent: "an agent that the config lacks",
}

export function amount(count: number): string {
  return count.toLocaleString("en-US")
}

function events(count: number): string {
  return `${amount(count)} ${count === 1 ? "event" : "events"}`
}

export function summaryOf({
  files,
  events: total,
  outcomes,
  times,
  skipped,
  comparison,
}: NamedReport): string[] {
  const tally = <Key extends string>(
    counts: Readonly<Record<Key, number>>,
    words: Readonly<Record<Key, string>>,
  ) =>
    (Object.keys(counts) as Key[])
      .filter((key) => counts[key] > 0)
      .map((key) => `${amount(counts[key])} ${words[key]}`)
      .join(", ")
  const where = files.length > 3 ? `${files.length} files` : files.join(", ")
  const when = times.first ? `, from ${times.first} to ${times.last}` : ""
  const [skips, observed] = [tally(skipped, SKIPS), outcomes.wouldAsk + outcomes.wouldRefuse]
  return [
    `${events(total)} in ${where}${when}.`,
    OUTCOMES.some((outcome) => outcomes[outcome] > 0) && `${tally(outcomes, OUTCOME_WORDS)}.`,
    observed > 0 && 'A call marked "(ran)" was not stopped, since its guard only observed.',
    skips && `Skipped lines: ${skips}.`,
    !comparison &&
      "Found no config. Unused grants, today's decisions and --suggest need one: name it with --config.",
  ].filter((line) => typeof line === "string" && line !== "") as string[]
}

export function sectionsOf({ refusals, approvals, comparison }: LogReport): Section[] {
  const causes = (id: string, title: string, table: Table<Cause>): Section =>
    section(id, title, ["outcome", "cause"], table, (row) => ({
      cells: [OUTCOME_WORDS[row.outcome], row.code],
      ...(row.outcome !== "approved" && { detail: exampleOf(row) }),
    }))
  return [
    causes("refusals", "Refusals", refusals),
    causes("approvals", "Approvals", approvals),
    ...(comparison ? compared(comparison) : []),
  ]
}

/** The reason of a row's first event, without the names that the row has already. */
function exampleOf({
  agent,
  tool,
  reason,
  count,
}: Pick<Cause, "agent" | "tool" | "reason"> & Counter): string {
  const lead = `Agent ${quote(agent)} may not make this call of ${quote(tool)}: `
  return (count > 1 ? "First: " : "") + (reason.startsWith(lead) ? reason.slice(lead.length) : reason)
}

function compared({ unused, same, different, unknown }: Comparison): Section[] {
  const total = ({ rows, overflow }: Table<object>): number =>
    rows.reduce((sum, row) => sum + row.count, overflow)
  const changed = section(
    "different",
    "Decided differently today",
    ["was", "now", "cause"],
    different,
    (row) => ({
      cells: [row.was, row.now, row.code],
      ...(row.now !== "allow" && { detail: exampleOf(row) }),
    }),
  )
  const counts = `Today's config decides ${events(total(different))} differently, ${amount(same)} the same, and the log cannot tell for ${amount(total(unknown))}. Paths are judged from the config's folder.`
  const idle = unused.map(({ agent, seen, tools, mayEnable, subagents }) => {
    const lists = Object.entries({ tools, mayEnable, subagents }).filter(([, names]) => names.length > 0)
    const detail = lists.map(([field, names]) => `${field}: ${names.join(", ")}`).join("; ")
    return { cells: [agent], detail: seen ? detail : "The log has no event of this agent." }
  })
  return [
    { id: "unused", title: "Granted and never used", heads: ["agent"], lines: idle, remarks: [] },
    { ...changed, remarks: [counts, ...changed.remarks] },
    section("unknown", "The log cannot tell", ["was"], unknown, ({ was, lacks }) => ({
      cells: [was],
      detail: `It depends on ${LACKS[lacks]}.`,
    })),
  ]
}

function section<Row extends { readonly agent: string; readonly tool: string }>(
  id: string,
  title: string,
  heads: readonly string[],
  { rows, overflow }: Table<Row>,
  lineOf: (row: Row & Counter) => Line,
): Section {
  const lines = rows.map((row) => {
    const line = lineOf(row)
    return { ...line, count: row.count, cells: [row.agent, row.tool, ...line.cells] }
  })
  const capped = `This table is at its cap of ${amount(MOST_ROWS)} rows, so it lacks ${events(overflow)}.`
  return { id, title, heads: ["agent", "tool", ...heads], lines, remarks: overflow > 0 ? [capped] : [] }
}

/** The first rows of a section, and a remark if there are more. */
export function abridged(section: Section, most: number): Section {
  const { lines, remarks } = section
  if (lines.length <= most) return section
  const more = `${amount(lines.length - most)} more rows are in --format json.`
  return { ...section, lines: lines.slice(0, most), remarks: [more, ...remarks] }
}
