import { readFileSync } from "node:fs"
import * as Effect from "effect/Effect"
import { createScanner, type Node, type ParseError, parseTree, printParseErrorCode } from "jsonc-parser"
import { attempt, requireText } from "../../../project/files.js"
import { type Locate, positionsIn } from "../../../project/positions.js"
import type { CannotRunError } from "../../../project/project-error.js"
import type { Edit, LintFinding } from "../../../review/lint.js"
import { DEEPEST } from "../project/loose-yaml.js"

const LARGEST_SETTINGS_FILE = 1024 * 1024

export interface SettingsFile {
  /** Without its byte-order mark. The offsets of nodes are in this. */
  readonly text: string
  /** An edit of `text` as an edit of the stored file. */
  readonly stored: (edit: Edit) => Edit
  /** As much as could be read, so that a stray comma does not hide every other fault. */
  readonly root: Node | undefined
  readonly locate: Locate
  /** Why it is not JSON, or is past a limit. */
  readonly fault?: LintFinding
}

export const IGNORED = "so Claude ignores this whole file, its denials included"

export const readSettingsFile = Effect.fnUntraced(function* (
  file: string,
): Effect.fn.Return<SettingsFile, CannotRunError> {
  const stored = yield* requireText(file, LARGEST_SETTINGS_FILE)
  // Claude reads settings in UTF-16LE too, which is how Windows PowerShell writes a file.
  const wide = stored.startsWith("\uFFFD\uFFFD") && stored[3] === "\0"
  const text = wide ? yield* attempt(`read ${file}`, () => readFileSync(file, "utf16le")) : stored
  return parseSettings(file, text)
})

export function parseSettings(file: string, whole: string): SettingsFile {
  const text = whole.replace(/^\uFEFF/, "")
  const locate = positionsIn(file, text)
  const stored = (edit: Edit): Edit => ({ ...edit, at: edit.at + whole.length - text.length })
  const unread = { text, stored, locate, root: undefined }
  if (text.trim() === "") return unread
  const tooDeep = offsetTooDeep(text)
  if (tooDeep !== undefined) {
    const message = `toolcrib does not read this file: it is nested more than ${DEEPEST} deep`
    return { ...unread, fault: { ...locate(tooDeep), message } }
  }

  const errors: ParseError[] = []
  const root = parseTree(text, errors, { disallowComments: true })
  const [first] = errors
  if (!first) return { ...unread, root }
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
  const fix = trailingCommasIn(text).map((at) => stored({ at, was: ",", text: "" }))
  return {
    ...unread,
    root: sound ? root : undefined,
    fault: { ...locate(offset), message: `${what}, ${IGNORED}`, hint, ...(fix.length > 0 && { fix }) },
  }
}

/** Their offsets, if the text is JSON but for them. */
function trailingCommasIn(text: string): number[] {
  const errors: ParseError[] = []
  parseTree(text, errors, { disallowComments: true, allowTrailingComma: true })
  if (errors.length > 0) return []
  const tokens = [...text.matchAll(/"(?:[^"\\]|\\.)*"|,(?=\s*[\]}])/g)]
  return tokens.filter(([token]) => token === ",").map(({ index }) => index)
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
