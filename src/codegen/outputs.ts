import { isDeepStrictEqual } from "node:util"
import * as Effect from "effect/Effect"
import type { Project } from "../project/config.js"
import { readText } from "../project/files.js"
import { type CannotRunError, type Finding, ProjectError } from "../project/project-error.js"
import { emitAgentsModule, GENERATED_MARK, readAgentsModule } from "./agents-module.js"

/** A file that does not say what the policy says. */
export interface StaleFile extends Finding {
  /** `undefined` if it must go. */
  readonly text: Effect.Effect<string | undefined>
}

export type OutputError = ProjectError | CannotRunError

/** The generated module, if it is out of date. Writes nothing. */
export const staleModule = Effect.fnUntraced(function* ({
  agentsModule: file,
  data,
}: Project): Effect.fn.Return<readonly StaleFile[], OutputError> {
  const before = yield* readText(file)
  const text = emitAgentsModule(data)
  if (before === undefined) return [{ file, message: "has not been generated", text }]
  const granted = readAgentsModule(before)
  if (isDeepStrictEqual(granted, JSON.parse(JSON.stringify(data)))) return []
  if (before.trim() !== "" && !before.includes(GENERATED_MARK) && !before.includes("defineGrants(")) {
    const hint = "Move it, or set out in the policy to another folder."
    return yield* Effect.fail(new ProjectError([{ file, message: "toolcrib did not write this file", hint }]))
  }
  const message = granted ? "does not grant what the policy grants" : "was changed by hand, or is damaged"
  return [{ file, message, text }]
})
