import { createHash } from "node:crypto"
import type { Overview } from "../../review/show.js"
import { escapeHtml } from "./html.js"
import {
  type Cell,
  describeCell,
  isUsed,
  limitsOf,
  MARKS,
  type Mark,
  marksOf,
  type Row,
  rowsOf,
  summaryOf,
} from "./matrix.js"
import { SCRIPT, STYLE } from "./page-assets.js"
import { reachPicture } from "./reach-picture.js"

/** One page that loads nothing, and runs no script but its own. */
export function overviewHtml(overview: Overview): string {
  const { agents, links } = overview
  const digest = createHash("sha256").update(SCRIPT).digest("base64")
  const legend = Object.entries(MARKS).map(
    ([mark, { meaning }]) => `<span>${markHtml(mark as Mark)} ${meaning}</span>`,
  )
  const heads = agents.map(({ name }) => `<th scope="col"><span>${escapeHtml(name)}</span></th>`)
  const limits = limitsOf(overview).map((cells) => {
    const [agent, tool, limit] = cells.map(escapeHtml)
    return `<tr><th>${agent}</th><th>${tool}</th><td>${limit}</td></tr>`
  })
  const picture = `${reachPicture(links)}\n<p>Solid: starts it as a subagent. Dashed: reaches it another way.</p>`
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-${digest}'">
<title>Who holds what</title>
<style>${STYLE}</style>
<h1>Who holds what</h1>
<p>${escapeHtml(summaryOf(overview))} <a href="#reach">Who reaches whom, and limits</a></p>
<div class="controls">
<input id="tools" type="search" placeholder="Filter tools" aria-label="Filter tools">
<input id="agents" type="search" placeholder="Filter agents" aria-label="Filter agents">
<label><input id="unused" type="checkbox"> Include tools not granted</label>
<small id="status" role="status"></small>
</div>
<p class="legend">${legend.join("")}</p>
<main>
<table id="matrix">
<thead><tr><th scope="col">Tool</th>${heads.join("")}</tr></thead>
<tbody>
${rowsOf(overview)
  .map((row) => rowHtml(row, agents.length))
  .join("\n")}
</tbody>
</table>
<aside id="reach">
<h2>Who reaches whom</h2>
${links.length > 0 ? picture : "<p>No agent sets another to work.</p>"}
${limits.length > 0 ? `<h2>Limits</h2>\n<table id="limits">\n${limits.join("\n")}\n</table>` : ""}
</aside>
</main>
<script>${SCRIPT}</script>
</html>`
}

function rowHtml(row: Row, columns: number): string {
  const { id, app } = row.tool
  const name = escapeHtml(id) + (app === undefined ? "" : ` <small>${escapeHtml(app)}</small>`)
  const cells = Array.from({ length: columns }, (_, at) => cellHtml(row.cells[at]))
  return `<tr${isUsed(row) ? "" : " hidden"}><th scope="row">${name}</th>${cells.join("")}</tr>`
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
