import { statSync } from "node:fs"
import { dirname, relative, resolve, sep } from "node:path"
import * as Effect from "effect/Effect"
import { Io } from "../project/io.js"
import { lintAndFix } from "../review/fix.js"
import { type LintFinding, type LintResult, lint } from "../review/lint.js"
import { printable, quoteAll } from "../runtime/text.js"
import { HOSTS } from "./hosts.js"
import { count, type Output, stdout } from "./output.js"
import { asJson } from "./reports/json.js"
import type { GlobalOptions } from "./run.js"

interface LintFlags extends GlobalOptions {
  readonly format?: "text" | "json" | "github"
  readonly strict?: boolean
  readonly fix?: boolean
  readonly out?: string
}

type Outcome = LintResult & { readonly fixed?: readonly LintFinding[] }

const LINTS = HOSTS.flatMap((host) => host.lint ?? [])
const NO_FILE = "found no settings, agent, skill or command"

export const lintCommand = Effect.fnUntraced(function* (paths: readonly string[], flags: LintFlags) {
  const { cwd, env } = yield* Io
  const out = yield* stdout
  const folder = flags.config === undefined ? cwd : dirname(resolve(cwd, flags.config))
  const typed = new Map(paths.map((path) => [resolve(cwd, path), path]))
  const linters = yield* Effect.forEach(LINTS, ({ linter }) => Effect.promise(linter))
  const linting = lint(
    linters,
    [...typed.keys()],
    { folder, out: flags.out && resolve(cwd, flags.out), home: env.HOME ?? env.USERPROFILE },
    (path) =>
      statSync(path).isDirectory()
        ? `${NO_FILE} in ${typed.get(path)}`
        : `${path} is neither ${LINTS.flatMap(({ kinds }) => kinds).join(" nor ")}`,
  )
  const result: Outcome = yield* flags.fix ? lintAndFix(linting) : linting
  if (flags.format === "json") out.say(asJson(asData(result, cwd)))
  else if (flags.format === "github") out.say(asAnnotations(result, env.GITHUB_WORKSPACE || cwd))
  else out.say(asText(result, out))
  return result.findings.some(({ severity }) => flags.strict || severity === "error") ? 1 : 0
})

function asData({ files, findings, fixed, skipped, ...rest }: Outcome, cwd: string): object {
  const short = (file: string): string => relative(cwd, file)
  const placed = ({ fix, ...finding }: LintFinding): object => ({
    ...finding,
    file: short(finding.file),
    ...(fix && { fixable: true }),
  })
  return {
    files: files.map(short),
    findings: findings.map(placed),
    ...(fixed && { fixed: fixed.map(placed) }),
    skipped: skipped.map(short),
    ...rest,
  }
}

/** GitHub Actions' workflow commands. No text from a file stands outside one, where it could be taken for another. */
function asAnnotations(result: Outcome, repository: string): string {
  const escaped = (text: string, special: RegExp): string =>
    printable(text.replace(special, encodeURIComponent))
  const annotations = result.findings.map(({ file, line, column, severity, message, hint }) => {
    const path = escaped(relative(repository, file).replaceAll(sep, "/"), /[%\r\n:,]/g)
    const place = [`file=${path}`, line && `line=${line}`, column && `col=${column}`].filter(Boolean)
    const text = escaped(hint ? `${message}\n${hint}` : message, /[%\r\n]/g)
    return `::${severity} ${place.join(",")},title=toolcrib lint::${text}`
  })
  return [...annotations, verdictOf(result)].join("\n")
}

function verdictOf({ files, findings, fixed, skipped }: Outcome): string {
  if (files.length === 0)
    return `Nothing to check: ${NO_FILE} in a ${LINTS.map(({ folder }) => folder).join(" or ")} folder.`
  const errors = findings.filter(({ severity }) => severity === "error").length
  const fixable = findings.filter(({ fix }) => fix).length
  const found =
    findings.length > 0
      ? `${count(errors, "error")} and ${count(findings.length - errors, "warning")}`
      : "No problems"
  const verdict = `${found} in ${count(files.length - skipped.length, "file")}.`
  if (fixed) return `Fixed ${fixed.length}. ${verdict}`
  return fixable > 0 ? `${verdict} --fix mends ${fixable}.` : verdict
}

function asText(result: Outcome, out: Output): string {
  const { findings, fixed = [], skipped, unknownServers, unsyncedServers } = result
  const told = [
    ...fixed.map((finding) => ({ ...finding, message: `fixed: ${finding.message}` })),
    ...findings.map((finding) => ({ ...finding, message: `${finding.severity}: ${finding.message}` })),
  ]
  return [
    ...told.map((finding) => out.finding(finding)),
    ...(told.length > 0 ? [""] : []),
    verdictOf(result),
    ...(skipped.length > 0
      ? [`Skipped, as no agent or skill: ${skipped.map((file) => out.path(file)).join(", ")}.`]
      : []),
    ...(unknownServers.length > 0
      ? [`Not checked, since .mcp.json does not have them: ${quoteAll(unknownServers)}.`]
      : []),
    ...(unsyncedServers.length > 0
      ? [`To check the tools of ${quoteAll(unsyncedServers)} too, run toolcrib sync.`]
      : []),
  ].join("\n")
}
