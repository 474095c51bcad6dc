const UNPRINTABLE = /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu
const LONGEST_QUOTE = 200
/** Text that needs no escape and no cut. */
const PLAIN = /^[ !#-[\]-~]{0,200}$/

/** Writes control and invisible characters as escapes, so that outside text cannot steer a terminal. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, (character) =>
    character
      .split("")
      .map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`)
      .join(""),
  )
}

/** A value as a message shows it: short, on one line, and in quotes if it is text. */
export function quote(value: unknown): string {
  if (typeof value === "number") return `${value}`
  if (typeof value === "string") {
    if (PLAIN.test(value)) return `"${value}"`
    const short = value.length > LONGEST_QUOTE ? `${value.slice(0, LONGEST_QUOTE)}...` : value
    return printable(JSON.stringify(short))
  }
  if (Array.isArray(value)) return "a list"
  if (typeof value === "function") return "a function"
  if (typeof value !== "object" || value === null) return printable(String(value))
  const kind: unknown = Reflect.get(value, Symbol.toStringTag)
  if (typeof kind !== "string" || kind === "") return "an object"
  return `${/^[aeio]/i.test(kind) ? "an" : "a"} ${printable(kind.slice(0, LONGEST_QUOTE))}`
}

export function quoteAll(values: readonly unknown[]): string {
  return values.map(quote).join(", ")
}

/** The first few, and how many more there are. */
export function quoteSome(values: readonly unknown[], most = 5): string {
  const more = values.length - most
  return more > 0 ? `${quoteAll(values.slice(0, most))} and ${more} more` : quoteAll(values)
}
