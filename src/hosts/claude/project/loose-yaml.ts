import { Composer, CST, type Document, isScalar, isSeq, Lexer, Parser } from "yaml"
import { lineAndColumn, lineStarts } from "../../../project/positions.js"

export const DEEPEST = 64
/** The library searches the whole document for each. */
const MOST_ALIASES = 100

/** Why front matter cannot be read. */
export interface Fault {
  readonly fault: string
  readonly offset: number
  /** It is past a limit of ours, so what Claude makes of it is not known. */
  readonly beyondLimit?: true
}

interface Parsed {
  readonly document: Document.Parsed
  readonly value: unknown
  /** The offset in the text as written of an offset in `document`. */
  readonly original: (offset: number) => number
}

const KEY_AND_VALUE = /^([a-zA-Z_-]+:[ \t]+)(\S.*)$/
const SPECIAL = /[{}[\]*&#!|>%@`]|: /
const MEANT_AS_YAML = /[ \t]#|^[^:]+:[ \t]+(["'{&!|>]|\*\w|\[(?!.*\]\s*$))/

/**
 * Reads YAML as Claude Code 2.1.358 reads front matter. If it is not valid, every top-level value with a
 * special character is taken as the text of its line, comment included, and tabs may indent.
 */
export function readLooseYaml(text: string): Parsed | Fault {
  if (text.includes("\0")) return { fault: "it has a NUL character", offset: text.indexOf("\0") }
  const strict = parse(text)
  if (!("fault" in strict) || strict.beyondLimit) return strict
  const lines = text.split("\n")
  const loose = parseRepaired(lines, lines.map(quoted))
  if (!("fault" in loose) || !text.includes("\r\n")) return loose

  // Lines that end in CRLF are quoted only as a last resort, and not if they may be meant as YAML.
  const bare = lines.map((line) => line.replace(/\r$/, ""))
  const repaired = bare.map(quoted)
  if (bare.some((line, at) => line !== repaired[at] && MEANT_AS_YAML.test(line))) return loose
  return parseRepaired(lines, repaired)
}

function quoted(line: string): string {
  const [, key, value] = KEY_AND_VALUE.exec(line) ?? []
  if (value === undefined || !SPECIAL.test(value) || /^(["']).*\1$/.test(value)) return line
  const alone = /^["'[]/.test(value) ? parse(value) : undefined
  const node = alone && "document" in alone ? alone.document.contents : undefined
  return isSeq(node) || isScalar(node) ? line : `${key}${JSON.stringify(value)}`
}

function parseRepaired(lines: readonly string[], repaired: readonly string[]): Parsed | Fault {
  const spaced = repaired.map((line) => line.replace(/^\t+/, (tabs) => "  ".repeat(tabs.length)))
  const [before, after] = [lineStarts(lines.join("\n")), lineStarts(spaced.join("\n"))]
  const original = (offset: number): number => {
    const [at, column] = lineAndColumn(after, offset)
    const tabs = (spaced[at] as string).length - (repaired[at] as string).length
    return (before[at] as number) + Math.min(Math.max(0, column - tabs), (lines[at] as string).length)
  }
  const result = parse(spaced.join("\n"))
  return "fault" in result ? { ...result, offset: original(result.offset) } : { ...result, original }
}

function parse(text: string): Parsed | Fault {
  const parser = new Parser()
  const tokens: CST.Token[] = []
  let aliases = 0
  let colons = 0
  const beyond = (fault: string): Parsed | Fault => ({ fault, offset: parser.offset, beyondLimit: true })
  // Token by token, since the library has no limit on nesting. To Claude a lone CR ends a line.
  for (const lexeme of new Lexer().lex(text.replace(/\r(?!\n)/g, "\n"))) {
    tokens.push(...parser.next(lexeme))
    if (lexeme.includes("\n")) colons = 0
    // Prose is told early: to the library each further colon is one more level, and one more error to build.
    if (lexeme === ":" && parser.stack.at(-1)?.type === "block-map" && ++colons > 2)
      return { fault: 'a value without quotes has ": " in it', offset: parser.offset }
    if (parser.stack.length > DEEPEST + 2) return beyond(`it is nested more than ${DEEPEST} deep`)
    if (CST.tokenType(lexeme) === "alias" && ++aliases > MOST_ALIASES)
      return beyond(`it has more than ${MOST_ALIASES} aliases`)
    if (tokens.at(-1)?.type === "error") break
  }
  tokens.push(...parser.end())
  const composer = new Composer({ uniqueKeys: false, merge: true, logLevel: "error" })
  const [document] = [...composer.compose(tokens, true, text.length)] as [Document.Parsed]
  const [error] = document.errors
  if (error) return { fault: error.message, offset: Math.min(error.pos[0], text.length) }
  try {
    return { document, value: document.toJS(), original: (offset) => offset }
  } catch (thrown) {
    return { fault: (thrown as Error).message, offset: 0 }
  }
}
