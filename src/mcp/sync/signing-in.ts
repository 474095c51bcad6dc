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
  return Effect.fnUntraced(function* (entry, context, ask) {
    const server = yield* Effect.orElseSucceed(entry.upstream({ ...context, warn() {} }), () => undefined)
    if (!server || !mayUseOAuth(server)) return yield* ask
    const { secrets } = context
    const store = new TokenStore(server, secrets)
    const token = store.read().tokens?.access_token
    const first = yield* Effect.exit(ask)
    const { challenge } = store.read()
    if (Exit.isSuccess(first) && !challenge) return yield* first
    // Another entry with this URL may be signing in, or have done so meanwhile.
    yield* Effect.tryPromise({
      try: async () => (await import("../oauth/sign-in.js")).signIn(server, secrets, prompt),
      catch: (error) => new CannotRunError(`server ${quote(server.name)} ${secrets.hide(reasonOf(error))}`),
    }).pipe(person.withPermits(1))
    return yield* challenge || store.read().tokens?.access_token !== token ? ask : first
  })
}
