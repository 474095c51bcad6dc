import {
  type AndOr,
  type Command,
  type PipelineNode,
  parse,
  type Redirection,
  type Word,
  type WordPart,
} from "unbash"
import { shape, standardised } from "../runtime/readers.js"
import type { Check, LimitKind } from "../runtime/restriction.js"
import { quote, quoteAll } from "../runtime/text.js"
import { firstRefusal, onText } from "./value-check.js"

const LONGEST_LINE = 65_536
// The shell drops a backslash and newline before it reads words, so inside a word they can hide `$(`.
const UNREADABLE = /[^\P{Cc}\n\t]|\S\\\n/u

export interface Commands {
  readonly commands: readonly string[]
}

/**
 * A shell command line in which every command is one of these. A last ` *` allows further arguments.
 *
 * @example
 * ```ts
 * import { commands } from "toolcrib"
 *
 * const limits = { run: { command: commands(["git status", "git diff *", "head *"]) } }
 * ```
 */
export function commands(allowed: readonly string[]): Commands {
  return Object.freeze({ commands: allowed })
}

const readEntries = standardised(
  'plain words such as "git status", or "git diff *" for further arguments,',
  (text) => {
    const words = text.trim().split(/[ \t]+/)
    const fixed = words.length > 1 && words.at(-1) === "*" ? words.slice(0, -1) : words
    return fixed.every((word) => /^(?!~)[\p{L}\p{N}_@%+=:,./~^-]+$/u.test(word)) && [words.join(" ")]
  },
)

export const commandsKind: LimitKind<Commands> = {
  key: "commands",
  holdsShell: "bash",
  read: shape<Commands>({ commands: readEntries }, ["commands"]),
  check: (limit) => lineCheck(matcher(limit)),
  describe: (limit) =>
    limit.commands.length > 0 ? `the commands ${quoteAll(limit.commands)}` : "no command",
  compare(narrow, wide) {
    const allows = matcher(narrow)
    return { allows: wide.commands.filter((entry) => !allows(entry.split(" "))) }
  },
}

function lineCheck(allows: (words: readonly string[]) => boolean): Check {
  function refuseNode(node: PipelineNode | AndOr, line: string): string | undefined {
    if (node.type === "Command") {
      // unbash 6.0 drops a "(" after a command's name without an error, and zsh reads it as a pattern.
      return /^[\s\\]*\(/.test(line.slice(node.name?.end)) ? "it does not parse" : refuseCommand(node)
    }
    if (node.type === "AndOr" || (node.type === "Pipeline" && node.prefixes.length === 0)) {
      return firstRefusal(node.commands, (each) => refuseNode(each, line))
    }
    return "it holds more than simple commands in lists and pipelines"
  }

  function refuseCommand({ name, prefix, suffix, args, redirects }: Command): string | undefined {
    if ([...prefix, ...suffix].some((item) => item.type === "Assignment")) return "it assigns a variable"
    if (!redirects.every(joinsDescriptors)) return "it redirects to or from something other than a descriptor"
    if (!name) return "it has an empty command"
    const words = [name, ...args.filter((arg): arg is Word => arg.type === "Word")]
    const expanding = words.find((word) => (word.parts ? !isInert(word.parts) : expandsInZsh(word.text)))
    if (expanding) return `${quote(expanding.text)} holds a substitution`
    if (allows(words.map((word) => word.value))) return undefined
    return `${quote(words.map((word) => word.text).join(" "))} is not an allowed command`
  }

  return onText(LONGEST_LINE, (line) => {
    if (UNREADABLE.test(line)) return "it holds a control character, or a line break inside a word"
    const script = parse(line)
    const refusal = firstRefusal(script.commands, (statement) => refuseNode(statement.command, line))
    // Words are parsed when they are first read, so errors are complete only now.
    if (script.errors?.length) return `it does not parse: ${quote(script.errors[0]?.message)}`
    return script.commands.length === 0 ? "it is empty" : refusal
  })
}

/** An entry is the whole command, but for a last "*", which stands for any further arguments. */
function matcher(limit: Commands): (words: readonly string[]) => boolean {
  const entries = limit.commands.map((entry) => entry.split(" "))
  return (words) =>
    entries.some((entry) => {
      const fixed = entry.at(-1) === "*" ? entry.length - 1 : Math.max(entry.length, words.length)
      for (let at = 0; at < fixed; at++) if (entry[at] !== words[at]) return false
      return true
    })
}

/** What is plain text to bash, yet not to zsh: $=X, $~X, $^X, $+x[...] and names in other alphabets. */
function expandsInZsh(text: string): boolean {
  return text.includes("$") && /\$[^\s|)/]/.test(text.replace(/\\./gs, " "))
}

function joinsDescriptors(redirect: Redirection): boolean {
  return (
    (redirect.operator === ">&" || redirect.operator === "<&") &&
    // To zsh, a descriptor of two digits is an argument.
    (!redirect.descriptor || redirect.descriptor.end - redirect.descriptor.pos === 1) &&
    /^[\d-]$/.test(redirect.target?.text ?? "")
  )
}

/** Can these parts become only text and file names? */
function isInert(parts: readonly WordPart[] = []): boolean {
  return parts.every((part) => {
    switch (part.type) {
      case "Literal":
        return !expandsInZsh(part.text)
      case "SingleQuoted":
      case "AnsiCQuoted":
        return true
      case "DoubleQuoted":
        return isInert(part.parts)
      case "Glob":
        return part.parts ? isInert(part.parts) : !expandsInZsh(part.text)
      // Braces expand first, and can put together a substitution that no part shows: {$,}{x}, {Z..a}.
      case "BraceExpansion":
        return (
          /^\{([\w,./-]*,[\w,./-]*|\d+\.\.\d+)\}$/.test(part.text) &&
          !parts.some((other) => other.text.includes("$"))
        )
      default:
        return false
    }
  })
}
