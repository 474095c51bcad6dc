import { resolve } from "node:path"
import * as Effect from "effect/Effect"
import { FIRST_CONFIG } from "../codegen/first-config.js"
import { CONFIG_NAME } from "../project/config.js"
import { Files } from "../project/files.js"
import { ProjectError } from "../project/project-error.js"
import { say, shortPath } from "./output.js"
import type { GlobalOptions, Outcome } from "./run.js"

export const initCommand: (options: GlobalOptions) => Outcome = Effect.fnUntraced(function* ({
  config,
}: GlobalOptions) {
  const files = yield* Files
  const file = resolve(config ?? CONFIG_NAME)
  if ((yield* files.read(file)) !== undefined) {
    return yield* Effect.fail(new ProjectError([{ file, message: "already exists, and was left as it is" }]))
  }
  yield* files.write(file, FIRST_CONFIG)
  say(`Wrote ${shortPath(file)}. Edit it, then run toolcrib generate.`)
  return 0 as const
})
