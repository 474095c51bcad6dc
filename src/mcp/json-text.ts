import { isRecord } from "../runtime/lists.js"

export const DEEPEST_NESTING = 256

// JavaScript rounds a number past 2^53, such as a 64-bit id, and Node 20 has no JSON.rawJSON. So such a number
// travels as an object with this one key, which holds its digits.
const DIGITS = `digits-${Math.random().toString(36).slice(2)}${Math.random().toString(36).slice(2)}`
const WRAPPED = new RegExp(`\\{"${DIGITS}":"([-+.\\deE]+)"\\}`, "g")
const NUMBER = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][-+]?\d+)?/y
let anyWrapped = false

/** Parses JSON so that `writeJson` gives every large number back. Throws an error that quotes none of it. */
export function readJson(text: string): unknown {
  const safe = wrapLargeNumbers(text)
  try {
    return JSON.parse(safe)
  } catch {
    throw new SyntaxError("it is not JSON")
  }
}

export function writeJson(value: unknown): string {
  return unwrapLargeNumbers(JSON.stringify(value))
}

/** Finishes text that `JSON.stringify` made of a value from `readJson`. */
export function unwrapLargeNumbers(json: string): string {
  return anyWrapped ? json.replace(WRAPPED, "$1") : json
}

/** A part of a value from `readJson`, as `JSON.parse` would have given it. */
export function rounded(value: unknown): unknown {
  return anyWrapped && isRecord(value) && DIGITS in value ? Number(value[DIGITS]) : value
}

/** Also refuses deep nesting, before the parser has spent memory on it. */
function wrapLargeNumbers(text: string): string {
  let done = ""
  let copied = 0
  let depth = 0
  for (let at = 0; at < text.length; at++) {
    const character = text[at] as string
    if (character === '"') at = closingQuote(text, at)
    else if (character === "}" || character === "]") depth--
    else if (character === "{" || character === "[") {
      if (++depth > DEEPEST_NESTING) throw new RangeError(`it is nested more than ${DEEPEST_NESTING} deep`)
    } else if (character === "-" || (character >= "0" && character <= "9")) {
      NUMBER.lastIndex = at
      const digits = NUMBER.exec(text)?.[0] ?? character
      if (Math.abs(Number(digits)) > Number.MAX_SAFE_INTEGER) {
        anyWrapped = true
        done += `${text.slice(copied, at)}{"${DIGITS}":"${digits}"}`
        copied = at + digits.length
      }
      at += digits.length - 1
    }
  }
  return copied === 0 ? text : done + text.slice(copied)
}

function closingQuote(text: string, opening: number): number {
  for (let at = text.indexOf('"', opening + 1); at >= 0; at = text.indexOf('"', at + 1)) {
    let backslashes = 0
    while (text[at - backslashes - 1] === "\\") backslashes++
    if (backslashes % 2 === 0) return at
  }
  return text.length
}
