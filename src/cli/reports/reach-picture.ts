import type { Edge } from "../../review/show.js"
import { groupBy } from "../../runtime/lists.js"
import { printable } from "../../runtime/text.js"
import { escapeHtml } from "./html.js"

const BOX_HEIGHT = 26
const ROW_HEIGHT = 38
const GAP = 70
/** Of one character in the page's 13 pixel monospace. */
const CHARACTER = 8

interface Box {
  readonly x: number
  readonly y: number
  readonly width: number
}

/**
 * An SVG of who reaches whom. An agent stands one column to the right of the nearest one that gets to it. This takes
 * linear time; dagre 3.1 needs seconds for 200 agents with three links each, and over 1 GB for 1,000.
 */
export function reachPicture(links: readonly Edge[]): string {
  const boxes = new Map<string, Box>()
  let [right, bottom] = [1, 0]
  for (const [, column] of groupBy(depthsOf(links), ([, depth]) => depth)) {
    const width = column.reduce((most, [name]) => Math.max(most, printable(name).length), 0) * CHARACTER + 20
    for (const [row, [name]] of column.entries())
      boxes.set(name, { x: right, y: row * ROW_HEIGHT + 1, width })
    right += width + GAP
    bottom = Math.max(bottom, column.length * ROW_HEIGHT)
  }
  const arrows = links.map(({ from, to, by }) => {
    const title = escapeHtml(`${from} ${by === "subagents" ? "starts" : "reaches"} ${to}`)
    const path = curve(boxes.get(from) as Box, boxes.get(to) as Box)
    return `<path class="${by}" d="${path}" marker-end="url(#tip)"><title>${title}</title></path>`
  })
  const labels = Array.from(
    boxes,
    ([name, { x, y, width }]) =>
      `<rect x="${x}" y="${y}" width="${width}" height="${BOX_HEIGHT}" rx="5"/>` +
      `<text x="${x + 10}" y="${y + 17}">${escapeHtml(name)}</text>`,
  )
  return `<svg role="img" aria-label="Who reaches whom" width="${right}" height="${bottom}">
<marker id="tip" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="6" markerHeight="6" orient="auto"><polygon points="0,0 8,4 0,8"/></marker>
${[...arrows, ...labels].join("\n")}
</svg>`
}

function depthsOf(links: readonly Edge[]): ReadonlyMap<string, number> {
  const outgoing = groupBy(links, (link) => link.from)
  const targets = new Set(links.map((link) => link.to))
  const depths = new Map<string, number>()
  const spread = (starts: readonly string[]): void => {
    const found = new Map(starts.map((name) => [name, 0]))
    for (const [name, depth] of found) {
      depths.set(name, depth)
      for (const { to } of outgoing.get(name) ?? [])
        if (!found.has(to) && !depths.has(to)) found.set(to, depth + 1)
    }
  }
  spread([...outgoing.keys()].filter((name) => !targets.has(name)))
  // In a cycle there may be no agent that nobody gets to.
  for (const name of outgoing.keys()) if (!depths.has(name)) spread([name])
  return depths
}

function curve(from: Box, to: Box): string {
  const [leaving, arriving] = [to.x < from.x ? -1 : 1, to.x > from.x ? 1 : -1]
  const [x1, x2] = [leaving > 0 ? from.x + from.width : from.x, arriving > 0 ? to.x : to.x + to.width]
  // Arrows that do not run forward keep off the middle, so that two between the same agents stay apart.
  const [y1, y2] = arriving > 0 ? [from.y + 13, to.y + 13] : [from.y + 21, to.y + (leaving > 0 ? 5 : 21)]
  const [near, far] = [x1 + (leaving * GAP) / 2, x2 - (arriving * GAP) / 2]
  if (Math.abs(x2 - x1) <= GAP) return `M${x1} ${y1}C${near} ${y1} ${far} ${y2} ${x2} ${y2}`
  // Past other columns it keeps between two rows, since behind a box it would seem to end there.
  const lane = from.y + (BOX_HEIGHT + ROW_HEIGHT) / 2
  const out = `C${near} ${y1} ${near} ${lane} ${x1 + leaving * GAP} ${lane}`
  return `M${x1} ${y1}${out}H${x2 - arriving * GAP}C${far} ${lane} ${far} ${y2} ${x2} ${y2}`
}
