import { isDeepStrictEqual } from "node:util"
import * as Effect from "effect/Effect"
import type { Project } from "../project/config.js"
import { Files } from "../project/files.js"
import { type CannotRunError, ProjectError } from "../project/project-error.js"
import { emitAgentsModule, GENERATED_MARK, readAgentsModule } from "./agents-module.js"

/** A file that does not say what the policy says. */
export interface StaleFile {
  readonly file: string
  readonly why: string
  readonly text: Effect.Effect<string>
}

export type OutputError = ProjectError | CannotRunError

/** The generated files and agent files that are out of date. Writes nothing. */
export const staleFiles: (project: Project) => Effect.Effect<readonly StaleFile[], OutputError> =
  Effect.fnUntraced(function* (project: Project) {
    const stale = yield* staleModule(project)
    if (Object.values(project.policy.agents).every((agent) => agent.agentFile === undefined)) return stale
    // Loaded here, so that a policy with no agent file does not pay for the YAML parser.
    const { staleAgentFiles } = yield* Effect.promise(() => import("./agent-files.js"))
    return [...stale, ...(yield* staleAgentFiles(project))]
  })

const staleModule: (project: Project) => Effect.Effect<readonly StaleFile[], OutputError> = Effect.fnUntraced(
  function* ({ agentsModule: file, data }: Project) {
    const before = yield* (yield* Files).read(file)
    const text = emitAgentsModule(data)
    if (before === undefined) return [{ file, why: "has not been generated", text }]
    const granted = readAgentsModule(before)
    if (isDeepStrictEqual(granted, JSON.parse(JSON.stringify(data)))) return []
    if (before.trim() !== "" && !before.includes(GENERATED_MARK) && !before.includes("defineGrants(")) {
      const hint = "Move it, or set out in the policy to another folder."
      return yield* Effect.fail(
        new ProjectError([{ file, message: "toolcrib did not write this file", hint }]),
      )
    }
    return [
      {
        file,
        why: granted ? "does not grant what the policy grants" : "was changed by hand, or is damaged",
        text,
      },
    ]
  },
)

/** Brings the generated files up to date, and names those it wrote. All texts are made before any is written. */
export const generate: (project: Project) => Effect.Effect<readonly string[], OutputError> =
  Effect.fnUntraced(function* (project: Project) {
    const files = yield* Files
    const stale = yield* staleFiles(project)
    const made = yield* Effect.forEach(stale, ({ file, text }) =>
      Effect.map(text, (content) => ({ file, content })),
    )
    yield* Effect.forEach(made, ({ file, content }) => files.write(file, content))
    return stale.map(({ file }) => file)
  })
