import * as Effect from "effect/Effect"
import { Files } from "../../project/files.js"
import { CannotRunError, ProjectError } from "../../project/project-error.js"
import { isRecord } from "../../runtime/lists.js"
import { quote } from "../../runtime/text.js"
import { readJson } from "../json-text.js"
import { LARGEST_MESSAGE } from "../message.js"
import type { EntryContext, ServerEntry } from "../server-entry.js"
import { type Definition, listTools } from "../tool-list.js"

const STDERR_LINES = 10
const LONGEST_LINE = 300

type Tools = Effect.Effect<readonly Definition[], ProjectError | CannotRunError>

/** The tools of one entry: from its `toolsFile`, or else from the server. */
export const fetchTools: (entry: ServerEntry, context: EntryContext, seconds: number) => Tools =
  Effect.fnUntraced(function* (entry: ServerEntry, context: EntryContext, seconds: number) {
    const file = yield* entry.toolsFile(context)
    if (file !== undefined) return yield* savedTools(file)
    const server = yield* entry.upstream(context)
    const { askServer } = yield* Effect.promise(() => import("./ask-server.js"))
    const answer = yield* Effect.tryPromise({
      try: () => askServer(server, seconds),
      catch: (error) => new CannotRunError(context.secrets.hide((error as Error).message)),
    })
    if (answer.tools) return answer.tools

    const lines = context.secrets
      .hide(answer.stderr)
      .split(/\r?\n/)
      .filter((line) => line.trim() !== "")
    // Node ends its report of a crash with a stack, which would push the cause out of view.
    const said = lines.filter((line) => !/^\s+at /.test(line)).slice(-STDERR_LINES)
    const how = context.secrets.hide(answer.how).replace(/\s+/g, " ")
    const report = [`server ${quote(entry.name)} ${how}`, ...said.map((line) => `  | ${line}`)]
    return yield* Effect.fail(
      new CannotRunError(report.map((line) => line.slice(0, LONGEST_LINE)).join("\n")),
    )
  })

/** Takes the result of `tools/list`, the whole response, or the bare list. */
const savedTools: (file: string) => Tools = Effect.fnUntraced(function* (file: string) {
  const text = yield* (yield* Files).read(file, LARGEST_MESSAGE)
  if (text === undefined) return yield* Effect.fail(new CannotRunError(`found no ${file}`))
  const { tools } = yield* Effect.tryPromise({
    try: () =>
      listTools(async () => {
        const saved = readJson(text.trim())
        const result = Array.isArray(saved)
          ? { tools: saved }
          : isRecord(saved)
            ? (saved.result ?? saved)
            : saved
        if (isRecord(result) && result.nextCursor) throw new Error("it is one page of several")
        return result
      }),
    catch(error) {
      const hint = 'Save all the server\'s tools as { "tools": [...] }, in UTF-8.'
      return new ProjectError([{ file, message: (error as Error).message, hint }])
    },
  })
  return tools
})
