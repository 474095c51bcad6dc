import { unescape as percentDecoded } from "node:querystring"
import { isRecord } from "../runtime/lists.js"
import { rounded, writeJson } from "./json-text.js"
import type { Upstream } from "./upstream.js"

const HIDDEN = "[hidden]"
/** A shorter value, such as "true" or a port, would blot out too much. */
const SHORTEST = 6
const CREDENTIAL = /token|secret|passw|credential|auth(?!or_)|cookie|key$|(^|[_-])(pat|pass)$|[_-]pwd$/i
/** A setting such as "pull_requests", which the server's own words may well include. */
const PLAIN_WORD = /^[a-z_-]{1,19}$/i
const WORD_BREAK = /[\W_]+|(?=[A-Z][a-z]{2})|(?=V\d)/
/** Such as "list", "S3", "k8s", "2024" or "v1beta1". */
const WORD = /^(?:v\d)?(?:[A-Z]?[a-z]*|[A-Z]+)(?:\d{1,4}[a-z]?)?$/
const NAMED_ARGUMENT = /^([\w-]+)(?:=|: *)(?!\/\/)(.*)$/s
/** As in a connection string, a cookie or a shell's command line. */
const NAMED_PART = /(?<![\w-])(?:([\w-]+)=|(--[\w-]+) +(?!-))(?:"([^"]*)"|'([^']*)'|([^\s;&"']+))/g
const SCHEME_AND_TOKEN = /\b(Bearer|Basic) +([\w.~+/=-]+)/g
const URLS = /(?<![a-z\d+.-])[a-z][a-z\d+.-]*:\/\/[^\s"']+/gi
/** Not left to `URL`, which refuses a list of hosts, and encodes what it takes. */
const LOGIN = /^[^/]*\/\/([^:/]*)(?::([^/]*))?@/
/** How far values within values are followed. */
const DEEPEST = 8

/** Values that must be neither written nor printed, even when a server repeats them. */
export class Secrets {
  readonly #all = new Set<string>()
  readonly #likely = new Set<string>()
  readonly #tokens = new Set<string>()

  constructor() {
    for (const [name, value = ""] of Object.entries(process.env)) this.#search(name, value, false)
  }

  /** A value of a server's entry. `name` is that of the variable or header that holds it. */
  add(name: string, value = ""): void {
    this.#keep(value, false)
    this.#search(name, value, true)
  }

  addArguments(args: readonly string[]): void {
    for (const [at, arg] of args.entries()) {
      const before = args[at - 1] ?? ""
      this.#search(/^[\w-]+$/.test(before) && !arg.startsWith("--") ? before : "", arg, true)
    }
  }

  addFrom(server: Upstream): void {
    for (const [name, value] of Object.entries("url" in server ? server.headers : server.env))
      this.add(name, value)
    this.addArguments("url" in server ? [server.url.href] : server.args)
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

  /** For a description, in which plain words must stay, and so must the `names` of the server's tools. */
  hideInProse(text: string, names: ReadonlySet<string>): string {
    return blot(
      text,
      [...this.#likely].filter((value) => !names.has(value) || this.isIn(value)),
    )
  }

  /** For a name, which cannot be blotted out, so that only a token counts. */
  isIn(name: string): boolean {
    return [...this.#tokens].some((token) => name.includes(token))
  }

  #keep(value: string, credential: boolean): void {
    // A log is filtered line by line. The last word is a token without its "Bearer".
    const parts = [value, ...value.split(/[\r\n]+/), ...(credential ? value.split(" ").slice(-1) : [])]
    for (const part of parts.filter(({ length }) => length >= SHORTEST)) {
      const encoded = new URLSearchParams({ "": part }).toString().slice(1)
      for (const form of [part, JSON.stringify(part).slice(1, -1), encoded]) {
        this.#all.add(form)
        if (credential || !PLAIN_WORD.test(form)) this.#likely.add(form)
        if (looksLikeToken(form) && (credential || !isWords(part))) this.#tokens.add(form)
      }
    }
  }

  /** Keeps the credentials in a value. If it is an entry's `own`, also what only may be one. */
  #search(name: string, value: string, own: boolean, depth = 0): void {
    if (value.length < SHORTEST || depth > DEEPEST) return
    const credential = CREDENTIAL.test(name)
    if (credential) this.#keep(value, true)
    const fields = stringsInJson(value)
    for (const [key, text] of fields) {
      // Under a credential's name, a field of any name may be the secret part.
      if (looksLikeToken(text) && (credential || (own && /^[\w+=-]+$/.test(text)))) this.#keep(text, false)
      this.#search(key, text, own, depth + 1)
    }
    if (fields.length > 0) return

    const [, key, rest] = NAMED_ARGUMENT.exec(value) ?? []
    if (key && rest) this.#search(key, rest, own, depth + 1)
    for (const [, variable, flag, ...texts] of value.matchAll(NAMED_PART)) {
      const text = texts.join("")
      if (CREDENTIAL.test(variable ?? flag ?? "") || (credential && looksLikeToken(text)))
        this.#keep(text, true)
    }
    for (const [, scheme, token = ""] of value.matchAll(SCHEME_AND_TOKEN)) {
      if (!PLAIN_WORD.test(token)) this.#keep(token, true)
      if (scheme === "Basic")
        this.#keep(
          Buffer.from(token, "base64")
            .toString()
            .replace(/^[^:]*:?/, ""),
          true,
        )
    }
    for (const [url] of value.matchAll(URLS)) this.#searchUrl(url, own)
  }

  #searchUrl(text: string, own: boolean): void {
    const [, user = "", password = ""] = LOGIN.exec(text) ?? []
    const login = looksLikeToken(user) ? [user, password] : [password]
    for (const part of login) for (const form of [part, percentDecoded(part)]) this.#keep(form, true)
    if (!URL.canParse(text)) return
    const { searchParams, pathname } = new URL(text)
    for (const [name, value] of searchParams)
      if (own || CREDENTIAL.test(name)) this.#keep(value, CREDENTIAL.test(name))
    if (own) for (const part of pathname.split("/")) if (part.length >= 20) this.#keep(part, false)
  }
}

function looksLikeToken(value: string): boolean {
  return value.length >= 16 && /\d/.test(value)
}

/** A setting may well name a tool, such as "s3_list_objects_v2". */
function isWords(value: string): boolean {
  return value.split(WORD_BREAK).every((word) => WORD.test(word))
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
