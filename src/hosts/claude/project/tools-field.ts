import { isDeepStrictEqual } from "node:util"
import { AgentFile, endsMidLine, parseAgentFile } from "./agent-file.js"
import type { Field, Written } from "./front-matter.js"

/** Does the file list these tools, each by this very name, and nothing else? */
function listsExactly({ tools }: AgentFile, wanted: readonly string[]): boolean {
  const listed = new Set(tools?.map(({ text }) => text))
  return tools !== undefined && listed.size === wanted.length && wanted.every((tool) => listed.has(tool))
}

/**
 * The file with `tools:` set, in its own style and order, and with every other byte as it was. `undefined` if no
 * such edit reads back as meant, with every comment kept and every other value unchanged.
 */
export function withTools(agent: AgentFile, wanted: readonly string[]): AgentFile | undefined {
  if (endsMidLine(agent.text, agent.frontMatter.end)) return undefined
  if (listsExactly(agent, wanted)) return agent
  const held = new Set(wanted)
  const kept = (agent.tools ?? []).map(({ text }) => text).filter((tool) => held.has(tool))
  const tools = [...new Set([...kept, ...wanted])]
  const field = agent.field("tools")
  const edits = [
    () => field && editLines(agent.text, field, tools),
    () => setValue(agent, field, onOneLine(agent.text, field, tools)),
    () => setValue(agent, field, JSON.stringify(tools)),
  ]
  const others = ({ values }: AgentFile): object => ({ ...values, tools: undefined })
  for (const edit of edits) {
    const text = edit()
    const edited = text && parseAgentFile(agent.file, text)
    if (
      edited instanceof AgentFile &&
      listsExactly(edited, wanted) &&
      isDeepStrictEqual(others(edited), others(agent))
    )
      return edited
  }
  return undefined
}

/** Would replacing the value of `tools:` as a whole take a comment with it? */
export function hasCommentInList(agent: AgentFile): boolean {
  const field = agent.field("tools")
  return field !== undefined && /[\s[,]#/.test(linesBeforeLast(agent.text, field))
}

/** A comment on the value's last line lies after the value, and no edit reaches it. */
function linesBeforeLast(text: string, field: Field): string {
  return text.slice(valueStart(text, field), lineStart(text, field.end))
}

/** Past any comments between the colon and the value. */
function valueStart(text: string, { start, end }: Field): number {
  return start + (/^(?:\s*#[^\n]*\n)+\s*/.exec(text.slice(start, end))?.[0].length ?? 0)
}

function quoteOpening(written: string): string {
  return /^\s*(["'])/.exec(written)?.[1] ?? ""
}

/** Spells a tool as the flow list has it, and a new one in the quotes of the first. */
function spellingIn(text: string, items: readonly Written[]): (tool: string) => string {
  const written = new Map(items.map(({ value, start, end }) => [value, text.slice(start, end)]))
  const mark = quoteOpening(written.get(items[0]?.value) ?? "")
  return (tool) => written.get(tool) ?? mark + tool + mark
}

function onOneLine(text: string, field: Field | undefined, tools: readonly string[]): string {
  const items = field?.list?.flow ? field.list.items : []
  if (tools.length === 0 || items.length > 0) return `[${tools.map(spellingIn(text, items)).join(", ")}]`
  const mark = field ? quoteOpening(text.slice(valueStart(text, field), field.end)) : ""
  return mark + tools.join(", ") + mark
}

function lineStart(text: string, offset: number): number {
  return text.lastIndexOf("\n", offset - 1) + 1
}

function lineEndingBefore(text: string, offset: number): string {
  return text[offset - 2] === "\r" ? "\r\n" : "\n"
}

function setValue(agent: AgentFile, field: Field | undefined, value: string): string | undefined {
  const { text, frontMatter } = agent
  if (hasCommentInList(agent)) return undefined
  if (field) {
    const start = valueStart(text, field)
    return text.slice(0, start) + (start === field.start ? " " : "") + value + text.slice(field.end)
  }
  const { end, fields } = frontMatter
  const first = fields[0]?.keyStart ?? end
  const line = `${text.slice(lineStart(text, first), first)}tools: ${value}${lineEndingBefore(text, end)}`
  return text.slice(0, end) + line + text.slice(end)
}

/** Removes and adds whole lines of a list that gives each item its own, so that the comments among them stay. */
function editLines(text: string, field: Field, tools: readonly string[]): string | undefined {
  if (!field.list) return undefined
  const { flow, items } = field.list
  const closing = lineStart(text, field.end)
  if (flow && closing <= valueStart(text, field)) return undefined
  const missing = new Set<unknown>(tools)
  let edited = text.slice(0, field.start) + (!flow && tools.length === 0 ? " []" : "")
  let done = field.start
  let lead = "  "
  for (const { value, start, end } of items) {
    const [from, to] = [lineStart(text, start), text.indexOf("\n", end) + 1]
    const [before, after] = [text.slice(from, start), text.slice(end, to)]
    if (flow && (before.trim() !== "" || !/^(,\s*)?(#|$)/.test(after.trimStart()))) return undefined
    lead = flow ? before : (/^[ \t]*-[ \t]+/.exec(before)?.[0] ?? lead)
    if (missing.delete(value)) {
      const comma = flow && missing.size > 0 && !after.trimStart().startsWith(",")
      edited += text.slice(done, end) + (comma ? "," : "") + after
    } else {
      const comment = after.includes("#") ? before.replace(/\S.*/s, "") + after.slice(after.indexOf("#")) : ""
      edited += text.slice(done, from) + comment
    }
    done = to
  }
  const last = flow ? closing : done
  const spell = spellingIn(text, items)
  const added = tools
    .filter((tool) => missing.has(tool))
    .map((tool) => lead + (flow ? `${spell(tool)},` : tool) + lineEndingBefore(text, last))
  return edited + text.slice(done, last) + added.join("") + text.slice(last)
}
