import * as Effect from "effect/Effect"
import { generate, staleFiles } from "../codegen/outputs.js"
import { loadProject, type Project } from "../project/config.js"
import { ProjectError } from "../project/project-error.js"
import { count, stdout } from "./output.js"
import type { GlobalOptions, Outcome } from "./run.js"

function summary({ policy }: Project): string {
  return `${count(Object.keys(policy.agents).length, "agent")}, ${count(policy.registry.all.size, "tool")}`
}

export const generateCommand: (options: GlobalOptions) => Outcome = Effect.fnUntraced(function* ({
  config,
}: GlobalOptions) {
  const project = yield* loadProject(config)
  const written = yield* generate(project)
  const out = yield* stdout
  const done = written.length > 0 ? `Wrote ${written.map((file) => out.path(file)).join(", ")}` : "Up to date"
  out.say(`${done} (${summary(project)}).`)
  return 0 as const
})

export const checkCommand: (options: GlobalOptions) => Outcome = Effect.fnUntraced(function* ({
  config,
}: GlobalOptions) {
  const project = yield* loadProject(config)
  const stale = yield* staleFiles(project)
  const findings = stale.map(({ file, why }) => ({ file, message: why, hint: "Run toolcrib generate." }))
  if (findings.length > 0) return yield* Effect.fail(new ProjectError(findings))
  const out = yield* stdout
  out.say(`Up to date (${summary(project)}).`)
  return 0 as const
})
