import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { InvalidSessionError } from "../runtime/errors.js"
import type { Grant, Grants } from "../runtime/grant.js"
import { isRecord } from "../runtime/lists.js"
import { type Place, Problems } from "../runtime/problems.js"
import { quote } from "../runtime/text.js"
import { guard, keyCheck, type Path } from "./decode.js"
import { parseJson } from "./json.js"
import { Names } from "./tool-config.js"

export type RowError = InvalidSessionError

interface Row {
  readonly grant: Grant
  /** `undefined` for a subagent that was declared after the session opened. */
  toolsOf(agent: string): readonly string[] | undefined
}

const Stored = Schema.Struct({
  version: Schema.Literal(1),
  agent: Schema.String,
  tools: Names,
  subagents: Schema.optional(Schema.Record(Schema.String, Names)),
})

function placeOf(path: Path): Place {
  return { path, where: path.length > 0 ? `${quote(path[0])} of the stored session` : "the stored session" }
}

const fits = guard(Stored, (_, path) => placeOf(path))
const checkKeys = keyCheck(Stored)

/** Reads what `JSON.stringify(session)` wrote, as a value or as text. */
export function readRow(agents: Grants, stored: unknown): Effect.Effect<Row, InvalidSessionError> {
  return Effect.flatMapEager(parseJson(stored, "the stored session", InvalidSessionError), (value) => {
    const problems = new Problems()
    const row = checkRow(problems, agents, value)
    return row && problems.found.length === 0
      ? Effect.succeed(row)
      : Effect.fail(new InvalidSessionError(problems.found))
  })
}

function checkRow(problems: Problems, agents: Grants, row: unknown): Row | undefined {
  if (isRecord(row) && typeof row.version === "number" && row.version !== 1) {
    problems.unknown(placeOf([]), "version", row.version, [], "This toolcrib reads version 1. Upgrade it.")
    return undefined
  }
  checkKeys(problems, row, () => placeOf([]))
  if (!fits(problems, row)) return undefined
  const { agent, tools, subagents = {} } = row
  const grant = Object.hasOwn(agents, agent) ? agents[agent] : undefined
  if (!grant)
    problems.unknown(placeOf([]), "agent", agent, Object.keys(agents), "The policy no longer has it.")
  return (
    grant && {
      grant,
      toolsOf: (name) =>
        name === agent ? tools : Object.hasOwn(subagents, name) ? subagents[name] : undefined,
    }
  )
}
