import { createHash } from "node:crypto"
import type { Overview } from "../../review/show.js"
import { groupBy } from "../../runtime/lists.js"
import { escapeHtml, pageStart } from "./html.js"
import {
  type Cell,
  describeCell,
  isUsed,
  limitsOf,
  MARKS,
  type Mark,
  marksOf,
  placeSentences,
  rowsOf,
  startsAnySentences,
  summaryOf,
} from "./matrix.js"
import { SCRIPT, STYLE } from "./page-assets.js"
import { reachPicture } from "./reach-picture.js"

const MOST_COLUMNS = 12
const ANY = "(any other agent)"

/** One page that loads nothing, and runs no script but its own. */
export function overviewHtml(overview: Overview): string {
  const { agents } = overview
  const digest = createHash("sha256").update(SCRIPT).digest("base64")
  const legend = Object.entries(MARKS).map(
    ([mark, { meaning }]) => `<span>${markHtml(mark as Mark)} ${meaning}</span>`,
  )
  const limits = Array.from(
    groupBy(limitsOf(overview), ([, ...rest]) => JSON.stringify(rest)).values(),
    (alike) => {
      const [, tool = "", limit = ""] = alike[0] ?? []
      const names = alike.map(([agent]) => `<span>${escapeHtml(agent)}</span>`).join(", ")
      return `<tr><th>${escapeHtml(tool)}</th><td>${escapeHtml(limit)}</td><th>${names}</th></tr>`
    },
  )
  const open = agents.flatMap(({ name, startsAny }) =>
    startsAny ? { from: name, to: ANY, by: "subagents" as const } : [],
  )
  const links = [...overview.links, ...open]
  const picture = `${reachPicture(links)}\n<p>Solid: starts it as a subagent. Dashed: reaches it another way.</p>`
  const paragraphs = (sentences: readonly string[]): string =>
    sentences.map((text) => `<p>${escapeHtml(text)}.</p>`).join("\n")
  return `${pageStart("Who holds what", STYLE, digest)}
<p>${escapeHtml(summaryOf(overview))} <a href="#reach">Who reaches whom, and limits</a></p>
<div class="controls">
<input id="tools" type="search" placeholder="Filter tools" aria-label="Filter tools">
<input id="agents" type="search" placeholder="Filter agents" aria-label="Filter agents">
<label><input id="unused" type="checkbox"> Include tools not granted</label>
<small id="status" role="status"></small>
</div>
<p class="legend">${legend.join("")}</p>
<main>
${matrixHtml(overview)}
<aside id="reach">
<h2>Who reaches whom</h2>
${links.length > 0 ? picture : "<p>No agent sets another to work.</p>"}
${paragraphs(startsAnySentences(overview))}
<h2>Enforced by</h2>
${paragraphs(placeSentences(overview))}
${limits.length > 0 ? `<h2>Limits</h2>\n<table id="limits">\n${limits.join("\n")}\n</table>` : ""}
</aside>
</main>
<script>${SCRIPT}</script>
</html>`
}

/** Agents head the columns, unless there are many and more of them than of tools that somebody has. */
function matrixHtml(overview: Overview): string {
  const rows = rowsOf(overview)
  const agents = overview.agents.map(({ name }) => escapeHtml(name))
  const tools = rows.map(
    ({ tool: { id, app } }) =>
      escapeHtml(id) + (app === undefined ? "" : ` <small>${escapeHtml(app)}</small>`),
  )
  const byAgent = agents.length > Math.max(MOST_COLUMNS, rows.filter(isUsed).length)
  const line = (head: string, cells: readonly (Cell | undefined)[], isShown: boolean): string =>
    `<tr${isShown ? "" : " hidden"}><th scope="row">${head}</th>${cells.map(cellHtml).join("")}</tr>`
  const lines = byAgent
    ? agents.map((head, at) =>
        line(
          head,
          rows.map(({ cells }) => cells[at]),
          true,
        ),
      )
    : rows.map((row, at) =>
        line(
          tools[at] as string,
          agents.map((_, agent) => row.cells[agent]),
          isUsed(row),
        ),
      )
  const corner = ["Agent", "Tool"][byAgent ? 0 : 1]
  const heads = (byAgent ? tools : agents).map((head) => `<th scope="col"><span>${head}</span></th>`)
  const unused = byAgent
    ? rows.flatMap((row, at) => (isUsed(row) ? [] : `#matrix tr > :nth-child(${at + 2}) { display: none }`))
    : []
  return `<style id="columns">${unused.join("")}</style>
<table id="matrix"${byAgent ? ' class="by-agent"' : ""}>
<thead><tr><th scope="col">${corner}</th>${heads.join("")}</tr></thead>
<tbody>
${lines.join("\n")}
</tbody>
</table>`
}

// HTML lets a cell's end tag go, and there is a cell for every agent and tool.
function cellHtml(cell: Cell | undefined): string {
  return cell
    ? `<td title="${escapeHtml(describeCell(cell))}">${marksOf(cell).map(markHtml).join("")}`
    : "<td>"
}

function markHtml(mark: Mark): string {
  return `<b class="${mark}">${MARKS[mark].sign}</b>`
}
