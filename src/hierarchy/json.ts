import * as Effect from "effect/Effect"
import type { Problem } from "../runtime/problems.js"
import { printable } from "../runtime/text.js"

const LONGEST_TEXT = 16 * 1024 * 1024

/** The value in JSON text, for databases and requests that hand over text. */
export function parseJson<Failure>(
  text: string,
  what: string,
  Failure: new (problems: readonly Problem[]) => Failure,
): Effect.Effect<unknown, Failure> {
  const failure = (why: string): Failure => new Failure([{ path: [], message: `${what} ${why}` }])
  if (text.length > LONGEST_TEXT) return Effect.fail(failure(`is longer than ${LONGEST_TEXT} characters`))
  return Effect.try({
    // trim also takes off a byte-order mark.
    try: (): unknown => JSON.parse(text.trim()),
    catch: (error) => failure(`is not JSON: ${printable((error as Error).message)}`),
  })
}
