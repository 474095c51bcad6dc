import * as Effect from "effect/Effect"
import { InvalidSessionError } from "../runtime/errors.js"
import type { Grants, StoredSession } from "../runtime/grant.js"
import { isRecord } from "../runtime/lists.js"
import { type Place, Problems } from "../runtime/problems.js"
import { recordOf, satisfying, shape, text } from "../runtime/readers.js"
import { quote } from "../runtime/text.js"
import { readContextValue } from "./context.js"
import { parseJson } from "./json.js"
import { readNames } from "./tool-config.js"

type Row = Omit<StoredSession, "subagents"> & Partial<Pick<StoredSession, "subagents">>

const PLACE: Place = {
  path: [],
  where: ([key]) => ({
    where: key === undefined ? "the stored session" : `${quote(key)} of the stored session`,
  }),
}

const VERSIONS: readonly unknown[] = [1, 2]
const version = satisfying<1>("1 or 2", (value) => VERSIONS.includes(value), 1)
const readRow = shape<Row>(
  {
    version,
    agent: text,
    tools: readNames,
    subagents: recordOf(readNames),
    context: recordOf(readContextValue),
    servers: recordOf(readNames),
  },
  ["version", "agent", "tools"],
)

/** Reads what `JSON.stringify(session)` wrote, as a value or as text. Its agent is one of `agents`. */
export function readStoredSession(agents: Grants, stored: unknown): Effect.Effect<Row, InvalidSessionError> {
  return Effect.flatMapEager(parseJson(stored, "the stored session", InvalidSessionError), (value) => {
    const problems = new Problems()
    if (isRecord(value) && typeof value.version === "number" && !VERSIONS.includes(value.version)) {
      problems.unknown(
        PLACE,
        "version",
        value.version,
        [],
        "This toolcrib reads versions 1 and 2. Upgrade it.",
      )
      return Effect.fail(new InvalidSessionError(problems.found))
    }
    const row = readRow(problems, PLACE, value)
    if (problems.found.length === 0 && !Object.hasOwn(agents, row.agent))
      problems.unknown(PLACE, "agent", row.agent, Object.keys(agents), "The policy no longer has it.")
    return problems.found.length > 0
      ? Effect.fail(new InvalidSessionError(problems.found))
      : Effect.succeed(row)
  })
}
