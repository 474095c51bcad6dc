import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Semaphore from "effect/Semaphore"
import { CannotRunError } from "../../project/project-error.js"
import { quote } from "../../runtime/text.js"
import type { Prompt } from "../oauth/sign-in.js"
import { TokenStore } from "../oauth/token-store.js"
import type { EntryContext, ServerEntry } from "../server-entry.js"
import { mayUseOAuth } from "../transport/connection.js"
import { reasonOf } from "../transport/message.js"

type WithSignIn = <Value, Failure>(
  entry: ServerEntry,
  context: EntryContext,
  ask: Effect.Effect<Value, Failure>,
) => Effect.Effect<Value, Failure | CannotRunError>

/** Asks, and if the server wants a sign-in, has a person make it and asks again. No time limit of `ask` covers that. */
export function signingIn(prompt: Prompt | undefined): WithSignIn {
  if (!prompt) return (_entry, _context, ask) => ask
  // A person does one at a time, and two servers may have the same callbackPort.
  const person = Semaphore.makeUnsafe(1)
  const begun = new Set<string>()
  return Effect.fnUntraced(function* (entry, context, ask) {
    const first = yield* Effect.exit(ask)
    const server = yield* Effect.orElseSucceed(entry.upstream({ ...context, warn() {} }), () => undefined)
    if (!server || !mayUseOAuth(server)) return yield* first
    const { secrets } = context
    // Another entry with this URL may have taken up the challenge.
    const isShared = Exit.isFailure(first) && begun.has(server.url)
    if (!isShared && !new TokenStore(server, secrets).read().challenge) return yield* first
    begun.add(server.url)
    yield* Effect.tryPromise({
      try: async () => (await import("../oauth/sign-in.js")).signIn(server, secrets, prompt),
      catch: (error) => new CannotRunError(`server ${quote(server.name)} ${secrets.hide(reasonOf(error))}`),
    }).pipe(person.withPermits(1))
    return yield* ask
  })
}
