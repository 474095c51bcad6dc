import {
  type AndOr,
  type Command,
  type Pipeline,
  type PipelineNode,
  parse,
  type Statement,
  type Word,
} from "unbash"
import { quote } from "../../runtime/text.js"
import { firstRefusal } from "../value-check.js"
import { ASSIGNMENT, type Matcher } from "./entries.js"
import { mayReadText, refuseHereDocument } from "./here-documents.js"
import { refuseRedirection } from "./redirections.js"
import { refuseWord } from "./words.js"
import { unwrap, wrapperHint } from "./wrappers.js"

/** As in `timeout 60 git -C . status`. */
const MOST_WRAPPERS = 2
// The shell drops a backslash and newline before it reads words, so inside a word they can hide `$(`.
const UNREADABLE = /[^\P{Cc}\n\t]|\S\\\n/u

export interface CommandList {
  readonly allows: Matcher
  /** Words the refusal of a command that fits no entry. */
  unlisted(command: string): string
}

interface Walk {
  readonly line: string
  readonly list: CommandList
  readonly cwd: string | undefined
  /** How many have been met so far. */
  hereDocuments: number
  /** Where the last timed pipeline ends. */
  timedUntil: number
}

/** Gives the reason to refuse a line that may do more than run listed commands, in bash or zsh. */
export function refuseLine(line: string, list: CommandList, cwd: string | undefined): string | undefined {
  if (UNREADABLE.test(line)) return "it holds a control character, or a line break inside a word"
  try {
    const script = parse(line)
    const refusal = refuseList(script.commands, { line, list, cwd, hereDocuments: 0, timedUntil: 0 }, false)
    // Words are parsed when they are first read, so errors are complete only now.
    return script.errors?.length ? `it does not parse: ${quote(script.errors[0]?.message)}` : refusal
  } catch (error) {
    if (error instanceof RangeError) return "it is nested too deeply to parse"
    throw error
  }
}

function refuseList(statements: readonly Statement[], walk: Walk, fed: boolean): string | undefined {
  if (statements.length === 0) return "it has an empty command"
  return firstRefusal(statements, ({ command }) => refuseNode(command, walk, fed))
}

/** `fed` tells that the text of a here-document may be piped into the node. */
function refuseNode(node: PipelineNode | AndOr, walk: Walk, fed: boolean): string | undefined {
  const { line } = walk
  switch (node.type) {
    case "Command":
      return refuseCommand(node, walk, fed)
    case "AndOr":
      return firstRefusal(node.commands, (each) => refuseNode(each, walk, fed))
    case "Pipeline":
      return refusePipeline(node, walk, fed)
    case "Subshell":
      if (line.startsWith("((", node.pos)) return '"((" may start arithmetic: write "( ("'
      return refuseList(node.body.commands, walk, fed)
    case "Redirected":
      return (
        firstRefusal(node.redirects, (each) => refuseRedirection(each, line)) ??
        refuseNode(node.command, walk, fed)
      )
    default:
      return `${quote(line.slice(node.pos, node.end))} is more than commands in lists, pipelines and subshells`
  }
}

function refusePipeline(
  { prefixes, commands, pos, end }: Pipeline,
  walk: Walk,
  fed: boolean,
): string | undefined {
  const last = prefixes.at(-1)
  // To zsh, the "-p" of "time -p" is a command, and "time(...)" is a pattern.
  if (last && !/^time[ \t]+$/.test(walk.line.slice(pos, commands[0]?.pos ?? pos)))
    return `${quote(walk.line.slice(pos, last.end))} cannot stand before a command; only a plain "time " can`
  // zsh takes the inner one for the name of a program.
  if (last && pos < walk.timedUntil) return 'it has a "time" within a "time"'
  if (last) walk.timedUntil = end
  const before = walk.hereDocuments
  return firstRefusal(commands, (each) => refuseNode(each, walk, fed || walk.hereDocuments > before))
}

function refuseCommand(command: Command, walk: Walk, fed: boolean): string | undefined {
  const { name, prefix, suffix } = command
  const { line } = walk
  if (!name) return `${quote(line.slice(command.pos, command.end))} has no command`
  // unbash 6.0 drops a "(" after a command's name without an error, and zsh reads it as a pattern.
  if (/^[\s\\]*\(/.test(line.slice(name.end))) return `it does not parse after ${quote(name.text)}`
  const words = [name]
  const variables: string[] = []
  const before = walk.hereDocuments
  for (const item of prefix.length > 0 ? [...prefix, ...suffix] : suffix) {
    if (item.type === "Word") words.push(item)
    else if (item.type === "Assignment") {
      if (item.pos > name.pos) return `${quote(item.text)} assigns a variable`
      variables.push(item.text)
    } else {
      // zsh takes "{name} >" for "{name}>", which sets a variable to a descriptor.
      const previous = words.at(-1)?.text ?? ""
      if (/^\{[^,.]+\}$/.test(previous)) return `${quote(previous)} assigns a variable`
      if (item.type === "HereDoc") walk.hereDocuments++
      const refusal = item.type === "HereDoc" ? refuseHereDocument(item, line) : refuseRedirection(item, line)
      if (refusal) return refusal
    }
  }
  return (
    firstRefusal(words, refuseWord) ??
    refuseUnlisted(variables, words, walk, fed || walk.hereDocuments > before)
  )
}

function refuseUnlisted(
  variables: string[],
  words: readonly Word[],
  { list, cwd }: Walk,
  fed: boolean,
): string | undefined {
  const shown = (form: readonly Word[]): string => [...variables, ...form.map(({ text }) => text)].join(" ")
  let form = words
  let asInput: string | undefined
  for (let wrappers = 0; ; wrappers++) {
    const values = form.map(({ value }) => value)
    // In quotes or after timeout, CI=1 is the name of a program.
    if (ASSIGNMENT.test(values[0] ?? "")) return `${quote(values[0])} must come first, and without quotes`
    if (list.allows(variables.length > 0 ? [...variables, ...values] : values)) {
      if (!fed || mayReadText(values, list.allows)) return undefined
      asInput = `${quote(shown(form))} gets the text of a here-document, and is not known to read it only as data`
    }
    // An entry's own PATH would also choose which timeout runs.
    const inner =
      wrappers < MOST_WRAPPERS && !variables.some((each) => /^path\+?=/i.test(each)) && unwrap(form, cwd)
    if (!inner) return asInput ?? list.unlisted(shown(form)) + wrapperHint(values)
    form = inner
  }
}
