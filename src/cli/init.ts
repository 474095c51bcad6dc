import { dirname, resolve } from "node:path"
import * as Effect from "effect/Effect"
import { loadProject } from "../project/config.js"
import { readText, writeText } from "../project/files.js"
import { Io } from "../project/io.js"
import { type Finding, ProjectError } from "../project/project-error.js"
import { CONFIG_NAME } from "../registry/protected-files.js"
import { printable } from "../runtime/text.js"
import { staleFiles } from "./generate.js"
import { HOSTS } from "./hosts.js"
import { count, stdout } from "./output.js"
import type { GlobalOptions } from "./run.js"

export const initCommand = Effect.fnUntraced(function* ({ config }: GlobalOptions) {
  const out = yield* stdout
  const file = resolve((yield* Io).cwd, config ?? CONFIG_NAME)
  if ((yield* readText(file)) !== undefined)
    return yield* Effect.fail(new ProjectError([{ file, message: "already exists, and was left as it is" }]))

  const configs = yield* Effect.all(HOSTS.flatMap((host) => host.firstConfig?.(dirname(file)) ?? []))
  const {
    text,
    adopted,
    above,
    findings = {},
    notes = [],
  } = configs.reduce((best, next) => (next.adopted && !best.adopted ? next : best))
  yield* writeText(file, text)

  const tell = (heading: string, own: readonly Finding[]): void => {
    if (own.length > 0) out.say([heading, ...own.map((finding) => out.finding(finding)), ""].join("\n"))
  }
  for (const [heading, own] of Object.entries(findings)) tell(heading, own)
  for (const note of notes) out.say(`${out.hanging("", note)}\n`)
  if (adopted) tell("generate will refuse to run until these are settled:", yield* refusalsOf(file))
  const some = adopted && adopted.agents < adopted.of ? `${adopted.agents} of ` : ""
  const from = adopted ? ` with ${some}${count(adopted.of, "agent")} from ${out.path(adopted.folder)}` : ""
  out.say(`Wrote ${out.path(file)}${from}. Edit it, then run toolcrib generate.`)
  if (above?.files)
    out.say(
      `It leaves out ${count(above.files, "agent file")} above, in ${out.path(above.folder)}. ` +
        `To start from those, delete it and run toolcrib init in ${printable(above.root)}.`,
    )
  return 0 as const
})

/** Something beside the agent files may stand in the way, such as a setting that would lift the enforcement. */
function refusalsOf(file: string): Effect.Effect<readonly Finding[]> {
  return Effect.match(Effect.flatMap(loadProject(file), staleFiles), {
    onSuccess: () => [],
    onFailure: (error) =>
      error instanceof ProjectError ? error.findings : [{ file, message: error.message }],
  })
}
