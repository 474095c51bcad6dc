import type { ChangedTool, Difference } from "../mcp/sync/drift.js"
import type { AgentImpact } from "../mcp/sync/impact.js"
import type { ServerReport } from "../mcp/sync/sync.js"
import { quote } from "../runtime/text.js"
import { count, type Output } from "./output.js"

const WIDTH = 100
const NAME_COLUMN = 44
const UNKNOWN = {
  "no config": "  Found no config that has this server, so who gains is not known. Name it with --config.",
  "does not load": "  The config does not load, so who gains is not known.",
  "not previewed": "  The config could not be run with the new tools in place, so who gains is not known.",
}
const LOST = {
  damaged: "its module was changed by hand, or is damaged",
  missing: "agents.ts has this server, but its module is missing",
}

/** One server's drift, and what was done about it. */
export function describeServer({ file, drift, state, impact, outcome }: ServerReport, out: Output): string {
  const { bold, green, red, yellow } = out.colours
  const { after, added, removed, changed } = drift
  const head = `${bold(shown(after.server))}: ${count(after.tools.length, "tool")}`
  const path = out.path(file)
  const done = outcome === "written" ? `Wrote ${path}.` : `${path} was not written.`
  if (outcome === "current") return `${head}, up to date.`
  if (outcome === "typed") return `${head}, unchanged. Wrote the types of their arguments to ${path}.`
  const effects = typeof impact === "string" ? [UNKNOWN[impact]] : impact.flatMap(describeImpact)
  if (state === "first") {
    return [`${head}. ${outcome === "written" ? done : `${path} has not been synced.`}`, ...effects].join(
      "\n",
    )
  }

  const counts = Object.entries({ added, removed, changed }).flatMap(([what, { length }]) =>
    length > 0 ? [`${length} ${what}`] : [],
  )
  const column = Math.min(NAME_COLUMN, Math.max(0, ...changed.map((tool) => tool.name.length)))
  const sections = [
    [
      `${head} (${state === "read" ? counts.join(", ") : LOST[state]})`,
      ...added.map((name) => `  ${green("+")} ${shown(name)}`),
      ...removed.map((name) => `  ${red("-")} ${shown(name)}`),
      ...changed.map(
        (tool) => `  ${yellow("~")} ${shown(tool.name).padEnd(column)}  ${describeChange(tool)}`,
      ),
    ],
    effects,
    [`  ${done}`],
  ]
  return sections.flatMap((lines) => (lines.length > 0 ? [...lines, ""] : [])).join("\n")
}

function describeChange({ parts, args, tags }: ChangedTool): string {
  const details = ({ added, removed }: Difference): string =>
    [...added.map((name) => `+${shown(name)}`), ...removed.map((name) => `-${shown(name)}`)].join(" ")
  return (
    [
      ["description", ""],
      ["schema", details(args)],
      ["hints", details(tags)],
    ] as const
  )
    .flatMap(([part, detail]) => (detail ? [`${part} (${detail})`] : parts.includes(part) ? [part] : []))
    .join(", ")
}

function describeImpact({ agent, gains, mayGain, loses, changed }: AgentImpact): readonly string[] {
  const line = (verb: string, names: readonly string[], after = ""): readonly string[] =>
    names.length > 0 ? wrap(`  ${shown(agent)} ${verb} ${count(names.length, "tool")}${after}:`, names) : []
  return [
    ...line("gains", gains),
    ...line("gains", mayGain, " that a level may enable"),
    ...line("loses", loses),
    ...line("keeps", changed, " that changed"),
  ]
}

function wrap(label: string, names: readonly string[]): readonly string[] {
  const lines = [label]
  for (const [at, name] of names.entries()) {
    const word = ` ${shown(name)}${at < names.length - 1 ? "," : ""}`
    if ((lines.at(-1) as string).length + word.length > WIDTH) lines.push(`     ${word}`)
    else lines[lines.length - 1] += word
  }
  return lines
}

/** A name that could pass for more than a name is quoted. */
function shown(name: string): string {
  return /^[\w.-]{1,128}$/.test(name) ? name : quote(name)
}
