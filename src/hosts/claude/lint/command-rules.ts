import { claudeCode } from "../../../registry/claude-code.js"
import { error, warning } from "../../../review/lint.js"
import { quote } from "../../../runtime/text.js"
import { hasSubcommands, strayColonsIn, takesNoColon } from "./command-colons.js"
import { meansToRunAnything } from "./launchers.js"
import type { RuleList } from "./permission-rules.js"
import { dead, skipped, use, type Verdict } from "./report.js"

/** The scope of a Bash rule. */
interface Command {
  readonly list: RuleList
  readonly text: string
  readonly scope: string
  /** With what is quoted or escaped blanked out, since there an operator is only text. */
  readonly bare: string
  /** What stands before a last ":*". */
  readonly prefix: string | undefined
}

const QUOTED = /\\.|'[^']*'?|"(?:[^"\\]|\\.)*"?/gs

/** A comma after a wildcard, after a program's name, or before the same program again. */
const LIST = /[: ]\*, ?[\w.]|^[\w.-]+, ?\w|^([\w-]+) [^,]*, ?\1 /

const bash = (scope: string): string => `Bash(${scope})`

export function judgeCommand(list: RuleList, text: string, scope: string): Verdict | undefined {
  if (scope === ":*")
    return skipped(text, 'it has no command before ":*"', 'Name one, or write "Bash" for every command.')
  const bare = scope.replace(QUOTED, (quoted) => "_".repeat(quoted.length))
  const command = { list, text, scope, bare, prefix: scope.endsWith(":*") ? scope.slice(0, -2) : undefined }
  return (
    judgeSyntax(command) ??
    judgeColon(command) ??
    judgeOperators(command) ??
    judgePrefix(command) ??
    judgeStrayColons(command) ??
    judgeReach(command)
  )
}

/** A list or a regular expression, where Claude takes one pattern whose only wildcard is "*". */
function judgeSyntax({ text, scope, bare }: Command): Verdict | undefined {
  if (LIST.test(bare))
    return dead(text, "a rule takes one command, not a list", "Write Bash(...) around each.")
  const hint = 'The only wildcard is "*". Write one rule for each command.'
  const [, before = "", space] = /^([\w -]+?)( ?)\.\*/.exec(bare) ?? []
  const afterCommand = hasSubcommands(before) && (!space || !before.includes(" ") || before === "npm run")
  const unmistakable = /^(\^|\.\*)|(?<![$<=])\([\w -]+\|[\w |-]+\)|\[\w-\w[\w-]*\]\+|\.\+\$?$|[\w*]\$$/
  return afterCommand || unmistakable.test(bare) || /^[^'"]*\\s[+*]/.test(scope)
    ? dead(text, "a rule is no regular expression", hint)
    : undefined
}

/** A colon with text after it. Only a denial or an ask rule can name an argument so, and never `command`. */
function judgeColon({ list, text, scope }: Command): Verdict | undefined {
  const [, before = "", after = ""] = /^([\w./ -]{2,}):(?!\/\/) ?([^*\s].*)$/s.exec(scope) ?? []
  if (before === "command" && !after.startsWith("-")) {
    const rewrite = bash(after)
    return { ...dead(text, 'Claude does not match "command:" as an argument', use(rewrite)), rewrite }
  }
  const isArgument =
    claudeCode.tools.Bash?.args?.some((name) => name === before) || /^(?=\w+$).*[_A-Z]/.test(before)
  if (!takesNoColon(before) || (list !== "allow" && isArgument)) return undefined
  const hint = 'Write the command as it is typed, as in "Bash(git push origin main)".'
  return dead(text, "it matches only a command with that colon in it", hint)
}

function judgeOperators({ list, text, bare, prefix }: Command): Verdict | undefined {
  // What Claude makes of a rule with a subshell, a substitution or a here-document depends on the command.
  if (/[(`]|<</.test(bare)) return undefined
  const wild = prefix === undefined && bare.includes("*")
  if (wild && /(?<![=-])>|\s<\s/.test(bare)) {
    const why = "Claude takes redirections out of a command before it matches a wildcard"
    if (list === "allow") return dead(text, why, "Leave the redirection out.")
    const [, file] = />\s*\*?([\w.~][^\s>|;&]*)$/.exec(bare) ?? []
    const hint = `To guard a file, write a rule such as ${quote(`Edit(${file ?? ".env"})`)}.`
    return error(`${quote(text)} does not stop a redirection: ${why}`, hint)
  }
  const [operator] = (list === "allow" && (/&&|\|\||;/.exec(bare) ?? /\|/.exec(bare))) || []
  if (!operator) return undefined
  const why = `Claude splits a line at ${quote(operator)}, and approves each command by itself`
  const hint = "Write one rule for each command."
  if (wild || operator === "|") return dead(text, why, hint)
  return prefix === undefined
    ? undefined
    : warning(`${quote(text)} approves no further arguments: ${why}`, hint)
}

/** Before a last ":*", Claude takes every character as it is. */
function judgePrefix({ text, scope, bare, prefix }: Command): Verdict | undefined {
  if (prefix === undefined) return undefined
  if (prefix.endsWith(" ")) {
    // In "git push origin :branch" the colon is the point. A second "*" keeps it from ending the rule.
    const rule = /^git push\b/.test(prefix) ? `${scope}*` : `${prefix}*`.replace(/\* \*$/, "*")
    return dead(text, 'a last ":*" means "any arguments", and no space may stand before it', use(bash(rule)))
  }
  const starred = bare
    .slice(0, -2)
    .split(" ")
    .filter((word) => word.includes("*"))
  // "rm -rf /*" is a command that people type, and this rule does match it.
  if (starred.every((word) => word.endsWith("/*"))) return undefined

  const stray = strayColonsIn(scope)
  const stem = stray?.mended.slice(0, -2) ?? prefix
  const rules = stem.endsWith("*")
    ? quote(bash(stem))
    : `${quote(bash(stem))} and ${quote(bash(`${stem} *`))}`
  const message = `${quote(text)} matches only a command with that very "*": before ":*", a "*" is no wildcard`
  return !stray && (/^(sudo )?rm /.test(prefix) || starred.every((word) => /[./]/.test(word)))
    ? warning(message, `For a wildcard, use ${rules}.`)
    : error(message, `Use ${rules}.`)
}

function judgeStrayColons({ list, text, scope }: Command): Verdict | undefined {
  const stray = strayColonsIn(scope)
  if (!stray) return undefined
  const why = 'before the end, ":*" matches only a command with a colon there'
  const rule = bash(stray.mended)
  if (!stray.certain) return warning(`${quote(text)} may have no effect: ${why}`, use(rule))
  // In an approval, a wildcard before the end would let in any option.
  return { ...dead(text, why, use(rule)), rewrite: list === "allow" ? undefined : rule }
}

function judgeReach({ list, text, scope }: Command): Verdict | undefined {
  const means = list === "allow" && meansToRunAnything(scope)
  if (!means) return undefined
  const hint = scope.startsWith("git")
    ? 'Name subcommands, as in "Bash(git status *)".'
    : 'Name what it may run, as in "Bash(node scripts/build.js)" or "Bash(npm test *)".'
  return warning(`${quote(text)} approves any program, since ${means}`, hint)
}
