import { statSync } from "node:fs"
import { dirname, relative, resolve } from "node:path"
import * as Effect from "effect/Effect"
import { Io } from "../project/io.js"
import { type LintResult, lint } from "../review/lint.js"
import { quoteAll } from "../runtime/text.js"
import { HOSTS } from "./hosts.js"
import { count, type Output, stdout } from "./output.js"
import { asJson } from "./reports/json.js"
import type { GlobalOptions } from "./run.js"

interface LintFlags extends GlobalOptions {
  readonly format?: "text" | "json"
  readonly strict?: boolean
  readonly out?: string
}

const LINTS = HOSTS.flatMap((host) => host.lint ?? [])

export const lintCommand = Effect.fnUntraced(function* (paths: readonly string[], flags: LintFlags) {
  const { cwd } = yield* Io
  const out = yield* stdout
  const folder = flags.config === undefined ? cwd : dirname(resolve(cwd, flags.config))
  const typed = new Map(paths.map((path) => [resolve(cwd, path), path]))
  const linters = yield* Effect.forEach(LINTS, ({ linter }) => Effect.promise(linter))
  const result = yield* lint(
    linters,
    [...typed.keys()],
    { folder, out: flags.out && resolve(cwd, flags.out) },
    (path) =>
      statSync(path).isDirectory()
        ? `found no settings or agent file in ${typed.get(path)}`
        : `${path} is neither ${LINTS.flatMap(({ kinds }) => kinds).join(" nor ")}`,
  )
  out.say(flags.format === "json" ? asJson(withShortPaths(result, cwd)) : asText(result, out))
  return result.findings.some(({ severity }) => flags.strict || severity === "error") ? 1 : 0
})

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
    return `Nothing to check: found no settings or agent file in a ${LINTS.map(({ folder }) => folder).join(" or ")} folder.`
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
