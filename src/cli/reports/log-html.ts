import { OUTCOMES, type Outcome } from "../../review/log/event.js"
import type { Period, Times } from "../../review/log/timeline.js"
import { escapeHtml, pageStart } from "./html.js"
import {
  abridged,
  amount,
  type NamedReport,
  OUTCOME_WORDS,
  type Section,
  SUGGESTION_ADVICE,
  sectionsOf,
  summaryOf,
} from "./log-sections.js"
import { LOG_STYLE } from "./page-assets.js"

const ROWS_SHOWN = 200
const UNITS = [
  ["day", 86_400],
  ["hour", 3600],
  ["minute", 60],
  ["second", 1],
] as const

/** One page that loads nothing and runs no script. */
export function logHtml(report: NamedReport): string {
  const { times, outcomes, suggestions } = report
  const present = OUTCOMES.filter((outcome) => outcomes[outcome] > 0)
  const refusals = present.filter((outcome) => outcome === "refused" || outcome === "wouldRefuse")
  const code = suggestions?.map(({ code }) => code.split("\n").map(escapeHtml).join("\n")).join("\n\n")
  return `${pageStart("What was decided", LOG_STYLE)}
${summaryOf(report).map(paragraph).join("\n")}
${chart("calls", "Calls", times, present)}
${chart("refused", "Refusals", times, refusals)}
${sectionsOf(report)
  .map((section) => sectionHtml(abridged(section, ROWS_SHOWN)))
  .join("\n")}
${suggestions ? `<h2>Suggestion</h2>\n${paragraph(SUGGESTION_ADVICE)}\n<pre>${code}</pre>` : ""}
</html>`
}

function paragraph(text: string): string {
  return `<p>${escapeHtml(text)}</p>`
}

/** Stacked bars, on a scale of their own, so that a few refusals show beside many calls. */
function chart(
  id: string,
  what: string,
  { periods, secondsPerPeriod }: Times,
  outcomes: readonly Outcome[],
): string {
  if (outcomes.length === 0) return ""
  const sum = (period: Period): number => outcomes.reduce((total, outcome) => total + period[outcome], 0)
  const highest = Math.max(...periods.map(sum))
  const when = (period: Period | undefined): string => `${period?.start.slice(0, -5).replace("T", " ")} UTC`
  const bars = periods.map((period) => {
    const shown = outcomes.filter((outcome) => period[outcome] > 0)
    const counts = shown.map((outcome) => `${amount(period[outcome])} ${OUTCOME_WORDS[outcome]}`)
    const parts = shown.map(
      (outcome) =>
        `<i class="${outcome}" style="height: ${((100 * period[outcome]) / highest).toFixed(2)}%"></i>`,
    )
    return `<div title="${when(period)}: ${counts.join(", ") || "none"}">${parts.join("")}</div>`
  })
  const [unit, seconds] = UNITS.find(([, seconds]) => secondsPerPeriod >= seconds) ?? UNITS[3]
  const units = secondsPerPeriod / seconds
  const scale = `At most ${amount(highest)} in ${units === 1 ? `one ${unit}` : `${amount(units)} ${unit}s`}`
  const legend = outcomes.map(
    (outcome) => `<span><i class="${outcome}"></i> ${OUTCOME_WORDS[outcome]}</span>`,
  )
  return `<section id="${id}">
<h2>${what} over time</h2>
<p class="legend"><span>${scale}</span>${legend.join("")}</p>
<div class="bars" role="img" aria-label="${what} over time. ${scale}.">${bars.join("")}</div>
<p class="axis"><span>${when(periods[0])}</span><span>${when(periods.at(-1))}</span></p>
</section>`
}

function sectionHtml({ id, title, heads, lines, remarks }: Section): string {
  const isCounted = lines.some(({ count }) => count !== undefined)
  const columns = [...(isCounted ? ["events"] : []), ...heads].map((head) => `<th scope="col">${head}</th>`)
  const rows = lines.map(({ count, cells, detail = "" }) => {
    const number = count === undefined ? "" : `<td class="count">${amount(count)}</td>`
    const names = cells.map((cell) => `<td>${escapeHtml(cell)}</td>`)
    return `<tr>${number}${names.join("")}<td class="detail">${escapeHtml(detail)}</td></tr>`
  })
  const table = `<table>\n<thead><tr>${columns.join("")}<td></td></tr></thead>\n<tbody>\n${rows.join("\n")}\n</tbody>\n</table>`
  return `<section id="${id}">
<h2>${title}</h2>
${lines.length > 0 ? table : "<p>None.</p>"}
${remarks.map(paragraph).join("\n")}
</section>`
}
