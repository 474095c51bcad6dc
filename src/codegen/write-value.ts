import type { CodeBlockWriter } from "ts-morph"
import { printable } from "../runtime/text.js"

/** A string literal that holds any text as text. */
export function literal(text: string): string {
  return printable(JSON.stringify(text))
}

export function propertyKey(key: string): string {
  // Written plainly, this one key would set the object's prototype.
  if (key === "__proto__") return `[${literal(key)}]`
  return /^[A-Za-z_$][\w$]*$/.test(key) ? key : literal(key)
}

/** Writes JSON-like data with one item to a line, so that a diff shows each gain and loss alone. */
export function writeValue(writer: CodeBlockWriter, value: unknown): void {
  const lines: string[] = []
  const add = (indent: string, label: string, item: unknown, end: string): void => {
    if (typeof item !== "object" || item === null) {
      lines.push(`${indent}${label}${typeof item === "string" ? literal(item) : String(item)}${end}`)
      return
    }
    const list = Array.isArray(item)
    const [open, close] = list ? "[]" : "{}"
    const entries = Object.entries(item)
    lines.push(`${indent}${label}${open}${entries.length === 0 ? close + end : ""}`)
    for (const [key, child] of entries) add(`${indent}  `, list ? "" : `${propertyKey(key)}: `, child, ",")
    if (entries.length > 0) lines.push(`${indent}${close}${end}`)
  }
  add("", "", value, "")
  writer.write(lines.join("\n"))
}
