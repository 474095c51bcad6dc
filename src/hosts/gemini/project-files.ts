import { dirname, join } from "node:path"
import * as Effect from "effect/Effect"
import type { OutputError } from "../../codegen/outputs.js"
import { compiled, type Project } from "../../project/config.js"
import { readText } from "../../project/files.js"
import { ProjectError } from "../../project/project-error.js"
import type { HostFiles } from "../coding/project-files.js"
import { enforcing } from "../coding/unenforceable.js"
import { mcpNames } from "./names.js"
import { policyFiles } from "./policy-files.js"
import { LIFTING_VARIABLES, ownSettings, POLICIES, readSettings } from "./settings.js"
import { SETTINGS } from "./skipped-hook.js"

export const projectFiles = Effect.fnUntraced(function* (
  project: Project,
): Effect.fn.Return<HostFiles, OutputError> {
  const { data } = project
  const root = dirname(project.config)
  const { mcpServers } = yield* readSettings(join(root, SETTINGS))
  yield* checkEnvFile(join(root, ".gemini/.env"))

  const { catalog, grants } = compiled(data)
  const all = Object.values(grants)
  const enforces = data.mode !== "observe"
  const main = enforces && data.main !== undefined ? grants[data.main] : undefined
  const names = mcpNames(catalog)
  if (enforces) yield* enforcing(project, () => all.map((grant) => names.granted(grant)))
  const files = main ? policyFiles(main, Object.keys(mcpServers ?? {})) : {}
  return {
    files: Object.fromEntries(Object.entries(files).map(([name, text]) => [`${POLICIES}/${name}`, text])),
    settings: { [SETTINGS]: ownSettings(data, all) },
  }
})

/** No setting keeps a variable of this file from Gemini. */
const checkEnvFile = Effect.fnUntraced(function* (file: string): Effect.fn.Return<void, OutputError> {
  const findings = ((yield* readText(file)) ?? "").split(/\r\n?|\n/).flatMap((text, at) => {
    const [, name = ""] = /^\s*(?:export\s+)?(\w+)\s*[=:]/.exec(text) ?? []
    const message = `${name} can lift what toolcrib enforces on Gemini`
    return LIFTING_VARIABLES.includes(name) ? [{ file, line: at + 1, message, hint: "Remove it." }] : []
  })
  if (findings.length > 0) yield* Effect.fail(new ProjectError(findings))
})
