import type { Upstream } from "./upstream.js"

/** A shorter value, such as "true" or a port, would blot out too much. */
const SHORTEST = 6
const CREDENTIAL = /token|secret|passw|credential|auth(?!or_)|cookie|key$|_pat$/i
/** A setting such as "pull_requests", which the server's own words may well include. */
const PLAIN_WORD = /^[a-z_-]{1,19}$/i
const NAMED_ARGUMENT = /^([\w-]+)(?:=|: *)(?!\/\/)(.*)$/s

/** Values that must be neither written nor printed, even when a server repeats them. */
export class Secrets {
  readonly #all = new Set<string>()
  readonly #likely = new Set<string>()

  constructor() {
    for (const [name, value] of Object.entries(process.env)) if (CREDENTIAL.test(name)) this.add(name, value)
  }

  /** `name` is that of the variable, header or flag that holds it. */
  add(name: string, value = ""): void {
    const credential = CREDENTIAL.test(name)
    // The last word is a token without its "Bearer".
    const forms = [
      value,
      JSON.stringify(value).slice(1, -1),
      ...(credential ? value.split(" ").slice(-1) : []),
    ]
    for (const form of forms.filter(({ length }) => length >= SHORTEST)) {
      this.#all.add(form)
      if (credential || !PLAIN_WORD.test(form)) this.#likely.add(form)
    }
  }

  addFrom(server: Upstream): void {
    const settings = Object.entries("url" in server ? server.headers : server.env)
    const args = "url" in server ? [server.url.href] : server.args
    for (const [name, value] of settings) this.add(name, value)
    for (const [at, arg] of args.entries()) {
      const [, name = args[at - 1] ?? "", value = arg] = NAMED_ARGUMENT.exec(arg) ?? []
      if (/^[\w-]+$/.test(name) && CREDENTIAL.test(name)) this.add(name, value)
      this.#addUrl(value)
    }
    for (const [, value] of settings) this.#addUrl(value)
  }

  hide(text: string): string {
    return blot(text, this.#all)
  }

  /** For a description, in which plain words must stay. */
  hideInProse(text: string): string {
    return blot(text, this.#likely)
  }

  /** For a name, which cannot be blotted out, so that only a value with the look of a token counts. */
  isIn(name: string): boolean {
    return [...this.#likely].some((value) => value.length >= 16 && name.includes(value) && /\d/.test(value))
  }

  #addUrl(text: string): void {
    if (!URL.canParse(text)) return
    const { password, searchParams, pathname } = new URL(text)
    this.add("password", password)
    for (const [name, value] of searchParams) this.add(name, value)
    for (const part of pathname.split("/")) if (part.length >= 20) this.add("path", part)
  }
}

function blot(text: string, values: ReadonlySet<string>): string {
  return [...values]
    .filter((value) => text.includes(value))
    .sort((a, b) => b.length - a.length)
    .reduce((rest, value) => rest.replaceAll(value, "[hidden]"), text)
}
