import { relative } from "node:path"
import { createColors } from "picocolors"
import type { Finding } from "../project/project-error.js"
import { printable } from "../runtime/text.js"

/** Colours that are on only when `stream` is a terminal that wants them. */
export function coloursFor(stream: NodeJS.WriteStream): ReturnType<typeof createColors> {
  return createColors(stream.isTTY === true && !process.env.NO_COLOR && process.env.TERM !== "dumb")
}

/** A path as the user would type it here. */
export function shortPath(file: string): string {
  return printable(relative(process.cwd(), file) || ".")
}

export function say(text: string): void {
  process.stdout.write(`${text}\n`)
}

export function complain(text: string): void {
  process.stderr.write(`${text}\n`)
}

export function formatFinding(
  { file, line, column, message, hint }: Finding,
  stream: NodeJS.WriteStream,
): string {
  const { cyan, dim } = coloursFor(stream)
  const position = [shortPath(file), line, line && column].filter(Boolean).join(":")
  return `${cyan(position)}  ${printable(message)}${hint ? `\n  ${dim(printable(hint))}` : ""}`
}

export function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? "" : "s"}`
}
