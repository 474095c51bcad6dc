import { dirname, relative, resolve } from "node:path"
import * as Effect from "effect/Effect"
import { CLAUDE_FOLDER, claudeFilesAt, claudeRoot } from "../project/claude-folder.js"
import { Io } from "../project/io.js"
import { CannotRunError } from "../project/project-error.js"
import { type LintResult, lint } from "../review/lint/lint.js"
import { quoteAll } from "../runtime/text.js"
import { count, type Output, stdout } from "./output.js"
import { asJson } from "./reports/json.js"
import type { GlobalOptions, Outcome } from "./run.js"

export interface LintFlags extends GlobalOptions {
  readonly format?: "text" | "json"
  readonly strict?: boolean
  readonly out?: string
}

export const lintCommand: (paths: readonly string[], flags: LintFlags) => Outcome = Effect.fnUntraced(
  function* (paths: readonly string[], { config, format, strict, out: generated }: LintFlags) {
    const { cwd } = yield* Io
    const out = yield* stdout
    const root = claudeRoot(config === undefined ? cwd : dirname(resolve(cwd, config)))
    const found = yield* Effect.forEach(paths.length > 0 ? paths : [root], (path) =>
      claudeFilesAt(resolve(cwd, path)),
    )
    const empty = paths.find((_, at) => found[at]?.length === 0)
    if (empty !== undefined)
      return yield* Effect.fail(new CannotRunError(`found no settings or agent file in ${empty}`))

    const result = yield* lint([...new Set(found.flat())], {
      root,
      out: generated && resolve(cwd, generated),
    })
    out.say(format === "json" ? asJson(withShortPaths(result, cwd)) : asText(result, out))
    return result.findings.some(({ severity }) => strict || severity === "error") ? 1 : 0
  },
)

function withShortPaths({ files, findings, skipped, ...rest }: LintResult, cwd: string): LintResult {
  const short = (file: string): string => relative(cwd, file)
  const placed = findings.map((finding) => ({ ...finding, file: short(finding.file) }))
  return { files: files.map(short), findings: placed, skipped: skipped.map(short), ...rest }
}

function asText(
  { files, findings, skipped, unknownServers, unsyncedServers }: LintResult,
  out: Output,
): string {
  if (files.length === 0)
    return `Nothing to check: found no settings or agent file in a ${CLAUDE_FOLDER} folder.`
  const errors = findings.filter(({ severity }) => severity === "error").length
  const verdict =
    findings.length > 0
      ? `${count(errors, "error")} and ${count(findings.length - errors, "warning")}`
      : "No problems"
  return [
    ...findings.map((finding) =>
      out.finding({ ...finding, message: `${finding.severity}: ${finding.message}` }),
    ),
    ...(findings.length > 0 ? [""] : []),
    `${verdict} in ${count(files.length - skipped.length, "file")}.`,
    ...(skipped.length > 0
      ? [`Skipped, as no agent file: ${skipped.map((file) => out.path(file)).join(", ")}.`]
      : []),
    ...(unknownServers.length > 0
      ? [`Not checked, since .mcp.json does not have them: ${quoteAll(unknownServers)}.`]
      : []),
    ...(unsyncedServers.length > 0
      ? [`To check the tools of ${quoteAll(unsyncedServers)} too, run toolcrib sync.`]
      : []),
  ].join("\n")
}
