import { isDeepStrictEqual } from "node:util"
import { AgentFile, endsMidLine, parseAgentFile } from "../project/agent-file.js"
import type { Field, Written } from "../project/front-matter.js"

/** Does the file list these tools, each by this very name, and nothing else? */
export function listsExactly({ tools }: AgentFile, wanted: readonly string[]): boolean {
  const listed = new Set(tools?.map(({ text }) => text))
  return tools !== undefined && listed.size === wanted.length && wanted.every((tool) => listed.has(tool))
}

/**
 * The file with `tools:` set, in its own style and order, and with every other byte as it was. `undefined` if no
 * such edit reads back as meant, with every other value unchanged.
 */
export function withTools(agent: AgentFile, wanted: readonly string[]): AgentFile | undefined {
  if (endsMidLine(agent.text, agent.frontMatter.end)) return undefined
  const held = new Set(wanted)
  const kept = (agent.tools ?? []).map(({ text }) => text).filter((tool) => held.has(tool))
  const tools = [...new Set([...kept, ...wanted])]
  const field = agent.field("tools")
  const flow = tools.length === 0 || (field?.list?.flow && field.list.items.length > 0)
  const edits = [
    () => field?.list && !field.list.flow && editItems(agent.text, field, field.list.items, tools),
    () => setValue(agent, field, flow ? `[${tools.join(", ")}]` : tools.join(", ")),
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

function lineStart(text: string, offset: number): number {
  return text.lastIndexOf("\n", offset - 1) + 1
}

function lineEndingBefore(text: string, offset: number): string {
  return text[offset - 2] === "\r" ? "\r\n" : "\n"
}

function setValue({ text, frontMatter }: AgentFile, field: Field | undefined, value: string): string {
  if (field) return `${text.slice(0, field.start)} ${value}${text.slice(field.end)}`
  const { end, fields } = frontMatter
  const first = fields[0]?.keyStart ?? end
  const line = `${text.slice(lineStart(text, first), first)}tools: ${value}${lineEndingBefore(text, end)}`
  return text.slice(0, end) + line + text.slice(end)
}

/** Removes and adds whole lines of a block list, so that the comments among the others stay. */
function editItems(text: string, field: Field, items: readonly Written[], tools: readonly string[]): string {
  const missing = new Set<unknown>(tools)
  let edited = text.slice(0, field.start) + (tools.length === 0 ? " []" : "")
  let done = field.start
  let bullet = ""
  for (const { value, start, end } of items) {
    const [from, to] = [lineStart(text, start), text.indexOf("\n", end) + 1]
    bullet = /^[ \t]*-[ \t]+/.exec(text.slice(from, to))?.[0] ?? bullet
    edited += text.slice(done, missing.delete(value) ? to : from)
    done = to
  }
  const added = [...missing].map((tool) => `${bullet}${tool}${lineEndingBefore(text, done)}`)
  return edited + added.join("") + text.slice(done)
}
