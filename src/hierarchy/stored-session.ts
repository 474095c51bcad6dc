import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { InvalidSessionError } from "../runtime/errors.js"
import type { Grant, Grants } from "../runtime/grant.js"
import { isRecord } from "../runtime/lists.js"
import { type Place, Problems } from "../runtime/problems.js"
import { quote } from "../runtime/text.js"
import { guard, type Path } from "./decode.js"
import { parseJson } from "./json.js"
import { closed, Names } from "./tool-config.js"

export type RowError = InvalidSessionError

interface Row {
  readonly grant: Grant
  /** `undefined` for a subagent that was declared after the session opened. */
  toolsOf(agent: string): readonly string[] | undefined
}

const fields = {
  version: Schema.Literal(1),
  agent: Schema.String,
  tools: Names,
  subagents: Schema.optional(Schema.Record(Schema.String, Names)),
}

function placeOf(path: Path): Place {
  return { path, where: path.length > 0 ? `${quote(path[0])} of the stored session` : "the stored session" }
}

const fits = guard(closed(fields), { place: (_, path) => placeOf(path), keys: () => Object.keys(fields) })

/** Reads what `JSON.stringify(session)` wrote, as a value or as text. */
export const readRow: (agents: Grants, stored: unknown) => Effect.Effect<Row, RowError> = Effect.fnUntraced(
  function* (agents: Grants, stored: unknown) {
    const row =
      typeof stored === "string"
        ? yield* parseJson(stored, "the stored session", InvalidSessionError)
        : stored
    const problems = new Problems()
    if (isRecord(row) && typeof row.version === "number" && row.version !== 1) {
      problems.unknown(placeOf([]), "version", row.version, [], "This toolcrib reads version 1. Upgrade it.")
    } else if (fits(problems, row)) {
      const { agent, tools, subagents = {} } = row
      const grant = Object.hasOwn(agents, agent) ? agents[agent] : undefined
      const toolsOf: Row["toolsOf"] = (name) =>
        name === agent ? tools : Object.hasOwn(subagents, name) ? subagents[name] : undefined
      if (grant) return { grant, toolsOf }
      problems.unknown(placeOf([]), "agent", agent, Object.keys(agents), "The policy no longer has it.")
    }
    return yield* Effect.fail(new InvalidSessionError(problems.found))
  },
)
