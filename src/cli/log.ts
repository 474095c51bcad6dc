import { realpathSync } from "node:fs"
import { dirname, join, resolve } from "node:path"
import * as Effect from "effect/Effect"
import { findConfig, loadProject } from "../project/config.js"
import { attempt } from "../project/files.js"
import { Io } from "../project/io.js"
import { CannotRunError } from "../project/project-error.js"
import { reportOn } from "../review/log/report.js"
import { logFiles } from "../sinks/log-format.js"
import { PROJECT_LOG } from "../sinks/project-log.js"
import { stdout } from "./output.js"
import { asJson } from "./reports/json.js"
import { logHtml } from "./reports/log-html.js"
import { logText } from "./reports/log-text.js"
import type { GlobalOptions, Outcome } from "./run.js"

interface LogOptions extends GlobalOptions {
  readonly format: "text" | "json" | "html"
  readonly suggest?: boolean
}

export const logCommand: (named: readonly string[], options: LogOptions) => Outcome = Effect.fnUntraced(
  function* (named, { config, format, suggest = false }) {
    const [{ cwd }, out] = [yield* Io, yield* stdout]
    const usesConfig = suggest || named.length === 0 || findConfig(config, cwd) !== undefined
    const project = usesConfig ? yield* loadProject(config) : undefined

    const usual = join(project ? dirname(project.config) : cwd, PROJECT_LOG)
    const listed =
      named.length > 0
        ? named.map((name) => resolve(cwd, name))
        : yield* attempt(`read ${usual}`, () => logFiles(usual))
    if (listed.length === 0) {
      const advice = `Give a guard onDecision: fileSink("${PROJECT_LOG}"), or name a log.`
      return yield* Effect.fail(new CannotRunError(`found no ${out.path(usual)}. ${advice}`))
    }
    // A file that is named twice counts once.
    const files = new Map<string, string>()
    for (const file of listed)
      files.set(yield* attempt(`read ${out.path(file)}`, () => realpathSync(file)), file)

    const report = {
      files: Array.from(files.values(), (file) => out.path(file)),
      ...(yield* reportOn([...files.values()], project, suggest)),
    }
    out.say({ text: logText, json: asJson, html: logHtml }[format](report, out))
    return 0 as const
  },
)
