import { existsSync } from "node:fs"
import { dirname, join } from "node:path"
import * as Effect from "effect/Effect"
import { type StaleFile, staleModule } from "../codegen/outputs.js"
import { loadProject, type Project } from "../project/config.js"
import { removeFile, writeText } from "../project/files.js"
import { ProjectError } from "../project/project-error.js"
import { OBSERVING_NOTICE } from "../review/observing.js"
import { groupBy } from "../runtime/lists.js"
import { OWN_FOLDER } from "../sinks/project-log.js"
import { HOSTS } from "./hosts.js"
import { count, stdout } from "./output.js"
import type { GlobalOptions } from "./run.js"

/** Every generated file that is out of date. */
export const staleFiles = Effect.fnUntraced(function* (project: Project) {
  // A policy that never had hosts does not pay for their code.
  const hasHosts = project.data.hosts !== undefined || existsSync(join(dirname(project.config), OWN_FOLDER))
  const hostFiles = Effect.flatMap(
    Effect.promise(() => import("../hosts/coding/project-files.js")),
    ({ staleHostFiles }) => staleHostFiles(project, HOSTS),
  )
  const all = yield* Effect.all([
    staleModule(project),
    ...HOSTS.flatMap((host) => host.staleFiles?.(project) ?? []),
    ...(hasHosts ? [hostFiles] : []),
  ])
  return all.flat()
})

export function mustBeCurrent(stale: readonly StaleFile[]): Effect.Effect<void, ProjectError> {
  const findings = stale.map((finding) => ({ ...finding, hint: "Run toolcrib generate." }))
  return findings.length > 0 ? Effect.fail(new ProjectError(findings)) : Effect.void
}

const inspect = Effect.fnUntraced(function* ({ config }: GlobalOptions) {
  const project = yield* loadProject(config)
  const stale = yield* staleFiles(project)
  const { agents, registry, mode } = project.policy
  if (mode === "observe") (yield* stdout).say(OBSERVING_NOTICE)
  const summary = `${count(Object.keys(agents).length, "agent")}, ${count(registry.all.size, "tool")}`
  return { project, stale, summary }
})

export const generateCommand = Effect.fnUntraced(function* (options: GlobalOptions) {
  const out = yield* stdout
  const { project, stale, summary } = yield* inspect(options)
  // All texts are made before any is written.
  const made = yield* Effect.forEach(stale, ({ file, text }) =>
    Effect.map(text, (own) => ({ file, text: own })),
  )
  for (const { file, text } of made) yield* text === undefined ? removeFile(file) : writeText(file, text)
  const byVerb = groupBy(made, ({ text }) => (text === undefined ? "Removed" : "Wrote"))
  const lists = [...byVerb].map(
    ([verb, files]) => `${verb} ${files.map(({ file }) => out.path(file)).join(", ")}`,
  )
  out.say(`${lists.join(". ") || "Up to date"} (${summary}).`)
  const changed = made.length > 0 ? HOSTS.filter(({ name }) => project.data.hosts?.includes(name)) : []
  for (const notice of changed.flatMap((host) => host.notice?.(project) ?? []))
    out.say(out.hanging("", notice))
  return 0 as const
})

export const checkCommand = Effect.fnUntraced(function* (options: GlobalOptions) {
  const out = yield* stdout
  const { stale, summary } = yield* inspect(options)
  yield* mustBeCurrent(stale)
  out.say(`Up to date (${summary}).`)
  return 0 as const
})
