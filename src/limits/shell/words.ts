import type { Word, WordPart } from "unbash"
import { quote } from "../../runtime/text.js"
import { refuseSubstitutedText } from "./here-documents.js"

/** Gives the reason to refuse a word that may become more than text and file names. */
export function refuseWord({ text, parts }: Word): string | undefined {
  if (parts ? isInert(parts) : !expandsInZsh(text)) return undefined
  return text.includes("$(cat <<") ? refuseSubstitutedText(text) : `${quote(text)} holds a substitution`
}

/** What is plain text to bash, yet not to zsh: $=X, $~X, $^X, $+x[...] and names in other alphabets. */
function expandsInZsh(text: string): boolean {
  return text.includes("$") && /\$[^\s|)/]/.test(text.replace(/\\./gs, " "))
}

/** Can these parts become only text and file names? */
function isInert(parts: readonly WordPart[] = []): boolean {
  const hasDollar = parts.some(({ text }) => text.includes("$"))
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
        return /^\{([\w./-]*,[\w,./-]*|\d+\.\.\d+)\}$/.test(part.text) && !hasDollar
      default:
        return false
    }
  })
}
