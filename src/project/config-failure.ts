import { readFileSync } from "node:fs"
import { dirname, sep } from "node:path"
import { fileURLToPath } from "node:url"
import { PROBLEMS_SHOWN, type Problem } from "../runtime/problems.js"
import { quote } from "../runtime/text.js"
import { Locator } from "./locate.js"
import { type Finding, type Position, ProjectError } from "./project-error.js"
import { parseModule } from "./syntax.js"

/** The folder of toolcrib's own code, in which a user's mistake never lies. */
export const OWN_CODE = dirname(dirname(fileURLToPath(import.meta.url))) + sep

/** Tells whatever loading `config` threw by file, line and column. */
export function configFailure(config: string, thrown: unknown): ProjectError {
  const error: Error & { problems?: readonly Problem[] } =
    thrown instanceof Error ? thrown : new Error(String(thrown))
  const { file, line } = callerIn(error.stack ?? "") ?? { file: config }
  if (!Array.isArray(error.problems)) return new ProjectError([otherFailure(error, { file, line })])

  const locator = locatorFor(file)
  const findings = error.problems.slice(0, PROBLEMS_SHOWN).map((problem): Finding => {
    const { agent, ...spot } = locator?.find(problem, line) ?? { line, agent: undefined }
    // A role does not know whose it is, but the syntax around it does.
    const message = agent
      ? problem.message.replace(/ in a role$/, () => ` in agent ${quote(agent)}`)
      : problem.message
    return { file, ...spot, message, hint: problem.hint }
  })
  const more = error.problems.length - findings.length
  return new ProjectError(more > 0 ? [...findings, { file, message: `and ${more} more` }] : findings)
}

function callerIn(stack: string): Position | undefined {
  for (const [, path = "", line] of stack.matchAll(
    /^ +at (?:async )?(?:[^(/]*\()?((?:file:|\/|\w:[\\/]).*):(\d+):\d+\)?$/gm,
  )) {
    const file = path.startsWith("file:") ? fileURLToPath(path) : path
    if (!file.startsWith(OWN_CODE) && !/[\\/]node_modules[\\/]/.test(file))
      return { file, line: Number(line) }
  }
  return undefined
}

export function locatorFor(file: string): Locator | undefined {
  try {
    return new Locator(parseModule(readFileSync(file, "utf8").replace(/^\uFEFF/, "")))
  } catch {
    return undefined
  }
}

function otherFailure(error: Error, position: Position): Finding {
  // jiti ends a syntax error's message with the place, its column counted from 0.
  const [, message, file, line, column] = /^(.*?)\s*\n (.+):(\d+):(\d+)$/s.exec(error.message) ?? []
  if (message && file) return { file, line: Number(line), column: Number(column) + 1, message }
  const [first = ""] = error.message.split("\n")
  const [, missing] = /^Cannot find (?:module|package) '(toolcrib|[@~#]\/)/.exec(first) ?? []
  const advice =
    missing === "toolcrib"
      ? "Run npm install toolcrib."
      : "Add it to paths in tsconfig.json, or use a relative path."
  const hint = missing && advice
  return { ...position, message: first, hint }
}
