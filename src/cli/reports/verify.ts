import {
  type AgentVerification,
  agrees,
  type Comparison,
  type Shell,
  type Verification,
} from "../../review/verify.js"
import { printable, quote, quoteAll } from "../../runtime/text.js"
import { count, type Output } from "../output.js"

const UNGRANTED = "(no grant)"
const SHELLS: Record<Shell, string> = {
  sandboxed: "a trial command ran in its sandbox",
  failed: "a trial command did not run in its sandbox",
  untried: "its sandbox is available; no command was tried, as its calls are limited",
  unconfined: "its shell is unconfined",
}

export function verificationText(
  title: string,
  { sdk, withoutGrant, unregisteredBuiltIns, agents }: Verification,
  out: Output,
): string {
  const { bold, green, red } = out.colours
  const width = agents.reduce((most, { agent }) => Math.max(most, printable(agent).length), UNGRANTED.length)
  const row = (name: string, shown: number | string, bytes: number | string): string =>
    printable(name).padEnd(width) + String(shown).padStart(7) + bytes.toLocaleString("en").padStart(14)
  const rows = agents.flatMap((result) => [
    ("shown" in result ? row(result.agent, result.shown, result.schemaBytes) : row(result.agent, "-", "-")) +
      `  ${agrees(result) ? green("ok") : red("differs")}`,
    ...notesOn(result).map((note) => out.hanging("  ", note)),
  ])
  const differing = agents.filter((result) => !agrees(result)).length
  const lacking = `Built-ins that the registry lacks, and so no agent is granted: ${unregisteredBuiltIns.join(", ")}`
  return [
    [
      bold(row("Agent", "Tools", "Schema bytes")),
      row(UNGRANTED, withoutGrant.shown, withoutGrant.schemaBytes),
      ...rows,
    ].join("\n"),
    out.hanging(
      "",
      "Bytes are for one request. MCP tools are stand-ins with empty schemas; real ones weigh more.",
    ),
    out.hanging(
      "",
      unregisteredBuiltIns.length > 0 ? lacking : "The registry has every built-in of this version.",
    ),
    `${title} ${printable(String(sdk))}: ${agents.length - differing} of ${count(agents.length, "agent")} as granted.`,
  ].join("\n\n")
}

function notesOn(result: AgentVerification): readonly string[] {
  if ("unenforceable" in result) return [result.unenforceable]
  return [
    ...differences(result),
    ...(result.shell ? [SHELLS[result.shell]] : []),
    ...result.subagents.flatMap((child) =>
      differences(child).map((note) => `subagent ${quote(child.agent)}: ${note}`),
    ),
    ...(result.notStarted.length > 0
      ? [`not checked, as they did not start: ${quoteAll(result.notStarted)}`]
      : []),
  ]
}

function differences({ shownNotGranted, grantedNotOffered, visibleAndRefused = [] }: Comparison): string[] {
  const note = (what: string, tools: readonly string[]): string[] =>
    tools.length > 0 ? [`${what}: ${tools.join(", ")}`] : []
  return [
    ...note("shown but not granted", shownNotGranted),
    ...note("granted but not offered by the host", grantedNotOffered),
    ...note("visible and refused", visibleAndRefused),
  ]
}
