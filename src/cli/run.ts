import type * as Effect from "effect/Effect"
import { ProjectError } from "../project/project-error.js"
import { InputError, type ToolcribError } from "../runtime/errors.js"
import { printable } from "../runtime/text.js"
import type { Output } from "./output.js"

/** 0: fine. 1: something is wrong with the policy or files, or differs. 2: the command could not run. `run` gives its host's. */
export type ExitCode = number

export type Outcome = Effect.Effect<ExitCode, ToolcribError>

/** The options that every command takes. */
export interface GlobalOptions {
  readonly config?: string
}

/** Runs a command, and keeps its exit code for `main` to give. */
export type Run = (command: Outcome) => Promise<void>

/** Tells a tagged error on stderr, and gives the exit code that it calls for. */
export function report(error: ToolcribError, err: Output): ExitCode {
  if (error instanceof ProjectError) {
    for (const finding of error.findings) err.say(err.finding(finding))
    return 1
  }
  err.say(`${err.colours.red("error:")} ${error.message.split("\n").map(printable).join("\n")}`)
  return error instanceof InputError ? 1 : 2
}
