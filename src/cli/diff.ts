import * as Effect from "effect/Effect"
import { compiled, loadProject } from "../project/config.js"
import { readCommitted } from "../review/committed.js"
import { changesBetween } from "../review/diff.js"
import { stdout } from "./output.js"
import { diffMarkdown, diffText } from "./reports/diff.js"
import { asJson } from "./reports/json.js"
import type { GlobalOptions, Outcome } from "./run.js"

interface DiffOptions extends GlobalOptions {
  readonly format: "text" | "json" | "markdown"
}

export const diffCommand: (ref: string, options: DiffOptions) => Outcome = Effect.fnUntraced(function* (
  ref,
  { config, format },
) {
  const project = yield* loadProject(config)
  const { commit, file, data } = yield* readCommitted(project, ref)
  const changes = changesBetween(compiled(data ?? { sources: [], agents: {} }), compiled(project.data))
  const out = yield* stdout
  const print = { text: diffText, json: asJson, markdown: diffMarkdown }[format]
  out.say(print({ ref, commit, file, found: data !== undefined, ...changes }, out))
  return changes.gains.length > 0 ? 1 : 0
})
