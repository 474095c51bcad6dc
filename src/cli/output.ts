import { relative } from "node:path"
import { Help } from "commander"
import type * as Effect from "effect/Effect"
import { createColors } from "picocolors"
import { Io, type OutputStream } from "../project/io.js"
import type { Finding } from "../project/project-error.js"
import { printable } from "../runtime/text.js"

const help = Object.assign(new Help(), { minWidthToWrap: 1 })

/** One of a command's two output streams, and how text is laid out for it. */
export class Output {
  /** On only when the stream is a terminal that wants them. */
  readonly colours: ReturnType<typeof createColors>
  readonly width: number

  constructor(
    private readonly stream: OutputStream,
    private readonly io: Io,
  ) {
    this.colours = createColors(stream.isTTY === true && !io.env.NO_COLOR && io.env.TERM !== "dumb")
    this.width = Math.max(60, stream.columns || 80)
  }

  say(text: string): void {
    this.stream.write(`${text}\n`)
  }

  /** A path as the user would type it here. */
  path(file: string): string {
    return printable(relative(this.io.cwd, file) || ".")
  }

  finding({ file, line, column, message, hint }: Finding): string {
    const { cyan, dim } = this.colours
    const position = [this.path(file), line, line && column].filter(Boolean).join(":")
    return `${cyan(position)}  ${printable(message)}${hint ? `\n  ${dim(printable(hint))}` : ""}`
  }

  /** `lead`, then `text` made printable and wrapped to the terminal, each line starting under the first. */
  hanging(lead: string, text: string): string {
    const indent = help.displayWidth(lead)
    const wrapped = help.boxWrap(printable(text), this.width - indent)
    return lead + wrapped.replaceAll("\n", `\n${" ".repeat(indent)}`)
  }
}

export const stdout: Effect.Effect<Output> = Io.useSync((io) => new Output(io.stdout, io))
export const stderr: Effect.Effect<Output> = Io.useSync((io) => new Output(io.stderr, io))

export function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? "" : "s"}`
}
