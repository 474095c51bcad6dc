import { NO_CONTEXT } from "../runtime/compiled-grant.js"
import type { Context } from "../runtime/context.js"
import { dictionary, ownValue } from "../runtime/lists.js"
import type { ContextTypes } from "../runtime/policy-data.js"
import { inside, type Place, Problems } from "../runtime/problems.js"
import { type Reader, satisfying } from "../runtime/readers.js"
import { quote } from "../runtime/text.js"
import { readNames } from "./tool-config.js"

const READERS: Readonly<Record<ContextTypes[string], Reader<Context[string]>>> = {
  string: satisfying("a string", (value) => typeof value === "string", ""),
  number: satisfying("a finite number", Number.isFinite, 0),
  "string[]": (...given) => Object.freeze([...readNames(...given)]),
}

/** Half of what `restoreSession` reads, so that a session that opens can be stored and restored. */
const LONGEST_CONTEXT = 8 * 1024 * 1024

const at = (key: string): Place => ({ path: ["context", key], where: `${quote(key)} of the context` })

/** The context of a session that is opened from a grant which `has` one already, or an empty one. */
export function readContext(
  problems: Problems,
  types: ContextTypes | undefined,
  given: unknown,
  has: Context,
): Context {
  if (!types && given == null) return has
  const place = { path: ["context"], where: "the context" }
  const fields = problems.fields(place, given ?? {})
  const keys = Object.keys(types ?? {})
  for (const key of Object.keys(fields).filter((each) => !keys.includes(each)))
    problems.unknown(inside(place, key), "key", key, keys, "Declare it in the policy's context.")

  const read = Object.entries(types ?? {}).map(([key, type]) => {
    const [fixed, written] = [has[key], ownValue(fields, key)]
    const value = READERS[type](problems, at(key), written === undefined ? fixed : written)
    if (fixed !== undefined && JSON.stringify(fixed) !== JSON.stringify(value))
      problems.add(at(key), "a session's value cannot change", {
        hint: "Open a new session from the agent's own grant.",
      })
    return [key, value] as const
  })
  if (JSON.stringify(read).length > LONGEST_CONTEXT)
    problems.add(place, `more than ${LONGEST_CONTEXT} characters as JSON`)
  return dictionary(read)
}

/** Of a stored session's values, those that today's policy declares with their type. A call that needs another is refused. */
export function restoreContext(types: ContextTypes | undefined, stored: Context | undefined): Context {
  if (!types || !stored) return NO_CONTEXT
  return dictionary(
    Object.entries(types).flatMap(([key, type]) => {
      const problems = new Problems()
      const value = READERS[type](problems, at(key), stored[key])
      return problems.found.length > 0 ? [] : [[key, value] as const]
    }),
  )
}

/** One value of a stored session, whatever the policy says today. */
export const readContextValue: Reader<Context[string]> = (problems, place, value) =>
  READERS[Array.isArray(value) ? "string[]" : typeof value === "number" ? "number" : "string"](
    problems,
    place,
    value,
  )
