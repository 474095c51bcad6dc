import * as Effect from "effect/Effect"
import { InvalidSessionError } from "../runtime/errors.js"
import type { Grants, StoredSession } from "../runtime/grant.js"
import { isRecord } from "../runtime/lists.js"
import { type Place, Problems } from "../runtime/problems.js"
import { recordOf, satisfying, shape, text } from "../runtime/readers.js"
import { quote } from "../runtime/text.js"
import { parseJson } from "./json.js"
import { readNames } from "./tool-config.js"

type Row = Omit<StoredSession, "subagents"> & Partial<Pick<StoredSession, "subagents">>

const PLACE: Place = {
  path: [],
  where: ([key]) => ({
    where: key === undefined ? "the stored session" : `${quote(key)} of the stored session`,
  }),
}

const version = satisfying<1>("1", (value) => value === 1, 1)
const readRow = shape<Row>({ version, agent: text, tools: readNames, subagents: recordOf(readNames) }, [
  "version",
  "agent",
  "tools",
])

/** Reads what `JSON.stringify(session)` wrote, as a value or as text. Its agent is one of `agents`. */
export function readStoredSession(agents: Grants, stored: unknown): Effect.Effect<Row, InvalidSessionError> {
  return Effect.flatMapEager(parseJson(stored, "the stored session", InvalidSessionError), (value) => {
    const problems = new Problems()
    if (isRecord(value) && typeof value.version === "number" && value.version !== 1) {
      problems.unknown(PLACE, "version", value.version, [], "This toolcrib reads version 1. Upgrade it.")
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
