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

/**
 * Writes JSON-like data with one item to a line, so that a diff shows each gain and loss alone. ts-morph's
 * `Writers.object` puts no comma after the last.
 */
export function writeValue(writer: CodeBlockWriter, value: unknown): CodeBlockWriter {
  if (typeof value === "string") return writer.write(literal(value))
  if (typeof value !== "object" || value === null) return writer.write(String(value))
  const isList = Array.isArray(value)
  return writeEntries(writer, isList ? "[]" : "{}", Object.entries(value), ([key, item]) =>
    writeValue(isList ? writer : writer.write(`${propertyKey(key)}: `), item),
  )
}

/** Writes each entry on a line of its own, between the two `brackets`. */
export function writeEntries<Entry>(
  writer: CodeBlockWriter,
  brackets: "[]" | "{}",
  entries: readonly Entry[],
  write: (entry: Entry) => CodeBlockWriter,
): CodeBlockWriter {
  if (entries.length === 0) return writer.write(brackets)
  const writeAll = (): void => {
    for (const entry of entries) write(entry).write(",").newLine()
  }
  return writer.write(brackets.charAt(0)).indent(writeAll).write(brackets.charAt(1))
}
