// What is wrong with a permission rule, by itself. The facts are those of Claude Code 2.1.358.

import { error, warning } from "../../../review/lint.js"
import { quote } from "../../../runtime/text.js"
import type { ClaudeNames, Meaning, Nothing } from "../project/names.js"
import { parseRule, type Rule, splitMcpName, splitRules } from "../project/rule.js"
import { judgeCommand } from "./command-rules.js"
import { judgePath, pathRuleOf } from "./path-rules.js"
import { dead, doubtful, isSpare, type Report, skipped, use, type Verdict } from "./report.js"

export const RULE_LISTS = ["allow", "ask", "deny"] as const
export type RuleList = (typeof RULE_LISTS)[number]

/** The list that a rule stands in. */
export interface RulePlace {
  readonly list: RuleList
  readonly rules: readonly string[]
  /** The rules of the same list in the files that Claude loads with this one. */
  readonly nearby?: readonly string[]
  /** The project's folder. */
  readonly root: string
  /** It is in the user's own settings, which have no way to name a project's folder. */
  readonly isUsers?: boolean
  /** It is in a skill or a command, where Claude fills in variables, and a bare tool is the custom. */
  readonly inSkill?: boolean
}

/** A deny or ask rule may name one argument of a call, as in `Agent(model:opus)`. */
const ARGUMENT = /^\s*(?!https?:\/\/)[\w.-]+\s*:\s*\S/

const PROGRAM = /^[a-z./][a-z\d./-]*(:?\*)?$/

/** A tool's name in lower case, but also a program's. */
const ALSO_PROGRAMS = ["grep", "task"]

const MOST_REWRITES = 4

export class RuleJudge {
  readonly #listed: ReadonlySet<string>
  /** A rule such as `Edit(!.env.example)` takes paths back out, so no path rule's meaning is its own. */
  readonly #excepting: boolean

  constructor(
    private readonly place: RulePlace,
    private readonly report: Report,
    private readonly names: ClaudeNames,
  ) {
    this.#listed = new Set(place.rules)
    this.#excepting = place.rules.some((rule) => rule.includes("(!"))
  }

  /** Its `rewrite`, if any, is a rule with no finding of its own. */
  verdictOn(text: string): Verdict | undefined {
    const verdict = this.#judge(text, (name) => this.report.meaningOf(this.names, name))
    if (!verdict?.rewrite) return verdict
    const rewrite = this.#settled(verdict.rewrite)
    if (!rewrite || (this.#excepting && /^(Read|Edit)\(/.test(rewrite)))
      return { ...verdict, rewrite: undefined }
    if (this.#listed.has(rewrite))
      return { ...verdict, hint: `Remove it: ${quote(rewrite)} does its work.`, rewrite: "" }
    return { ...verdict, rewrite, ...(rewrite !== verdict.rewrite && { hint: use(rewrite) }) }
  }

  #settled(text: string, rewrites = 1): string | undefined {
    const verdict = this.#judge(text, (name) => this.names.meaningOf(name))
    if (!verdict) return text
    return verdict.rewrite && rewrites < MOST_REWRITES
      ? this.#settled(verdict.rewrite, rewrites + 1)
      : undefined
  }

  #judge(text: string, meaningOf: (name: string) => Meaning): Verdict | undefined {
    const { list, inSkill } = this.place
    if (text.trim() === "") return { ...skipped(text, "it is empty", "Remove it."), rewrite: "" }
    const rule = parseRule(text)
    if (!rule)
      return skipped(text, "its parentheses are malformed", 'Write Tool or Tool(scope), ending with ")".')
    const { tool } = rule
    if (/[\s,|]/.test(tool) && !splitMcpName(tool.replace(/^[^,|]*[,|].*/s, "")))
      return judgeSpaced(text, tool)
    if (rule.scope === "")
      return skipped(
        text,
        "its parentheses are empty",
        `Add a scope, or write ${quote(tool)} for every call.`,
      )

    const scope = rule.scope === "*" ? undefined : rule.scope
    const pathTool = pathRuleOf(tool)
    if (pathTool && scope !== undefined) return judgePath(this.place, text, tool, scope)

    const meaning = meaningOf(tool)
    if (meaning.kind === "nothing") return this.#judgeUnknown(text, rule, meaning)
    if (meaning.kind === "pattern" && list === "allow" && meaning.server === undefined)
      return skipped(text, 'an allow rule takes "*" only after mcp__server__', "Name each tool or server.")
    if (splitMcpName(tool) && rule.scope !== undefined) {
      const oneTool = meaning.kind === "mcp" && meaning.tool !== undefined
      if (list !== "allow" && oneTool && ARGUMENT.test(rule.scope)) return undefined
      const why = "an MCP rule takes a scope only to deny or ask, on one tool, as (argument:value)"
      return scope === undefined
        ? { ...skipped(text, why, use(tool)), rewrite: tool }
        : skipped(text, why, `Remove it, or write ${quote(tool)} for every call.`)
    }
    if (scope !== undefined) return judgeScope(list, text, tool, scope)
    return list === "allow" && !inSkill && /^(Read|Grep|Edit|Write)$/.test(tool)
      ? warning(
          `${quote(text)} also approves files outside the project`,
          pathTool === "Read" ? "Remove it: reading in the project needs no rule." : use("Edit(./**)"),
        )
      : undefined
  }

  #judgeUnknown(text: string, { tool }: Rule, meaning: Nothing): Verdict {
    if (meaning.doubt) return doubtful(tool, meaning.doubt)
    const command = `Bash(${text.endsWith("*") ? text : `${text} *`})`
    const hint =
      meaning.foreign && PROGRAM.test(text) ? `For the command, write ${quote(command)}.` : meaning.hint
    const verdict = error(`${meaning.message}, so this rule has no effect`, hint)
    const scope = text.slice(tool.length)
    if (meaning.meant && !ALSO_PROGRAMS.includes(tool)) return { ...verdict, rewrite: meaning.meant + scope }
    return isSpare(meaning, (name) => this.#listed.has(name + scope)) ? { ...verdict, rewrite: "" } : verdict
  }
}

function judgeSpaced(text: string, tool: string): Verdict {
  const why = "Claude takes spaces and commas as part of the name"
  const names = splitRules(tool.replace(/[|\s]/g, " "))
  if (names.length > 1 && /^(?!mcp__)[a-z.]/.test(text))
    return dead(text, "a command is not a tool", use(`Bash(${text})`))
  if (names.length > 1)
    return dead(text, tool.includes("|") ? '"|" does not join names' : why, "Write one rule to a string.")
  const rewrite = (names[0] ?? "") + text.slice(tool.length)
  return { ...dead(text, why, use(rewrite)), rewrite: names[0] && rewrite }
}

function judgeScope(list: RuleList, text: string, tool: string, scope: string): Verdict | undefined {
  if (tool === "WebFetch" && (!scope.startsWith("domain:") || scope.includes("://"))) {
    const address = scope.replace(/^(domain:|url:)?(\w+:\/\/)?/, "")
    const rule = `WebFetch(domain:${address.split("/", 1)[0]})`
    const why = "WebFetch takes a domain"
    // A domain stands for more than a page or a port of it.
    return /^[\w-]+(\.[\w-]+)+(\/\*{0,2})?$/.test(address)
      ? { ...skipped(text, why, use(rule)), rewrite: rule }
      : skipped(text, why, `Remove it, or write ${quote(rule)} for the whole site.`)
  }
  if (tool === "WebSearch" && /[*?]/.test(scope))
    return skipped(
      text,
      "WebSearch takes no wildcard",
      `Remove it, or write ${quote(tool)} for every search.`,
    )
  return tool === "Bash" ? judgeCommand(list, text, scope) : undefined
}
