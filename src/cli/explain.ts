import { resolve } from "node:path"
import * as Effect from "effect/Effect"
import { parseJson } from "../hierarchy/json.js"
import { parseToolConfig } from "../hierarchy/resolve.js"
import { compiled, loadProject } from "../project/config.js"
import { readText } from "../project/files.js"
import { Io } from "../project/io.js"
import { CannotRunError, ProjectError } from "../project/project-error.js"
import { type Explanation, explain, type Question } from "../review/explain.js"
import { grantNamed, toolNamed } from "../review/named.js"
import { InvalidToolConfigError } from "../runtime/errors.js"
import type { Grants } from "../runtime/grant.js"
import { isRecord } from "../runtime/lists.js"
import { PROBLEMS_SHOWN } from "../runtime/problems.js"
import { printable, quote } from "../runtime/text.js"
import { type Output, stdout } from "./output.js"
import { asJson } from "./reports/json.js"
import type { GlobalOptions, Outcome } from "./run.js"

interface ExplainOptions extends GlobalOptions {
  readonly input?: string
  readonly context?: string
  readonly level?: readonly string[]
  readonly connected?: readonly string[]
  readonly format: "text" | "json"
}

export const explainCommand: (agent: string, tool: string, options: ExplainOptions) => Outcome =
  Effect.fnUntraced(function* (agent, tool, options) {
    const { policy, data } = yield* loadProject(options.config)
    const { catalog, grants } = compiled(data)
    const grant = yield* grantNamed(grants, agent)
    const explanation = yield* explain(policy, {
      grant,
      tool: yield* toolNamed(catalog, tool),
      input: yield* readObject("--input", "arguments", options.input),
      context: yield* readObject("--context", "values", options.context),
      cwd: (yield* Io).cwd,
      levels: yield* Effect.forEach(options.level ?? [], (file) => readLevel(file, grants)),
      connections: (options.connected ?? []).map((app) => ({ app, status: "active" })),
    })
    const out = yield* stdout
    const code = options.input === undefined ? null : explanation.code
    out.say(options.format === "json" ? asJson(explanation) : explanationText({ ...explanation, code }, out))
    return 0 as const
  })

function readObject(
  flag: string,
  what: string,
  text: string | undefined,
): Effect.Effect<Question["input"], CannotRunError> {
  if (text === undefined) return Effect.undefined
  return parseJson(text, flag, InvalidToolConfigError).pipe(
    Effect.mapError(({ message }) => new CannotRunError(message)),
    Effect.filterOrFail(
      isRecord,
      (value) => new CannotRunError(`${flag} must be an object of ${what}, not ${quote(value)}.`),
    ),
  )
}

/** A level with no name goes by that of its file. */
const readLevel = Effect.fnUntraced(function* (name: string, grants: Grants) {
  const file = resolve((yield* Io).cwd, name)
  const text = yield* readText(file)
  if (text === undefined) return yield* Effect.fail(new CannotRunError(`found no level file ${name}.`))
  const level = yield* Effect.mapError(
    parseToolConfig(text, grants),
    ({ problems }) =>
      new ProjectError(
        problems.slice(0, PROBLEMS_SHOWN).map(({ message, hint }) => ({ file, message, hint })),
      ),
  )
  return { ...level, name: level.name || name }
})

function explanationText({ agent, tool, verdict, code, reason, chain }: Explanation, out: Output): string {
  const { bold, green, yellow, red } = out.colours
  const colour = { allow: green, confirm: yellow, limited: yellow, deny: red }[verdict]
  return [
    `${bold(colour(verdict))}  ${printable(agent)} calls ${printable(tool)}${code ? `  (code: ${code})` : ""}`,
    out.hanging("", reason),
    "",
    ...chain.map(({ kind, text }) => out.hanging(`  ${kind.padEnd(10)}`, text)),
  ].join("\n")
}
