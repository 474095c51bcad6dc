import { isRecord } from "../../runtime/lists.js"

const DEEPEST_NESTING = 256

// JavaScript rounds a number past 2^53, such as a 64-bit id, and Node 20 has no JSON.rawJSON. So such a number
// travels as an object with this one key, which holds its digits.
const DIGITS = `digits-${Math.random().toString(36).slice(2)}${Math.random().toString(36).slice(2)}`
const WRAPPED = new RegExp(`\\{"${DIGITS}":"([-+.\\deE]+)"\\}`, "g")
const NUMBER = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][-+]?\d+)?/y
let anyWrapped = false

// A large message is mostly one string, and escaping it anew costs more than all the rest of relaying it. So the
// long strings of the latest text are parsed apart, and their literals are used again.
const LONG = 64 * 1024
const MOST_LIFTED = 8
const STAND_IN = `${DIGITS}-literal-`
const STAND_INS = new RegExp(`"${STAND_IN}(\\d+)"`, "g")
const COLON = /\s*:/y
let literals: readonly string[] = []
let longStrings: readonly string[] = []

/** Parses JSON so that `writeJson` gives every large number back. Throws an error that quotes none of it. */
export function readJson(text: string): unknown {
  const { rest, lifted } = takeApart(text, MOST_LIFTED)
  try {
    longStrings = lifted.map((literal) => JSON.parse(literal))
    literals = lifted
    if (lifted.length === 0) return JSON.parse(rest)
    return JSON.parse(rest, (_, value: unknown) =>
      typeof value === "string" && value.startsWith(STAND_IN)
        ? longStrings[Number(value.slice(STAND_IN.length))]
        : value,
    )
  } catch {
    throw new SyntaxError("it is not JSON")
  }
}

export function writeJson(value: unknown): string {
  if (literals.length === 0) return unwrapLargeNumbers(JSON.stringify(value))
  const rest = JSON.stringify(value, (_, part: unknown) => {
    const at = typeof part === "string" ? longStrings.indexOf(part) : -1
    return at < 0 ? part : STAND_IN + at
  })
  return unwrapLargeNumbers(rest).replace(STAND_INS, (_, at: string) => literals[Number(at)] as string)
}

/** Text of which `JSON.parse` makes what `readJson` would. */
export function wrapLargeNumbers(json: string): string {
  return takeApart(json, 0).rest
}

/** Finishes text that `JSON.stringify` made of a value from `readJson`. */
export function unwrapLargeNumbers(json: string): string {
  return anyWrapped ? json.replace(WRAPPED, "$1") : json
}

/** A part of a value from `readJson`, as `JSON.parse` would have given it. */
export function rounded(value: unknown): unknown {
  return anyWrapped && isRecord(value) && DIGITS in value ? Number(value[DIGITS]) : value
}

/** Wraps large numbers and lifts out long strings. Refuses deep nesting before the parser spends memory on it. */
function takeApart(
  text: string,
  mostLifted: number,
): { readonly rest: string; readonly lifted: readonly string[] } {
  const lifted: string[] = []
  let done = ""
  let copied = 0
  let depth = 0
  const replace = (start: number, end: number, replacement: string): void => {
    done += text.slice(copied, start) + replacement
    copied = end
  }
  for (let at = 0; at < text.length; at++) {
    const character = text[at] as string
    if (character === '"') {
      const start = at
      at = closingQuote(text, start)
      COLON.lastIndex = at + 1
      if (at - start > LONG && lifted.length < mostLifted && !COLON.test(text)) {
        replace(start, at + 1, `"${STAND_IN}${lifted.push(text.slice(start, at + 1)) - 1}"`)
      }
    } else if (character === "}" || character === "]") depth--
    else if (character === "{" || character === "[") {
      if (++depth > DEEPEST_NESTING) throw new RangeError(`it is nested more than ${DEEPEST_NESTING} deep`)
    } else if (character === "-" || (character >= "0" && character <= "9")) {
      NUMBER.lastIndex = at
      const digits = NUMBER.exec(text)?.[0] ?? character
      if (Math.abs(Number(digits)) > Number.MAX_SAFE_INTEGER) {
        anyWrapped = true
        replace(at, at + digits.length, `{"${DIGITS}":"${digits}"}`)
      }
      at += digits.length - 1
    }
  }
  return { rest: done + text.slice(copied), lifted }
}

function closingQuote(text: string, opening: number): number {
  for (let at = text.indexOf('"', opening + 1); at >= 0; at = text.indexOf('"', at + 1)) {
    let backslashes = 0
    while (text[at - backslashes - 1] === "\\") backslashes++
    if (backslashes % 2 === 0) return at
  }
  return text.length
}
