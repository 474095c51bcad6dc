import * as Effect from "effect/Effect"
import { isRecord } from "../runtime/lists.js"
import { quote } from "../runtime/text.js"
import { hasBrokenGuard } from "./claude-hooks.js"
import { splitRules } from "./claude-rule.js"
import { readText } from "./files.js"
import { type Field, type FrontMatter, readFrontMatter } from "./front-matter.js"
import { type Locate, positionsIn } from "./positions.js"
import { CannotRunError, type Finding, type Position } from "./project-error.js"

const LARGEST_AGENT_FILE = 1024 * 1024

/** One entry of `tools` or `disallowedTools`. */
export interface Entry {
  readonly text: string
  readonly offset: number
}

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
    this.tools = "tools" in this.values ? this.#entries("tools") : undefined
    const denied = this.#entries("disallowedTools")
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
    return this.frontMatter.fields.findLast((field) => field.key === key)
  }

  at(key: string): Position {
    return this.locate(this.field(key)?.keyStart ?? 0)
  }

  #entries(key: string): readonly Entry[] {
    const field = this.field(key)
    const values = [this.values[key]].flat()
    const items = field?.list?.items.length === values.length ? field.list.items : undefined
    return values.flatMap((value, at) => {
      const { start = 0, end = 0 } = items?.[at] ?? field ?? {}
      let rest = items || at === 0 ? this.text.slice(start, end) : ""
      return splitRules(typeof value === "string" ? value : "").map((text) => {
        // An entry that YAML folded or unescaped is not in the file as it stands here.
        const found = rest.indexOf(text)
        const offset = found < 0 ? start : end - rest.length + found
        rest = found < 0 ? "" : rest.slice(found + text.length)
        return { text, offset }
      })
    })
  }
}

/** A file that Claude does not load as an agent, or that is past a limit. */
export interface NotAnAgent extends Finding {
  /** It makes no attempt at being one, as with a README. */
  readonly prose: boolean
}

function isStar({ text }: Entry): boolean {
  return text === "*"
}

export const readAgentFile: (file: string) => Effect.Effect<AgentFile | NotAnAgent, CannotRunError> =
  Effect.fnUntraced(function* (file: string) {
    const text = yield* readText(file, LARGEST_AGENT_FILE)
    return text === undefined
      ? yield* Effect.fail(new CannotRunError(`found no ${file}`))
      : parseAgentFile(file, text)
  })

export function parseAgentFile(file: string, text: string): AgentFile | NotAnAgent {
  const locate = positionsIn(file, text)
  const refuse = (offset: number, why: string, hint: string, prose = false): NotAnAgent => ({
    ...locate(offset),
    message: `Claude does not load this file as an agent: ${why}`,
    hint,
    prose,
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
    return { ...locate(read.offset), message, hint: "Move the bulk of it into the body.", prose: false }
  }

  const agent = "fault" in read ? undefined : new AgentFile(file, text, read, locate)
  const fault = "fault" in read ? read : faultIn(agent as AgentFile)
  if (!fault && !file.endsWith(".md"))
    return refuse(0, 'its name does not end in ".md"', "Rename it, in lower case.")
  if (!fault) return agent as AgentFile
  if (read.end !== undefined && endsMidLine(text, read.end))
    return refuse(read.end, 'this "---" ends its front matter early', "Remove or reword it.")
  if ("hint" in fault) {
    const prose = ["name", "description", "tools"].every((key) => !agent?.field(key))
    return refuse(fault.offset, fault.fault, fault.hint, prose)
  }
  const hint = text.slice(0, read.end).includes("\u00a0")
    ? "It has no-break spaces, which YAML does not take for spaces. Replace them."
    : 'Write "key: value" on one line, or put the text in quotes and indent its further lines.'
  return refuse(fault.offset, `its front matter cannot be read (${fault.fault})`, hint)
}

export function endsMidLine(text: string, end: number): boolean {
  return text[end - 1] !== "\n"
}

function faultIn(agent: AgentFile): { fault: string; offset: number; hint: string } | undefined {
  const at = (key: string, fault: string, hint: string) => ({
    offset: agent.field(key)?.keyStart ?? 0,
    fault,
    hint,
  })
  for (const key of ["name", "description"]) {
    const value = agent.values[key]
    if (value == null || value === "") return at(key, `it has no ${key}`, `Add "${key}: ...", in lower case.`)
    if (typeof value !== "string")
      return at(key, `its ${key} is ${quote(value)}, not text`, "Put it in quotes.")
  }
  if (/^-|:/.test(agent.name)) return at("name", 'its name starts with "-" or has a ":"', "Rename it.")
  const { hooks } = agent.values
  return hooks != null && (!isRecord(hooks) || hasBrokenGuard(hooks))
    ? at("hooks", "its hooks are malformed", "Give each event a list of { matcher, hooks: [{ type, ... }] }.")
    : undefined
}
