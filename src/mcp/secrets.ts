import { unescape as percentDecoded } from "node:querystring"
import type { Io } from "../project/io.js"
import { CREDENTIAL, HIDDEN } from "../runtime/credentials.js"
import { isRecord } from "../runtime/lists.js"
import { rounded, writeJson } from "./transport/json-text.js"

/** A shorter value, such as "true" or a port, would blot out too much. */
const SHORTEST = 6
/** A setting such as "pull_requests", which the server's own words may well include. */
const PLAIN_WORD = /^[a-z_-]{1,19}$/i
const NAMED_ARGUMENT = /^([\w-]+)(?:=|: *)(?!\/\/)(.*)$/s
/** As in a connection string, a cookie or a shell's command line. */
const NAMED_PART = /(?<![\w-])(?:([\w-]+)=|(--[\w-]+) +(?!-))(?:"([^"]*)"|'([^']*)'|([^\s;&"']+))/g
const SCHEME_AND_TOKEN = /\b(Bearer|Basic) +([\w.~+/=-]+)/g
const URLS = /(?<![a-z\d+.-])[a-z][a-z\d+.-]*:\/\/[^\s"']+/gi
/** Not left to `URL`, which refuses a list of hosts, and encodes what it takes. */
const LOGIN = /^[^/]*\/\/([^:/]*)(?::([^/]*))?@/
/** How far values within values are followed. */
const DEEPEST = 8

/** Where a value was found. */
interface Origin {
  /** A variable, header or flag. Empty for a bare argument or a URL. */
  readonly name: string
  /** It is in a server's entry, so what only may be a credential counts too. */
  readonly inEntry: boolean
}

/** Values that must be neither written nor printed, even when a server repeats them. */
export class Secrets {
  readonly #all: Set<string>
  readonly #likely: Set<string>
  /** Only those that this server was given, by the name of what holds each. */
  readonly #tokens = new Map<string, string>()
  readonly #credentials = new Set<string>()

  /** `shared` are another server's. Each then hides the other's too. */
  constructor(inherited: Io["env"], shared?: Secrets) {
    this.#all = shared ? shared.#all : new Set()
    this.#likely = shared ? shared.#likely : new Set()
    for (const [name, value = ""] of Object.entries(inherited))
      this.#search({ name, inEntry: false }, name, value)
  }

  /** A value of a server's entry. `name` is that of the variable or header that holds it. */
  add(name: string, value = ""): void {
    this.#keep({ name, inEntry: true }, value, false)
    this.#search({ name, inEntry: true }, name, value)
  }

  addArguments(args: readonly string[]): void {
    for (const [at, arg] of args.entries()) {
      const before = args[at - 1] ?? ""
      const name = /^[\w-]+$/.test(before) && !arg.startsWith("--") ? before : ""
      this.#search({ name: NAMED_ARGUMENT.exec(arg)?.[1] ?? name, inEntry: true }, name, arg)
    }
  }

  hide(text: string): string {
    return blot(text, this.#all)
  }

  /** In each string, key and number of a JSON value. A key that is a plain word stays, as clients go by it. */
  hideWithin<Value>(value: Value): Value {
    const hidden = (part: unknown): unknown => {
      if (typeof part === "string") return this.hide(part)
      if (typeof rounded(part) === "number") return this.#all.has(writeJson(part)) ? HIDDEN : part
      if (Array.isArray(part)) return part.map(hidden)
      if (!isRecord(part)) return part
      return Object.fromEntries(
        Object.entries(part).map(([key, each]) => [blot(key, this.#likely), hidden(each)]),
      )
    }
    return hidden(value) as Value
  }

  /** For a description, in which plain words must stay, and so must the `names` of the server's tools and arguments. */
  hideInProse(text: string, names: readonly string[]): string {
    const secrets = [...this.#likely].filter(
      (value) => text.includes(value) && !this.#isSetting(value, names),
    )
    return blot(text, secrets)
  }

  /** What holds a token that is in this name, which cannot be blotted out. */
  holderOfTokenIn(name: string, names: readonly string[]): string | undefined {
    return [...this.#tokens].find(([token]) => name.includes(token) && !this.#isSetting(token, names))?.[1]
  }

  /** A setting may name a tool or an argument, or give a prefix for them. */
  #isSetting(value: string, names: readonly string[]): boolean {
    const isNamed = (name: string): boolean =>
      name === value || (this.#tokens.has(value) && name.startsWith(value))
    return !(this.#credentials.has(value) && this.#tokens.has(value)) && names.some(isNamed)
  }

  #keep(origin: Origin, value: string, credential: boolean): void {
    // A log is filtered line by line. The last word is a token without its "Bearer".
    const parts = [value, ...value.split(/[\r\n]+/), ...(credential ? value.split(" ").slice(-1) : [])]
    for (const part of parts.filter(({ length }) => length >= SHORTEST)) {
      const encoded = new URLSearchParams({ "": part }).toString().slice(1)
      for (const form of [part, JSON.stringify(part).slice(1, -1), encoded]) {
        this.#all.add(form)
        if (credential) this.#credentials.add(form)
        if (credential || !PLAIN_WORD.test(form)) this.#likely.add(form)
        if (looksLikeToken(form) && (credential || !this.#tokens.has(form)))
          this.#tokens.set(form, origin.name)
      }
    }
  }

  /** Keeps the credentials in a value, which stands under `key`. */
  #search(origin: Origin, key: string, value: string, depth = 0): void {
    if (value.length < SHORTEST || depth > DEEPEST) return
    const keep = (text: string): void => this.#keep(origin, text, true)
    const credential = CREDENTIAL.test(key)
    if (credential) keep(value)
    const fields = stringsInJson(value)
    for (const [field, text] of fields) {
      // Under a credential's name, a field of any name may be the secret part.
      if (looksLikeToken(text) && (credential || (origin.inEntry && /^[\w+=-]+$/.test(text))))
        this.#keep(origin, text, credential)
      this.#search(origin, field, text, depth + 1)
    }
    if (fields.length > 0) return

    const [, inner, rest] = NAMED_ARGUMENT.exec(value) ?? []
    if (inner && rest) this.#search(origin, inner, rest, depth + 1)
    for (const [, variable, flag, ...texts] of value.matchAll(NAMED_PART)) {
      const text = texts.join("")
      if (CREDENTIAL.test(variable ?? flag ?? "") || (credential && looksLikeToken(text))) keep(text)
    }
    for (const [, scheme, token = ""] of value.matchAll(SCHEME_AND_TOKEN)) {
      if (!PLAIN_WORD.test(token)) keep(token)
      const login = scheme === "Basic" ? Buffer.from(token, "base64").toString() : ""
      keep(login.replace(/^[^:]*:?/, ""))
    }
    for (const [url] of value.matchAll(URLS)) this.#searchUrl(origin, url)
  }

  #searchUrl(origin: Origin, text: string): void {
    const [, user = "", password = ""] = LOGIN.exec(text) ?? []
    const login = looksLikeToken(user) ? [user, password] : [password]
    for (const part of login) for (const form of [part, percentDecoded(part)]) this.#keep(origin, form, true)
    if (!URL.canParse(text)) return
    const { searchParams, pathname } = new URL(text)
    for (const [name, value] of searchParams)
      if (origin.inEntry || CREDENTIAL.test(name)) this.#keep(origin, value, CREDENTIAL.test(name))
    for (const part of pathname.split("/"))
      if (origin.inEntry && part.length >= 20) this.#keep(origin, part, false)
  }
}

function looksLikeToken(value: string): boolean {
  return value.length >= 16 && /\d/.test(value)
}

/** Each string of a JSON object or list, with the key of the nearest object that holds it. */
function stringsInJson(text: string): [string, string][] {
  const found: [string, string][] = []
  if (!/^\s*[[{]/.test(text)) return found
  try {
    JSON.parse(text, (key, value) => {
      for (const each of [value].flat()) if (typeof each === "string") found.push([key, each])
      return value
    })
  } catch {
    // It is searched as plain text.
  }
  return found
}

function blot(text: string, values: Iterable<string>): string {
  return [...values]
    .filter((value) => text.includes(value))
    .sort((a, b) => b.length - a.length)
    .reduce((rest, value) => rest.replaceAll(value, HIDDEN), text)
}
