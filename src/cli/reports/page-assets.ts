const BASE = `
:root { color-scheme: light dark; --page: #fff; --ink: #1f2328; --soft: #59636e; --line: #d8dee4; --shade: #f3f5f8;
  --held: #1a7f37; --enable: #9a6700; --reached: #0969da; --condition: #bc2c5c }
@media (prefers-color-scheme: dark) {
  :root { --page: #0d1117; --ink: #e6edf3; --soft: #9198a1; --line: #30363d; --shade: #1a2029;
    --held: #3fb950; --enable: #d29922; --reached: #58a6ff; --condition: #ff7bab }
}
body { margin: 20px 24px; background: var(--page); color: var(--ink); font: 14px/1.4 system-ui, sans-serif }
h1 { margin: 0; font-size: 20px }
h2 { margin: 14px 0 6px; font-size: 15px }
p { margin: 6px 0; color: var(--soft) }
.controls, .legend { display: flex; flex-wrap: wrap; align-items: center; gap: 6px 14px }
table { border-spacing: 0 }
th, td { padding: 3px 10px 3px 0; border-bottom: 1px solid var(--line); text-align: left; font-weight: normal }`

export const STYLE: string = `${BASE}
main { display: flex; flex-wrap: wrap; align-items: start; gap: 8px 40px }
aside { flex: 1 1 340px; min-width: 0; overflow-x: auto }
.controls { margin: 10px 0 }
input[type=search] { padding: 5px 8px; border: 1px solid var(--line); border-radius: 5px; font: inherit }
#matrix th, #limits th, text { font: 13px ui-monospace, monospace }
#limits th, #limits td { vertical-align: baseline } #limits span { white-space: nowrap }
#matrix thead th { position: sticky; top: 0; z-index: 1; background: var(--page); vertical-align: bottom }
#matrix thead th + th { padding: 6px 0 }
#matrix thead span { display: block; margin: auto; writing-mode: vertical-rl; rotate: 180deg; white-space: nowrap }
#matrix tbody th { position: sticky; left: 0; background: var(--page); white-space: nowrap }
#matrix td { min-width: 24px; padding: 2px 0 2px 10px; border-left: 1px solid var(--line); white-space: nowrap }
#matrix tbody tr:hover > * { background: var(--shade) }
a { color: var(--reached) }
small { color: var(--soft) }
.held { color: var(--held) } .enable { color: var(--enable) } .reached { color: var(--reached) }
.limited, .confirm, .both { color: var(--condition) }
rect { fill: var(--shade); stroke: var(--line) } text { fill: var(--ink) } polygon { fill: var(--reached) }
path { fill: none; stroke: var(--reached); stroke-width: 1.5 } path.reaches { stroke-dasharray: 5 4 }
`

export const LOG_STYLE: string = `${BASE}
body { max-width: 1100px; overflow-wrap: anywhere }
h2 { margin-top: 22px }
table { width: 100% }
th, .detail { color: var(--soft) }
th, .count { white-space: nowrap }
td { max-width: 24vw; vertical-align: baseline; overflow-wrap: break-word; font: 13px ui-monospace, monospace }
.count, th:first-child { width: 1% }
.count { text-align: right }
.detail { width: 45%; font: inherit; overflow-wrap: anywhere }
#unused td:first-child { white-space: nowrap } #unused .detail { width: auto }
pre { padding: 10px; overflow-x: auto; background: var(--shade); font: 13px/1.4 ui-monospace, monospace }
.bars { display: flex; gap: 1px; height: 110px; border-bottom: 1px solid var(--line) }
.bars div { display: flex; flex: 1; flex-direction: column-reverse }
.bars div:hover { background: var(--shade) }
.bars i { min-height: 1px }
.legend i { display: inline-block; width: 10px; height: 10px }
.axis { display: flex; justify-content: space-between; font-size: 12px }
.allowed { background: var(--held) } .approved { background: var(--reached) }
.asked, .wouldAsk { background: var(--enable) } .refused, .wouldRefuse { background: var(--condition) }
.wouldAsk, .wouldRefuse { background-image: repeating-linear-gradient(45deg, var(--page) 0 1.5px, transparent 0 4px) }
@media (max-width: 780px) {
  body { margin: 14px }
  thead { display: none }
  tr { display: flex; flex-wrap: wrap; gap: 0 10px; padding: 4px 0; border-bottom: 1px solid var(--line) }
  td { max-width: none; padding: 0; border: 0; overflow-wrap: anywhere }
  .count { width: auto; font-weight: bold }
  .detail { width: 100% }
}
`

/** Only the filter needs it. The page is whole without. */
export const SCRIPT = `
const [tools, agents, unused, status, matrix, columns] =
  ["tools", "agents", "unused", "status", "matrix", "columns"].map((id) => document.getElementById(id))
const rows = [...matrix.tBodies[0].rows]
const byAgent = matrix.className === "by-agent"
const heads = [[...matrix.tHead.rows[0].cells].slice(1), rows.map((row) => row.cells[0])]
const [toolHeads, agentHeads] = byAgent ? heads : heads.reverse()
const has = (agent, tool) => rows[byAgent ? agent : tool].cells[(byAgent ? tool : agent) + 1].firstChild
const matches = (cell, input) => cell.textContent.toLowerCase().includes(input.value.trim().toLowerCase())

function filter() {
  const agentsOn = agentHeads.map((head) => matches(head, agents))
  const isUsed = (tool) => agentsOn.some((on, agent) => on && has(agent, tool))
  const toolsOn = toolHeads.map((head, tool) => matches(head, tools) && (unused.checked || isUsed(tool)))
  columns.textContent = (byAgent ? toolsOn : agentsOn)
    .map((on, at) => (on ? "" : "#matrix tr > :nth-child(" + (at + 2) + ") { display: none }"))
    .join("")
  for (const [at, row] of rows.entries()) row.hidden = !(byAgent ? agentsOn : toolsOn)[at]
  status.textContent = toolsOn.filter(Boolean).length + " of " + toolsOn.length + " tools"
}
addEventListener("input", filter)
addEventListener("pageshow", filter)
`
