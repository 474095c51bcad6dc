import * as Effect from "effect/Effect"
import { ProjectError } from "../project/project-error.js"
import { InputError, type ToolcribError } from "../runtime/errors.js"
import { printable } from "../runtime/text.js"
import { coloursFor, complain, formatFinding } from "./output.js"

/** 0: fine. 1: something is wrong with the policy or files, or differs. 2: the command could not run. */
export type ExitCode = 0 | 1 | 2

export type Outcome = Effect.Effect<ExitCode, ToolcribError>

/** The options that every command takes. */
export interface GlobalOptions {
  readonly config?: string
}

/** Runs a command to its exit code. A tagged error is told without a stack; anything else is our own fault. */
export async function run(command: Outcome): Promise<void> {
  process.exitCode = await Effect.runPromise(
    Effect.catch(command, (error) => Effect.sync(() => report(error))),
  )
}

/** Tells a tagged error on stderr, and gives the exit code that it calls for. */
export function report(error: ToolcribError): ExitCode {
  if (error instanceof ProjectError) {
    for (const finding of error.findings) complain(formatFinding(finding, process.stderr))
    return 1
  }
  complain(
    `${coloursFor(process.stderr).red("error:")} ${error.message.split("\n").map(printable).join("\n")}`,
  )
  return error instanceof InputError ? 1 : 2
}
