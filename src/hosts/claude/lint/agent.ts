import type { Unplaced } from "../../../project/project-error.js"
import { keysMeant, spelledAlike } from "../../../review/likely-typo.js"
import { error, warning } from "../../../review/lint.js"
import { quote } from "../../../runtime/text.js"
import { type AgentFile, endsMidLine } from "../project/agent-file.js"
import { EVERY_MCP_TOOL, MEMORY_TOOLS, removedBy } from "../project/agent-tools.js"
import { entriesUnder } from "../project/front-matter.js"
import type { ClaudeNames, Meaning } from "../project/names.js"
import { parseRule } from "../project/rule.js"
import { addEntries, beforeComment, judgeListShape, judgeSplit, lintKeys } from "./fields.js"
import { doubtful, isSpare, type Report, type Verdict } from "./report.js"

/** What the project's settings make of an agent. */
interface Standing {
  /** It is the session's own agent. */
  readonly isMain?: boolean
  /** toolcrib's hook holds it, and the agents that it starts. */
  readonly isHeld?: boolean
}

/** One of an agent's two lists. */
interface List extends Standing {
  readonly agent: AgentFile
  readonly key: "tools" | "disallowedTools"
  readonly listed: ReadonlySet<string>
}

/** The keys that Claude reads, with what people write for them. Any other key is none of lint's business. */
const keyMeantBy = keysMeant({
  tools: ["allowedTools", "allowTools", "availableTools", "enabledTools"],
  disallowedTools: ["deniedTools", "denyTools", "blockedTools", "disabledTools", "forbiddenTools"],
  permissionMode: [],
  mcpServers: [],
})

export function lintAgent(
  report: Report,
  agent: AgentFile,
  project: ClaudeNames,
  standing: Standing = {},
): void {
  const names = project.with(agent.ownServers)
  lintFrontMatter(report, agent, names)
  for (const key of ["tools", "disallowedTools"] as const) {
    report.add(agent.at(key), judgeListShape(key, agent.values[key]))
    const entries = beforeComment(agent[key] ?? [])
    const listed = new Set(entries.map(({ text }) => text))
    const list = { agent, key, listed, ...standing }
    const verdicts = entries.map(({ text }) =>
      judgeEntry(list, text, (name) => report.meaningOf(names, name)),
    )
    addEntries(report, agent, key, entries, verdicts)
  }
  if (!agent.hasEveryTool) lintWidening(report, agent)
  report.add(agent.at("permissionMode"), judgeMode(agent))
}

/** The tools whose calls acceptEdits approves, and Agent, which starts others. */
const EDITORS = ["Agent", "Task", "Bash", "Edit", "NotebookEdit", "Write"]

function canEdit(agent: AgentFile): boolean {
  const removes = removedBy(agent)
  const held = agent.hasEveryTool
    ? EDITORS
    : (agent.tools ?? []).map(({ text }) => parseRule(text)?.tool ?? "")
  return (
    agent.wideningKeys.includes("memory") ||
    held.some((tool) => EDITORS.includes(tool) && !removes(undefined, tool === "Task" ? "Agent" : tool))
  )
}

/** Claude Code 2.1.358 lets acceptEdits and auto override the session's mode, though not bypassPermissions. */
function judgeMode(agent: AgentFile): Unplaced | undefined {
  const mode = agent.values.permissionMode
  const hint = "Remove it to let the session decide."
  if (mode === "bypassPermissions")
    return warning(
      `permissionMode ${quote(mode)} asks that every call run unasked, and Claude does not grant that`,
      hint,
    )
  if (mode !== "auto" && !(mode === "acceptEdits" && canEdit(agent))) return undefined
  return warning(
    `permissionMode ${quote(mode)} overrides the session's mode, even dontAsk, so calls run that no rule allows`,
    hint,
  )
}

function lintFrontMatter(report: Report, agent: AgentFile, names: ClaudeNames): void {
  const { fields, end } = agent.frontMatter
  const everyTool = agent.tools === undefined ? ", so this agent has every tool" : ""
  const effectOfMissing = (meant: string): string | undefined => (meant === "tools" && everyTool) || undefined
  const isCertain = (key: string, meant: string): boolean => {
    // Under its right name it would start programs, and give their tools beyond the list.
    if (meant === "mcpServers") return false
    // Any other mode would let calls run unasked.
    if (meant === "permissionMode" && !["default", "plan", "dontAsk"].includes(String(agent.values[key])))
      return false
    const rules = entriesUnder(key, agent.text, agent.frontMatter).flatMap(
      ({ text }) => parseRule(text) ?? [],
    )
    // There Bash(rm:*) would take away all of Bash.
    if (meant === "disallowedTools" && rules.some(({ scope }) => scope && scope !== "*")) return false
    // A key such as "tool" may be another program's, so it must also name one of Claude's.
    return spelledAlike(key, meant) || rules.some(({ tool }) => standsForTool(names.meaningOf(tool)))
  }
  lintKeys(report, agent, { meantBy: keyMeantBy, isCertain, effectOfMissing })

  if (
    endsMidLine(agent.text, end) &&
    /^---\s*$/m.test(agent.text.slice(agent.text.indexOf("\n", end) >>> 0))
  ) {
    const message = `this "---" ends the front matter, and Claude reads no key after it${everyTool}`
    report.add(agent.locate(end), error(message, "Remove or reword it."))
  } else if (everyTool && !fields.some(({ key }) => keyMeantBy(key) === "tools")) {
    const but = agent.disallowedTools.length > 0 ? " that it does not disallow" : ""
    const message = `this agent has no "tools", so it has every tool${but}, also any added later`
    report.add(agent.at("name"), warning(message, 'List its tools, or write tools: "*" if all are meant.'))
  }

  const readOnly = fields.findLast(({ key }) => spelledAlike(key, "readonly"))?.key
  if (readOnly && String(agent.values[readOnly]) === "true" && canEdit(agent)) {
    const message = `Claude ignores ${quote(readOnly)}, so this agent can still change files`
    report.add(
      agent.at(readOnly),
      warning(message, 'List only tools that read, as in "tools: Read, Grep, Glob".'),
    )
  }
}

function judgeEntry(
  { agent, key, listed, isMain, isHeld }: List,
  text: string,
  meaningOf: (name: string) => Meaning,
): Verdict | undefined {
  if (text === "*") {
    if (key === "disallowedTools")
      return error('"*" makes Claude ignore all of disallowedTools', 'For no tools, write "tools: []".')
    return agent.tools?.length === 1
      ? undefined
      : error('"*" gives this agent every tool, whatever else is listed', "Remove it.")
  }
  const split = judgeSplit(text)
  if (split) return split
  const rule = parseRule(text)
  if (!rule)
    return error(
      `malformed entry ${quote(text)}, which Claude drops`,
      "Write tool names alone, with commas between.",
    )

  const meaning = meaningOf(rule.tool)
  if (meaning.kind === "nothing") {
    if (meaning.doubt) return doubtful(rule.tool, meaning.doubt)
    const effect = key === "tools" ? "which Claude drops" : "so nothing is taken away"
    // With a scope, the right name would stand for all of the tool. Agent would bring every other with it.
    const { meant } = meaning
    const sound = meant && !rule.scope && meant !== "Agent" && isTool(meaningOf(meant))
    const rewrite = sound ? meant : isSpare(meaning, (name) => listed.has(name)) ? "" : undefined
    return { ...error(`${meaning.message}, ${effect}`, meaning.hint), rewrite }
  }
  if (meaning.kind === "pattern") {
    if (key === "disallowedTools" && EVERY_MCP_TOOL.includes(rule.tool)) return undefined
    return error(
      `the pattern ${quote(text)} matches nothing in an agent file`,
      "Name each tool, or a whole server as mcp__server.",
    )
  }
  const isAgent = meaning.kind === "builtIn" && meaning.id === "Agent"
  if (key === "tools" && isAgent && !agent.hasEveryTool) {
    if (isHeld || (isMain && rule.scope)) return undefined
    const scope = rule.scope ? `the scope of ${quote(text)} binds only a main agent. As a subagent, ` : ""
    const message = `${scope}this agent can start one that has every tool`
    return warning(message, `Remove ${rule.tool} if the list is meant as a limit.`)
  }
  if (!rule.scope || rule.scope === "*") return undefined
  const effect = key === "tools" ? "has all of" : "loses all of"
  const hint = `Write ${quote(rule.tool)} or remove it. A scope works only in the permissions of a settings file.`
  return error(`the scope of ${quote(text)} is ignored, so this agent ${effect} ${rule.tool}`, hint)
}

function isTool({ kind }: Meaning): boolean {
  return kind === "builtIn" || kind === "mcp"
}

function standsForTool(meaning: Meaning): boolean {
  return isTool(meaning) || (meaning.kind === "nothing" && meaning.meant !== undefined)
}

function lintWidening(report: Report, agent: AgentFile): void {
  const listed = new Set(agent.tools?.map(({ text }) => parseRule(text)?.tool))
  const removes = removedBy(agent)
  const added = MEMORY_TOOLS.filter((tool) => !listed.has(tool) && !removes(undefined, tool))
  if (agent.wideningKeys.includes("memory") && added.length > 0) {
    const message = `memory gives this agent ${added.join(", ")} beyond its list`
    report.add(agent.at("memory"), warning(message, "List them in tools, or remove memory."))
  }
  const defined = agent.ownServers.filter((name) => ![agent.values.mcpServers].flat().includes(name))
  if (defined.length > 0) {
    const message = `mcpServers gives this agent every tool of ${defined.map(quote).join(", ")}, whatever it lists`
    report.add(agent.at("mcpServers"), warning(message, "Move the server to .mcp.json, and list the tools."))
  }
}
