import * as Effect from "effect/Effect"
import { requireText } from "../../project/files.js"
import { type CannotRunError, ProjectError } from "../../project/project-error.js"
import { isRecord } from "../../runtime/lists.js"
import type { EntryContext, ServerEntry } from "../server-entry.js"
import { type Definition, listTools } from "../tool-list.js"
import { readJson } from "../transport/json-text.js"
import { LARGEST_MESSAGE, reasonOf } from "../transport/message.js"

type Tools = Effect.fn.Return<readonly Definition[], ProjectError | CannotRunError>

/** The tools of one entry: from its `toolsFile`, or else from the server. */
export const fetchTools = Effect.fnUntraced(function* (
  entry: ServerEntry,
  context: EntryContext,
  seconds: number,
): Tools {
  const file = yield* entry.toolsFile(context)
  if (file !== undefined) return yield* savedTools(file)
  const server = yield* entry.upstream(context)
  const { askServer } = yield* Effect.promise(() => import("./ask-server.js"))
  return yield* askServer(server, context.secrets, seconds)
})

/** Takes the result of `tools/list`, the whole response, or the bare list. */
const savedTools = Effect.fnUntraced(function* (file: string): Tools {
  const text = yield* requireText(file, LARGEST_MESSAGE)
  const { tools } = yield* Effect.tryPromise({
    try: () =>
      listTools(async () => {
        const saved = readJson(text.trim())
        const result = isRecord(saved) ? (saved.result ?? saved) : { tools: saved }
        if (isRecord(result) && result.nextCursor) throw new Error("it is one page of several")
        return result
      }),
    catch(error) {
      const hint = 'Save all the server\'s tools as { "tools": [...] }, in UTF-8.'
      return new ProjectError([{ file, message: reasonOf(error), hint }])
    },
  })
  return tools
})
