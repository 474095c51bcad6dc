import type { Unplaced } from "../../../project/project-error.js"
import { keysMeant } from "../../../review/likely-typo.js"
import { error, warning } from "../../../review/lint.js"
import { quote } from "../../../runtime/text.js"
import { type AgentFile, type Entry, endsMidLine } from "../project/agent-file.js"
import { EVERY_MCP_TOOL, MEMORY_TOOLS, removedBy } from "../project/agent-tools.js"
import type { ClaudeNames } from "../project/names.js"
import { parseRule } from "../project/rule.js"
import { type Report, repeatedKey, wrongKey } from "./report.js"

type ListKey = "tools" | "disallowedTools"

/** The keys that Claude reads, with what people write for them. Any other key is none of lint's business. */
const keyMeantBy = keysMeant({
  tools: ["allowedTools", "allowTools", "availableTools", "enabledTools"],
  disallowedTools: ["deniedTools", "denyTools", "blockedTools", "disabledTools", "forbiddenTools"],
  permissionMode: [],
  mcpServers: [],
})

export function lintAgent(report: Report, agent: AgentFile, project: ClaudeNames): void {
  const names = project.with(agent.ownServers)
  lintKeys(report, agent)
  for (const key of ["tools", "disallowedTools"] as const) {
    report.add(agent.at(key), judgeShape(key, agent.values[key]))
    for (const entry of agent[key] ?? [])
      report.add(agent.locate(entry.offset), judgeEntry(report, names, agent, key, entry))
  }
  if (!agent.hasEveryTool) lintWidening(report, agent)
  report.add(agent.at("permissionMode"), judgeMode(agent))
}

/** The tools whose calls acceptEdits approves, and Agent, which starts others. */
const EDITORS = ["Agent", "Task", "Bash", "Edit", "NotebookEdit", "Write"]

/** Claude Code 2.1.358 lets these two modes override the session's, though not bypassPermissions. */
function judgeMode(agent: AgentFile): Unplaced | undefined {
  const mode = agent.values.permissionMode
  const edits =
    agent.hasEveryTool ||
    agent.wideningKeys.includes("memory") ||
    agent.tools?.some(({ text }) => EDITORS.includes(parseRule(text)?.tool ?? ""))
  if (mode !== "auto" && !(mode === "acceptEdits" && edits)) return undefined
  return warning(
    `permissionMode ${quote(mode)} overrides the session's mode, even dontAsk, so calls run that no rule allows`,
    "Remove it to let the session decide.",
  )
}

function lintKeys(report: Report, agent: AgentFile): void {
  const { fields, end } = agent.frontMatter
  const everyTool = agent.tools === undefined ? ", so this agent has every tool" : ""
  for (const field of fields) {
    const { key, keyStart } = field
    const meant = keyMeantBy(key)
    if (meant === undefined) continue
    if (meant !== key) {
      const effect = (meant === "tools" && everyTool) || undefined
      const hint = agent.field(meant) ? `Merge it into "${meant}".` : `Write "${meant}".`
      report.add(agent.locate(keyStart), wrongKey(key, hint, effect))
    } else if (agent.field(key) !== field) report.add(agent.locate(keyStart), repeatedKey(key))
  }
  if (
    endsMidLine(agent.text, end) &&
    /^---\s*$/m.test(agent.text.slice(agent.text.indexOf("\n", end) >>> 0))
  ) {
    const message = `this "---" ends the front matter, and Claude reads no key after it${everyTool}`
    report.add(agent.locate(end), error(message, "Remove or reword it."))
  }
}

function judgeShape(key: ListKey, value: unknown): Unplaced | undefined {
  const odd = [value].flat().find((item) => item != null && typeof item !== "string")
  if (odd === undefined) return undefined
  const hint = `Write names, as in "${key}: Read, Grep".`
  return error(`Claude reads no tool from ${quote(odd)} in ${key}`, hint)
}

function judgeEntry(
  report: Report,
  names: ClaudeNames,
  agent: AgentFile,
  key: ListKey,
  { text }: Entry,
): Unplaced | undefined {
  if (text === "*") {
    if (key === "disallowedTools")
      return error('"*" makes Claude ignore all of disallowedTools', 'For no tools, write "tools: []".')
    return agent.tools?.length === 1
      ? undefined
      : error('"*" gives this agent every tool, whatever else is listed', "Remove it.")
  }
  if (text.startsWith("#"))
    return error(
      "Claude reads this comment as more tools, since the front matter is not strict YAML",
      "Give it a line of its own.",
    )
  if (/^[^(]*\s/.test(text))
    return error(`Claude reads ${quote(text)} as one name`, "Put commas between the names.")
  const rule = parseRule(text)
  if (!rule)
    return error(
      `malformed entry ${quote(text)}, which Claude drops`,
      "Write tool names alone, with commas between.",
    )

  const meaning = report.meaningOf(names, rule.tool)
  if (meaning.kind === "nothing") {
    const effect = key === "tools" ? "which Claude drops" : "so nothing is taken away"
    return error(`${meaning.message}, ${effect}`, meaning.hint)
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
    const scope = rule.scope ? `the scope of ${quote(text)} binds only a main agent. As a subagent, ` : ""
    const message = `${scope}this agent can start one that has every tool`
    return warning(message, `Remove ${rule.tool} if the list is meant as a limit.`)
  }
  if (!rule.scope || rule.scope === "*") return undefined
  const effect = key === "tools" ? "has all of" : "loses all of"
  const hint = `Write ${quote(rule.tool)} or remove it. A scope works only in the permissions of a settings file.`
  return error(`the scope of ${quote(text)} is ignored, so this agent ${effect} ${rule.tool}`, hint)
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
