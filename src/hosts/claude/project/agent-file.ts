import * as Effect from "effect/Effect"
import { requireText } from "../../../project/files.js"
import { type Locate, positionsIn } from "../../../project/positions.js"
import type { CannotRunError, Finding, Position } from "../../../project/project-error.js"
import { isRecord } from "../../../runtime/lists.js"
import { quote } from "../../../runtime/text.js"
import {
  type Entry,
  entriesUnder,
  type Field,
  type FrontMatter,
  fieldOf,
  readFrontMatter,
} from "./front-matter.js"
import { hasBrokenGuard } from "./hook-shape.js"
import type { Fault } from "./loose-yaml.js"

const LARGEST_AGENT_FILE = 1024 * 1024

/** A file that Claude loads as an agent. */
export class AgentFile {
  readonly name: string
  /** `undefined` if the key is missing, which gives the agent every tool. */
  readonly tools: readonly Entry[] | undefined
  readonly disallowedTools: readonly Entry[]
  readonly values: FrontMatter["values"]

  constructor(
    readonly file: string,
    readonly text: string,
    readonly frontMatter: FrontMatter,
    readonly locate: Locate,
  ) {
    this.values = frontMatter.values
    this.name = this.values.name as string
    this.tools = "tools" in this.values ? entriesUnder("tools", text, frontMatter) : undefined
    const denied = entriesUnder("disallowedTools", text, frontMatter)
    // To Claude a list with "*" is no list at all, for either key.
    this.disallowedTools = denied.some(isStar) ? denied.filter(isStar) : denied
  }

  get hasEveryTool(): boolean {
    return this.tools?.some(isStar) ?? true
  }

  /** The keys that give the agent more than its list. */
  get wideningKeys(): readonly ("memory" | "mcpServers" | "observer")[] {
    const { memory, mcpServers, observer } = this.values
    return [
      ...(["user", "project", "local"].includes(memory as string) ? ["memory" as const] : []),
      ...(mcpServers && Object.keys(mcpServers).length > 0 ? ["mcpServers" as const] : []),
      ...(observer ? ["observer" as const] : []),
    ]
  }

  /** The servers that it names or defines under `mcpServers`. */
  get ownServers(): readonly string[] {
    return [this.values.mcpServers]
      .flat()
      .flatMap((server) =>
        isRecord(server) ? Object.keys(server) : typeof server === "string" ? server : [],
      )
  }

  field(key: string): Field | undefined {
    return fieldOf(this.frontMatter, key)
  }

  at(key: string): Position {
    return this.locate(this.field(key)?.keyStart ?? 0)
  }
}

function isStar({ text }: Entry): boolean {
  return text === "*"
}

export function readAgentFile(file: string): Effect.Effect<AgentFile | Finding, CannotRunError> {
  return Effect.map(requireText(file, LARGEST_AGENT_FILE), (text) => parseAgentFile(file, text))
}

/** The agents that Claude loads from these files. */
export function agentsAmong(files: readonly string[]): Effect.Effect<AgentFile[], CannotRunError> {
  return Effect.map(Effect.forEach(files, readAgentFile), (all) =>
    all.filter((read) => read instanceof AgentFile),
  )
}

/** The agent, or why the file is none. That is only a note for prose, such as a README. */
export function parseAgentFile(file: string, text: string): AgentFile | Finding {
  const locate = positionsIn(file, text)
  const refuse = (offset: number, why: string, hint: string, prose = false): Finding => ({
    ...locate(offset),
    severity: prose ? "note" : "error",
    message: `Claude does not load this file as an agent: ${why}`,
    hint,
  })
  const read = readFrontMatter(text)
  if (!read) {
    if (text.includes("\0")) return refuse(0, "it is not UTF-8 text", "Save it as UTF-8.")
    const [beforeExamples = ""] = text.split("```", 1)
    const meant = /^[ \t]*name:/m.test(beforeExamples) && /^[ \t]*(description|tools):/m.test(beforeExamples)
    const hint = 'Make "---" its first line, with nothing before it, and end lines with LF or CRLF.'
    return refuse(0, "it does not start with front matter", hint, !meant)
  }
  if ("fault" in read && read.beyondLimit) {
    const message = `toolcrib does not read this front matter: ${read.fault}`
    return { ...locate(read.offset), severity: "error", message, hint: "Move the bulk of it into the body." }
  }

  const agent = "fault" in read ? undefined : new AgentFile(file, text, read, locate)
  const fault = agent && faultIn(agent)
  if (agent && !fault)
    return file.endsWith(".md")
      ? agent
      : refuse(0, 'its name does not end in ".md"', "Rename it, in lower case.")
  if (read.end !== undefined && endsMidLine(text, read.end))
    return refuse(read.end, 'this "---" ends its front matter early', "Remove or reword it.")
  if (fault) {
    const [key, why, hint] = fault
    const prose = ["name", "description", "tools"].every((each) => !agent.field(each))
    return refuse(agent.field(key)?.keyStart ?? 0, why, hint, prose)
  }
  const hint = text.slice(0, read.end).includes("\u00a0")
    ? "It has no-break spaces, which YAML does not take for spaces. Replace them."
    : 'Write "key: value" on one line, or put the text in quotes and indent its further lines.'
  const unread = read as Fault
  return refuse(unread.offset, `its front matter cannot be read (${unread.fault})`, hint)
}

export function endsMidLine(text: string, end: number): boolean {
  return text[end - 1] !== "\n"
}

function faultIn({ name, values }: AgentFile): [key: string, why: string, hint: string] | undefined {
  for (const key of ["name", "description"]) {
    const value = values[key]
    if (value == null || value === "") return [key, `it has no ${key}`, `Add "${key}: ...", in lower case.`]
    if (typeof value !== "string")
      return [key, `its ${key} is ${quote(value)}, not text`, "Put it in quotes."]
  }
  if (/^-|:/.test(name)) return ["name", 'its name starts with "-" or has a ":"', "Rename it."]
  return hasBrokenGuard(values.hooks)
    ? ["hooks", "its hooks are malformed", "Give each event a list of { matcher, hooks: [{ type, ... }] }."]
    : undefined
}
