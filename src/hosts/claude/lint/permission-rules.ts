import type { Unplaced } from "../../../project/project-error.js"
import { error, warning } from "../../../review/lint.js"
import { quote } from "../../../runtime/text.js"
import type { Meaning } from "../project/names.js"
import { parseRule, splitMcpName, splitRules } from "../project/rule.js"
import { strayColonsIn } from "./command-colons.js"
import type { Denials } from "./denials.js"

export const RULE_LISTS = ["allow", "ask", "deny"] as const
export type RuleList = (typeof RULE_LISTS)[number]

/** Claude checks paths against Read and Edit rules alone. */
const PATH_RULE_OF: Readonly<Record<string, string>> = {
  Edit: "Edit",
  Glob: "Read",
  Grep: "Read",
  MultiEdit: "Edit",
  NotebookEdit: "Edit",
  Read: "Read",
  Write: "Edit",
}

/** A deny or ask rule may name one argument of a call, as in `Agent(model:opus)`. */
const ARGUMENT = /^\s*(?!https?:\/\/)[\w.-]+\s*:\s*\S/

/** A relative path that stays in the project, and is not all of it. */
const PART_OF_PROJECT = /^(?![/~$]|[A-Za-z]:|(\.\/)?(\.\.(\/|$)|\*\*$|\*\*\/\*$)|\.\/?$)/

const skipped = (text: string, why: string, hint: string): Unplaced =>
  error(`Claude skips ${quote(text)}: ${why}`, hint)
const dead = (text: string, why: string, hint: string): Unplaced =>
  error(`${quote(text)} has no effect: ${why}`, hint)
const use = (rule: string): string => `Use ${quote(rule)}.`

/** What is wrong with one rule of a settings file, by itself. The facts are those of Claude Code 2.1.358. */
export function judgeRule(
  list: RuleList,
  text: string,
  meaningOf: (name: string) => Meaning,
): Unplaced | undefined {
  if (text.trim() === "") return skipped(text, "it is empty", "Remove it.")
  const rule = parseRule(text)
  if (!rule)
    return skipped(text, "its parentheses are malformed", 'Write Tool or Tool(scope), ending with ")".')
  const { tool } = rule
  if (/[\s,]/.test(tool) && !splitMcpName(tool.replace(/^[^,]*,.*/s, ""))) {
    const several = splitRules(tool).length > 1
    return dead(
      text,
      "Claude takes spaces and commas as part of the name",
      several ? "Write one rule to a string." : use(text.replace(tool, () => tool.replace(/[\s,]/g, ""))),
    )
  }
  if (rule.scope === "") return skipped(text, "its parentheses are empty", `${use(tool)} Or add a scope.`)

  const scope = rule.scope === "*" ? undefined : rule.scope
  const pathTool = Object.hasOwn(PATH_RULE_OF, tool) ? PATH_RULE_OF[tool] : undefined
  if (pathTool && scope !== undefined) return judgePath(list, text, tool, pathTool, scope)

  const meaning = meaningOf(tool)
  if (meaning.kind === "nothing") return error(`${meaning.message}, so this rule has no effect`, meaning.hint)
  if (meaning.kind === "pattern" && list === "allow" && meaning.server === undefined)
    return skipped(text, 'an allow rule takes "*" only after mcp__server__', "Name each tool or server.")
  if (splitMcpName(tool) && rule.scope !== undefined) {
    const oneTool = meaning.kind === "mcp" && meaning.tool !== undefined
    if (list !== "allow" && oneTool && ARGUMENT.test(rule.scope)) return undefined
    return skipped(
      text,
      "an MCP rule takes a scope only to deny or ask, on one tool, as (argument:value)",
      use(tool),
    )
  }
  if (scope !== undefined) return judgeScope(list, text, tool, scope)
  return list === "allow" && pathTool && /^(Read|Grep|Edit|Write)$/.test(tool)
    ? warning(
        `${quote(text)} also approves files outside the project`,
        pathTool === "Read" ? "Remove it: reading in the project needs no rule." : use("Edit(./**)"),
      )
    : undefined
}

function judgePath(
  list: RuleList,
  text: string,
  tool: string,
  pathTool: string,
  path: string,
): Unplaced | undefined {
  if (path.includes(":*") && tool !== "Grep")
    return skipped(text, '":*" is for Bash', use(`${pathTool}(${path.replace(/\/?:\*/g, "/**")})`))
  if (list !== "allow" && /^[a-z_]{2,}:\s*\S/.test(path)) return undefined
  if (tool !== pathTool)
    return dead(text, `Claude checks paths against ${pathTool} rules only`, use(`${pathTool}(${path})`))
  if (/\{[^{},]*,[^{}]*\}/.test(path))
    return dead(text, "Claude reads braces as part of one name", "Write one rule for each name.")
  if (list === "allow" && tool === "Read" && PART_OF_PROJECT.test(path))
    return warning(
      `${quote(text)} does not confine reading: the whole project stays readable`,
      "Deny the paths that must not be read.",
    )
  return undefined
}

function judgeScope(list: RuleList, text: string, tool: string, scope: string): Unplaced | undefined {
  if (tool === "WebFetch" && (!scope.startsWith("domain:") || scope.includes("://"))) {
    const host = scope.replace(/^(domain:)?(\w+:\/\/)?/, "").split("/", 1)[0]
    return skipped(text, "WebFetch takes a domain", use(`WebFetch(domain:${host})`))
  }
  if (tool === "WebSearch" && /[*?]/.test(scope))
    return skipped(text, "WebSearch takes no wildcard", use(tool))
  if (tool !== "Bash") return undefined
  if (scope === ":*") return skipped(text, 'it has no command before ":*"', use(tool))
  const prefix = scope.endsWith(":*") ? scope.slice(0, -2) : undefined
  const stray = strayColonsIn(scope)
  if (prefix && /(?<!\\)\*/.test(prefix)) {
    const stem = stray?.mended.slice(0, -2) ?? prefix
    const hint = use(`Bash(${stem.endsWith("*") ? stem : `${stem}*`})`)
    return dead(text, 'before ":*", a "*" is no wildcard', hint)
  }
  if (stray) {
    const why = 'before the end, ":*" matches only a command with a colon there'
    const hint = use(`Bash(${stray.mended})`)
    return stray.certain ? dead(text, why, hint) : warning(`${quote(text)} may have no effect: ${why}`, hint)
  }
  if (list === "allow" && /^git( -[cC])?(:| )?\*/.test(scope))
    return warning(
      `${quote(text)} approves any program, since git -c can run one`,
      'Name subcommands, as in "Bash(git status *)".',
    )
  return undefined
}

/** What is wrong with a rule, given the rules that the same file denies. */
export function judgeAmongDenials(list: RuleList, text: string, denied: Denials): Unplaced | undefined {
  if (list !== "deny") {
    const tool = parseRule(text)?.tool ?? text
    // A path rule on Read or Edit governs other tools too, so it outlives a denial of its own.
    const denial = denied.has(text) ? text : PATH_RULE_OF[tool] === tool ? undefined : denied.ofAll(tool)
    return denial === undefined
      ? undefined
      : dead(text, `${quote(denial)} is denied, and a denial wins`, "Remove one of the two.")
  }
  const open = (tool: string): boolean => denied.ofAll(tool) === undefined
  if (text === "Edit" && open("Write"))
    return warning('"Edit" is denied, but Write still changes files', 'Deny "Write" too.')
  if (text === "Read" && open("Bash"))
    return warning('"Read" is denied, but Bash still runs cat unasked', 'Deny "Bash" too.')
  return undefined
}
