import { type Change, type Changes, describeChange } from "../../review/diff.js"
import { groupBy, sorted } from "../../runtime/lists.js"
import { printable, quote } from "../../runtime/text.js"
import { count, type Output } from "../output.js"
import { code, sentence, table } from "./markdown.js"

/** What `diff --format json` prints. */
export interface DiffReport extends Changes {
  readonly ref: string
  readonly commit: string
  readonly file: string
  /** Did the commit have `file`? */
  readonly found: boolean
}

export function diffText(report: DiffReport, out: Output): string {
  const { bold, red, green } = out.colours
  const [gains, losses] = [byAgent(report.gains), byAgent(report.losses)]
  const lines = (sign: string, changes: readonly Change[] = []): string[] =>
    alike(changes).map(([what, tools]) =>
      out.hanging(`  ${sign} `, tools.length > 0 ? `${tools.join(", ")}  (${what})` : what),
    )
  const named = [...gains.keys(), ...losses.keys()]
  const agents = [...(named.includes(null) ? [null] : []), ...sorted(named.filter((name) => name !== null))]
  const blocks = agents.map((agent) =>
    [
      bold(agent === null ? "Every agent" : printable(agent)),
      ...lines(red("+"), gains.get(agent)),
      ...lines(green("-"), losses.get(agent)),
    ].join("\n"),
  )
  return [...blocks, out.hanging("", summaryOf(report))].join("\n\n")
}

export function diffMarkdown(report: DiffReport): string {
  const section = (title: string, changes: readonly Change[]): string[] => {
    const rows = [...byAgent(changes)].flatMap(([agent, own]) =>
      alike(own).map(([what, tools]) => [
        agent === null ? "every agent" : code(agent),
        tools.map(code).join(", ") || "every tool",
        sentence(what),
      ]),
    )
    return rows.length > 0 ? [`### ${title}`, table(["Agent", "Tools", "Change"], rows)] : []
  }
  return [
    "## Tool permissions",
    sentence(summaryOf(report)),
    ...section("Gains", report.gains),
    ...section("Losses", report.losses),
  ].join("\n\n")
}

function byAgent(changes: readonly Change[]): ReadonlyMap<string | null, readonly Change[]> {
  return groupBy(changes, (change) => change.agent)
}

/** Each wording once, with the tools that it applies to. */
function alike(changes: readonly Change[]): (readonly [string, readonly string[]])[] {
  return Array.from(groupBy(changes, describeChange), ([what, group]) => [
    what,
    group.flatMap(({ tool }) => tool ?? []),
  ])
}

function summaryOf({ ref, commit, file, found, gains, losses }: DiffReport): string {
  const lost = `${losses.length} ${losses.length === 1 ? "loss" : "losses"}`
  const total = gains.length + losses.length > 0 ? `${count(gains.length, "gain")} and ${lost}` : "No change"
  const first = found ? "" : ` That commit has no ${quote(file)}, so everything counts as a gain.`
  return `${total} since ${quote(ref)} (${commit.slice(0, 7)}).${first}`
}
