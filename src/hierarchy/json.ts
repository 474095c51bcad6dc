import * as Effect from "effect/Effect"
import type { Problem } from "../runtime/problems.js"
import { printable } from "../runtime/text.js"

const LONGEST_TEXT = 16 * 1024 * 1024

/** The value in JSON text, for databases and requests that hand over text. Anything else is a value already. */
export function parseJson<Failure>(
  text: unknown,
  what: string,
  Failure: new (problems: readonly Problem[]) => Failure,
): Effect.Effect<unknown, Failure> {
  if (typeof text !== "string") return Effect.succeed(text)
  const failure = (why: string): Failure => new Failure([{ path: [], message: `${what} ${why}` }])
  if (text.length > LONGEST_TEXT) return Effect.fail(failure(`is longer than ${LONGEST_TEXT} characters`))
  return Effect.try({
    // trim also takes off a byte-order mark.
    try: (): unknown => JSON.parse(text.trim()),
    catch: (error) => failure(`is not JSON: ${printable((error as Error).message)}`),
  })
}
