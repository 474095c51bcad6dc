import { spawnSync } from "node:child_process"
import { existsSync } from "node:fs"
import { dirname, join } from "node:path"
import { isDeepStrictEqual } from "node:util"
import * as Effect from "effect/Effect"
import { type ParseError, parse } from "jsonc-parser"
import type { OutputError } from "../../codegen/outputs.js"
import { compiled, type Project } from "../../project/config.js"
import { readText } from "../../project/files.js"
import { type Finding, ProjectError } from "../../project/project-error.js"
import type { CompiledGrant } from "../../runtime/compiled-grant.js"
import { OWN_FOLDER } from "../../sinks/project-log.js"
import { type Setting, valueAt } from "../coding/owned-settings.js"
import { readToml, withoutOwnLines } from "../coding/owned-toml.js"
import type { HostFiles } from "../coding/project-files.js"
import { enforcing } from "../coding/unenforceable.js"
import { assertEnforceable } from "./enforceable.js"
import { RIVAL_HINT, RIVAL_HOOK, seesCommands } from "./objections.js"
import {
  CONFIG_FILE,
  HOOKS_FILE,
  hooksFor,
  PROJECT_HOOK,
  START_CHECK,
  START_CHECK_SERVER,
  switchesFor,
} from "./settings.js"
import { isSandboxed } from "./tools.js"

/** Codex still reads this name of `features.hooks`. */
const FORMER_SWITCH = { path: ["features", "codex_hooks"], value: true }

/** What holds `codex`, started in the project with no flags, to the policy's `main`. */
export const projectFiles = Effect.fnUntraced(function* (
  project: Project,
): Effect.fn.Return<HostFiles, OutputError> {
  const { main, mode } = project.data
  const grant = main === undefined ? undefined : compiled(project.data).grants[main]
  if (!grant) return {}
  yield* enforcing(project, () => assertEnforceable(grant))
  const config = switchesFor(grant).map(({ path, value }): Setting => ({ path, value }))
  if (mode !== "observe") {
    config.push({ path: ["mcp_servers", START_CHECK], value: START_CHECK_SERVER })
    const lifts = yield* liftsIn(dirname(project.config), grant, config)
    if (lifts.length > 0) return yield* Effect.fail(new ProjectError(lifts))
  }
  const hooks = Object.entries(hooksFor(grant, PROJECT_HOOK)).map(
    ([event, value]): Setting => ({ path: ["hooks", event], value, item: true }),
  )
  return { settings: { [CONFIG_FILE]: config, [HOOKS_FILE]: hooks } }
})

/** What else in the project would take the enforcement off. */
const liftsIn = Effect.fnUntraced(function* (
  root: string,
  grant: CompiledGrant,
  settings: readonly Setting[],
): Effect.fn.Return<Finding[], OutputError> {
  const findings: Finding[] = []
  for (const folder of [root, ...configuredBelow(root)]) {
    const [configFile, hooksFile] = [join(folder, CONFIG_FILE), join(folder, HOOKS_FILE)]
    const [configText = "", hooksText = "{}"] = [yield* readText(configFile), yield* readText(hooksFile)]
    // In the project's own file, `generate` puts toolcrib's lines right, or names the key that is in their way.
    const config = yield* Effect.try({
      try: () => readToml(configFile, folder === root ? withoutOwnLines(configText) : configText),
      catch: (error) => error as ProjectError,
    })
    if (!isStrictJson(hooksText))
      findings.push({
        file: hooksFile,
        message: "Codex loads no hook from a file with a byte-order mark, a comment or a trailing comma",
        hint: "Save it as plain JSON.",
      })
    for (const { path, value } of [FORMER_SWITCH, ...(folder === root ? [] : settings)])
      if (!isDeepStrictEqual(valueAt(config, path) ?? value, value))
        findings.push({
          file: configFile,
          message: `${path.join(".")} lifts what enforces the policy`,
          hint: "Remove it.",
        })
    for (const [file, data] of [
      [configFile, config],
      [hooksFile, parse(hooksText)],
    ])
      if (isSandboxed(grant) && hasRival(valueAt(data, ["hooks", "PreToolUse"])))
        findings.push({ file, message: `a PreToolUse hook ${RIVAL_HOOK}`, hint: RIVAL_HINT })
  }
  return findings
})

/** Codex also reads the folders between a repository's top and where it starts. One with a policy of its own is left to that. */
function configuredBelow(root: string): string[] {
  const list = ["ls-files", "-zco", "--exclude-standard", "--", `*/${CONFIG_FILE}`, `*/${HOOKS_FILE}`]
  const files = spawnSync("git", list, { cwd: root, encoding: "utf8" }).stdout?.split("\0") ?? []
  const folders = new Set(files.filter(Boolean).map((file) => join(root, file, "../..")))
  return [...folders].filter((folder) => !existsSync(join(folder, OWN_FOLDER)))
}

function isStrictJson(text: string): boolean {
  const errors: ParseError[] = []
  parse(text, errors, { disallowComments: true, allowEmptyContent: true })
  return errors.length === 0
}

function hasRival(groups: unknown): boolean {
  return [groups ?? []].flat().some((group) => {
    const { matcher, hooks = [] } = Object(group)
    // toolcrib's own may be of another version, which `generate` replaces.
    const isOurs = (command: unknown): boolean => String(command).includes(`${OWN_FOLDER}/`)
    return [hooks]
      .flat()
      .some((hook) => !isOurs(hook?.command) && seesCommands({ matcher, async: hook?.async }))
  })
}
