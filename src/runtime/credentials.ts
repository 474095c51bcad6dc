// Hides what looks like a credential in a call, before it is logged. `mcp/secrets.ts` hides values that it was told of.

import { isRecord } from "./lists.js"

export const HIDDEN = "[hidden]"
/** The name of a variable, a flag, a header or a field that holds one. */
export const CREDENTIAL: RegExp =
  /token|secret|passw|credential|auth(?!or_)|cookie|key$|(^|[_-])(pat|pass)$|[_-]pwd$/i

const LONGEST_TEXT = 4096
const MOST_ITEMS = 100
const DEEPEST = 4

/** A value, in a shell's quotes, in those that a message has escaped, or bare. */
const VALUE = String.raw`(?:\\?"[^"]*"?|'[^']*'?|[^\s;&|"']+)`
/** As in `TOKEN=x`, `--password x`, `secret_key x`, `?key=x` and `"secret": "x"`. */
const NAMED = new RegExp(
  String.raw`(?<![\w-])(?:([\w-]+)\\?["']?\s*(?:=|:(?!//))[ \t]*|(--[\w-]+|[a-z\d]+_\w+)[ \t]+(?![-=:\s]))(?=(${VALUE}))`,
  "gi",
)
/** These have a scheme before the secret, or several secrets. */
const HEADER = /(\b(?:authorization|cookie):[ \t]*(?=[^\s"'\\]))[^"'\n]+/gi
const BY_SHAPE = [
  /(:\/\/)(?:[^\s/:"']*:(?!\d+\/)[^\s"']{0,256}|[^\s/"']+)(?=@)/g,
  /(\bBearer\s+)[\w.~+/=-]{8,}/g,
  /((?:^|\s)(?:-u|--user)[\s=]*\\?["']?[^\s:"']*:)[^\s"']+/g,
  /(-----BEGIN [A-Z ]{0,30}PRIVATE KEY-----).*/gs,
  /()(?<![\w-])(?:(?:[sr]k|gh[opsur]|github_pat|glpat|xox[a-z]|npm|hf)[_-](?=[\w-]*\d)[\w-]{16,}|(?:AKIA|ASIA|AIza)[\w-]{16,}|eyJ[\w-]{8,}\.[\w.-]+)/g,
]

/** Most text passes this one test, and is spared the others. */
const MAY_HOLD_ONE =
  /token|secret|pass|credential|auth|cookie|key|pat\b|pwd|:\/\/|bearer|-u|[_-][\w-]{16}|AKIA|ASIA|AIza|eyJ/i

export function hideInText(text: string): string {
  if (!MAY_HOLD_ONE.test(text) && text.length <= LONGEST_TEXT) return text
  const short = (text.length > LONGEST_TEXT ? text.slice(0, LONGEST_TEXT) + HIDDEN : text).replace(
    HEADER,
    `$1${HIDDEN}`,
  )
  let [kept, from] = ["", 0]
  for (const { 0: lead, 1: name, 2: flag, 3: value = "", index } of short.matchAll(NAMED)) {
    if (index < from || !isCredential(name ?? flag ?? "")) continue
    kept += short.slice(from, index + lead.length) + HIDDEN
    from = index + lead.length + value.length
  }
  return BY_SHAPE.reduce((rest, shape) => rest.replace(shape, `$1${HIDDEN}`), kept + short.slice(from))
}

/** A commit's author is no secret. */
function isCredential(name: string): boolean {
  return CREDENTIAL.test(name) && CREDENTIAL.test(name.replace(/author(?!i[sz])/gi, ""))
}

/** A copy of the value under `key`, as plain JSON of a bounded size. */
export function hideInValue(key: string, value: unknown, depth = DEEPEST): unknown {
  if (value == null || typeof value === "boolean") return value
  // A count such as max_tokens is no secret either.
  if (isCredential(key) && !(typeof value === "number" && /tokens/i.test(key))) return HIDDEN
  if (typeof value === "number") return value
  if (typeof value === "string") return hideInText(value)
  if (depth === 0) return HIDDEN
  const some = <Item>(items: readonly Item[], rest: Item): readonly Item[] =>
    items.length > MOST_ITEMS ? [...items.slice(0, MOST_ITEMS), rest] : items
  // An item may follow its flag or its name, and a value may stand beside its name.
  const nameIn = (name: unknown): string =>
    typeof name === "string" && /^[\w-]{1,64}$/.test(name) ? name : ""
  if (Array.isArray(value))
    return some(value, HIDDEN).map((item, at) => hideInValue(nameIn(value[at - 1]), item, depth - 1))
  if (!isRecord(value)) return HIDDEN
  return Object.fromEntries(
    some(Object.entries(value), [HIDDEN, HIDDEN]).map(([name, inner]) => [
      hideInText(name),
      hideInValue(name === "value" ? nameIn(value.name ?? value.key) : name, inner, depth - 1),
    ]),
  )
}
