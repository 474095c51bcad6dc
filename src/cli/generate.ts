import * as Effect from "effect/Effect"
import { staleModule } from "../codegen/outputs.js"
import { loadProject } from "../project/config.js"
import { writeText } from "../project/files.js"
import { ProjectError } from "../project/project-error.js"
import { OBSERVING_NOTICE } from "../review/observing.js"
import { HOSTS } from "./hosts.js"
import { count, stdout } from "./output.js"
import type { GlobalOptions } from "./run.js"

const inspect = Effect.fnUntraced(function* ({ config }: GlobalOptions) {
  const project = yield* loadProject(config)
  const all = yield* Effect.all([
    staleModule(project),
    ...HOSTS.flatMap((host) => host.staleFiles?.(project) ?? []),
  ])
  const { agents, registry, mode } = project.policy
  if (mode === "observe") (yield* stdout).say(OBSERVING_NOTICE)
  const summary = `${count(Object.keys(agents).length, "agent")}, ${count(registry.all.size, "tool")}`
  return { stale: all.flat(), summary }
})

export const generateCommand = Effect.fnUntraced(function* (options: GlobalOptions) {
  const out = yield* stdout
  const { stale, summary } = yield* inspect(options)
  // All texts are made before any is written.
  const writes = yield* Effect.forEach(stale, ({ file, text }) =>
    Effect.map(text, (made) => writeText(file, made)),
  )
  yield* Effect.all(writes)
  const done = stale.length > 0 ? `Wrote ${stale.map(({ file }) => out.path(file)).join(", ")}` : "Up to date"
  out.say(`${done} (${summary}).`)
  return 0 as const
})

export const checkCommand = Effect.fnUntraced(function* (options: GlobalOptions) {
  const out = yield* stdout
  const { stale, summary } = yield* inspect(options)
  const findings = stale.map((finding) => ({ ...finding, hint: "Run toolcrib generate." }))
  if (findings.length > 0) return yield* Effect.fail(new ProjectError(findings))
  out.say(`Up to date (${summary}).`)
  return 0 as const
})
