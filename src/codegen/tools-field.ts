import { isDeepStrictEqual } from "node:util"
import { AgentFile, endsMidLine, parseAgentFile } from "../project/agent-file.js"
import type { Field, Written } from "../project/front-matter.js"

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
    () => field?.list && !field.list.flow && editBlock(agent.text, field, field.list.items, tools),
    () => field?.list?.flow && editFlow(agent.text, field, field.list.items, tools),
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

/** An item, with what stands before and after it on its lines. */
interface Line extends Written {
  readonly from: number
  readonly to: number
  readonly before: string
  readonly after: string
}

function lineOf(text: string, item: Written): Line {
  const [from, to] = [lineStart(text, item.start), text.indexOf("\n", item.end) + 1]
  return { ...item, from, to, before: text.slice(from, item.start), after: text.slice(item.end, to) }
}

/** What stays of a removed line: its comment. */
function remainsOf({ before, after }: Line): string {
  const comment = after.indexOf("#")
  return comment < 0 ? "" : before.slice(0, before.length - before.trimStart().length) + after.slice(comment)
}

/** Removes and adds whole lines of a block list, so that the comments among them stay. */
function editBlock(text: string, field: Field, items: readonly Written[], tools: readonly string[]): string {
  const missing = new Set<unknown>(tools)
  let edited = text.slice(0, field.start) + (tools.length === 0 ? " []" : "")
  let done = field.start
  let bullet = ""
  for (const item of items) {
    const line = lineOf(text, item)
    bullet = /^[ \t]*-[ \t]+/.exec(line.before)?.[0] ?? bullet
    edited += missing.delete(item.value)
      ? text.slice(done, line.to)
      : text.slice(done, line.from) + remainsOf(line)
    done = line.to
  }
  const added = [...missing].map((tool) => `${bullet}${tool}${lineEndingBefore(text, done)}`)
  return edited + added.join("") + text.slice(done)
}

/** The same for a flow list, if each item has a line of its own. */
function editFlow(
  text: string,
  field: Field,
  items: readonly Written[],
  tools: readonly string[],
): string | undefined {
  const closing = lineStart(text, field.end)
  if (closing <= valueStart(text, field)) return undefined
  const missing = new Set<unknown>(tools)
  let edited = ""
  let done = 0
  let indent = "  "
  for (const item of items) {
    const line = lineOf(text, item)
    const rest = line.after.trimStart()
    if (line.before.trim() !== "" || !/^(,\s*)?(#|$)/.test(rest)) return undefined
    indent = line.before
    edited += missing.delete(item.value)
      ? text.slice(done, item.end) + (rest.startsWith(",") || missing.size === 0 ? "" : ",") + line.after
      : text.slice(done, line.from) + remainsOf(line)
    done = line.to
  }
  const spell = spellingIn(text, items)
  const added = tools
    .filter((tool) => missing.has(tool))
    .map((tool) => `${indent}${spell(tool)},${lineEndingBefore(text, closing)}`)
  return edited + text.slice(done, closing) + added.join("") + text.slice(closing)
}
