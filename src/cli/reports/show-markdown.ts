import type { Overview } from "../../review/show.js"
import { code, sentence, table } from "./markdown.js"
import {
  isUsed,
  limitsOf,
  linkSentences,
  MARKS,
  placeSentences,
  type Row,
  rowsOf,
  signsOf,
  summaryOf,
} from "./matrix.js"

export function overviewMarkdown(overview: Overview): string {
  const { agents } = overview
  const rows = rowsOf(overview)
  const unused = rows.filter((row) => !isUsed(row)).map((row) => code(row.tool.id))
  const limits = limitsOf(overview).map(([agent, tool, limit]) => [code(agent), code(tool), sentence(limit)])
  const links = linkSentences(overview).map((link) => `- ${sentence(link)}`)
  const places = placeSentences(overview).map((place) => `- ${sentence(place)}`)
  const line = ({ tool, cells }: Row): string[] => [
    code(tool.id) + (tool.app === undefined ? "" : ` (app ${code(tool.app)})`),
    ...agents.map((_, at) => (cells[at] ? signsOf(cells[at]) : "")),
  ]
  const legend = Object.values(MARKS).map(({ sign, meaning }) => `${code(sign)} ${meaning}`)
  return [
    "## Who holds what",
    sentence(summaryOf(overview)),
    table(["Tool", ...agents.map(({ name }) => code(name))], rows.filter(isUsed).map(line)),
    legend.join(", "),
    ...(limits.length > 0 ? ["### Limits", table(["Agent", "Tool", "Limit"], limits)] : []),
    ...(links.length > 0 ? ["### Who reaches whom", links.join("\n")] : []),
    ...(places.length > 0 ? ["### Enforced by", places.join("\n")] : []),
    ...(unused.length > 0 ? ["### Not granted", unused.join(", ")] : []),
  ].join("\n\n")
}
