import { readFileSync } from "node:fs"
import * as Effect from "effect/Effect"
import { createScanner, type Node, type ParseError, parseTree, printParseErrorCode } from "jsonc-parser"
import { attempt, requireText } from "../../../project/files.js"
import { type Locate, positionsIn } from "../../../project/positions.js"
import type { CannotRunError, Finding } from "../../../project/project-error.js"
import { DEEPEST } from "../project/loose-yaml.js"

const LARGEST_SETTINGS_FILE = 1024 * 1024

export interface SettingsFile {
  /** As much as could be read, so that a stray comma does not hide every other fault. */
  readonly root: Node | undefined
  readonly locate: Locate
  /** Why it is not JSON, or is past a limit. */
  readonly fault?: Finding
}

export const IGNORED = "so Claude ignores this whole file, its denials included"

export const readSettingsFile = Effect.fnUntraced(function* (
  file: string,
): Effect.fn.Return<SettingsFile, CannotRunError> {
  const stored = yield* requireText(file, LARGEST_SETTINGS_FILE)
  // Claude reads settings in UTF-16LE too, which is how Windows PowerShell writes a file.
  const wide = stored.startsWith("\uFFFD\uFFFD") && stored[3] === "\0"
  const text = wide ? yield* attempt(`read ${file}`, () => readFileSync(file, "utf16le")) : stored
  return parseSettings(file, text.replace(/^\uFEFF/, ""))
})

export function parseSettings(file: string, text: string): SettingsFile {
  const locate = positionsIn(file, text)
  if (text.trim() === "") return { root: undefined, locate }
  const tooDeep = offsetTooDeep(text)
  if (tooDeep !== undefined) {
    const message = `toolcrib does not read this file: it is nested more than ${DEEPEST} deep`
    return { root: undefined, locate, fault: { ...locate(tooDeep), message } }
  }

  const errors: ParseError[] = []
  const root = parseTree(text, errors, { disallowComments: true })
  const [first] = errors
  if (!first) return { root, locate }
  const code = printParseErrorCode(first.error)
  const before = text.slice(0, first.offset).trimEnd()
  const [offset, what, hint] =
    code === "InvalidCommentToken"
      ? [first.offset, "JSON has no comments", "Remove it."]
      : before.endsWith(",") && /[\]}]/.test(text[first.offset] ?? "")
        ? [before.length - 1, "JSON has no trailing commas", "Remove it."]
        : [
            first.offset,
            `this is not JSON (${inWords(code)})`,
            text.includes("\0") ? "Save it as UTF-8." : "Mend it.",
          ]
  // After any other fault, the tree is the parser's guess.
  const sound = code === "InvalidCommentToken" || offset !== first.offset
  return {
    root: sound ? root : undefined,
    locate,
    fault: { ...locate(offset), message: `${what}, ${IGNORED}`, hint },
  }
}

function inWords(code: string): string {
  return code.replace(/(?<=.)[A-Z]/g, " $&").toLowerCase()
}

/** The parser recurses, and has no limit of its own. */
function offsetTooDeep(text: string): number | undefined {
  const scanner = createScanner(text, true)
  const closers: string[] = []
  for (scanner.scan(); scanner.getTokenOffset() < text.length; scanner.scan()) {
    const token = text[scanner.getTokenOffset()]
    if (token === "[" || token === "{") closers.push(token === "[" ? "]" : "}")
    else if (token === closers.at(-1)) closers.pop()
    if (closers.length > DEEPEST) return scanner.getTokenOffset()
  }
  return undefined
}
