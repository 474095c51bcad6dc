import {
  computeScopeUnion,
  extractWWWAuthenticateParams,
  isStrictScopeSuperset,
  OAuthError,
  refreshAuthorization,
} from "@modelcontextprotocol/client"
import { quote } from "../../runtime/text.js"
import type { Secrets } from "../secrets.js"
import type { OAuthServer } from "../transport/connection.js"
import { causeOf, discover, oauthFetch } from "./authorization-server.js"
import { type Challenge, type Stored, TokenStore } from "./token-store.js"

/** After these, the same refresh token will never work. */
const FINAL: readonly unknown[] = ["invalid_grant", "invalid_client", "unauthorized_client"]

/** A person has to act. The message follows the server's name. */
export class SignInError extends Error {}

/**
 * Puts the stored token on a server's requests, and refreshes it. It never waits for a person. The transport's
 * `authProvider` is not told which token was refused, and so cannot tell that another process has replaced it.
 */
export class Bearer {
  readonly #store: TokenStore
  /** By the access token that each replaces. */
  readonly #refreshes = new Map<string, Promise<Stored>>()

  constructor(
    private readonly server: OAuthServer,
    secrets: Secrets,
  ) {
    this.#store = new TokenStore(server, secrets)
  }

  async fetch(init: RequestInit, send: (init: RequestInit) => Promise<Response>): Promise<Response> {
    const sendWith = (token: string | undefined): Promise<Response> => {
      const headers = new Headers(init.headers)
      if (token) headers.set("authorization", `Bearer ${token}`)
      return send({ ...init, headers })
    }
    // Read each time, so that a sign-in or sign-out reaches a proxy that is running.
    let token = this.#store.read().tokens?.access_token
    let response = await sendWith(token)
    if (response.status === 401 && token) {
      await response.body?.cancel()
      token = (await this.#refresh(token, challengeOf(response))).tokens?.access_token
      response = await sendWith(token)
    }
    // A server may refuse its stream of notices, or a goodbye, and still be of use.
    if (init.method !== "POST" || ![401, 403].includes(response.status)) return response
    const error = await this.#refusal(response, token).catch(cannotSignIn)
    if (!error) return response
    await response.body?.cancel()
    throw error
  }

  /** To exit in the middle of a refresh would lose a refresh token that rotates. */
  async settled(): Promise<void> {
    await Promise.allSettled(this.#refreshes.values())
  }

  #refresh(refused: string, challenge: Challenge): Promise<Stored> {
    const refresh =
      this.#refreshes.get(refused) ??
      this.#store
        .update((stored) => (stored.tokens?.access_token === refused ? this.#refreshed(stored) : stored))
        .catch(async (error) => {
          const how = `could not refresh its token: ${causeOf(error)}. If that lasts, sign in again`
          throw await this.#leave(challenge, refused, how).catch(cannotSignIn)
        })
        .finally(() => this.#refreshes.delete(refused))
    this.#refreshes.set(refused, refresh)
    return refresh
  }

  async #refreshed(stored: Stored): Promise<Stored> {
    const { metadata, client, resource, tokens, challenge } = stored
    const signedOut = { ...stored, tokens: undefined }
    if (!metadata || !client || !tokens?.refresh_token) return signedOut
    try {
      const next = await refreshAuthorization(metadata.issuer, {
        metadata,
        clientInformation: client,
        refreshToken: tokens.refresh_token,
        resource,
        fetchFn: oauthFetch(this.server),
      })
      return { ...stored, tokens: next, challenge: challenge?.stepUp ? challenge : undefined }
    } catch (error) {
      if (error instanceof OAuthError && FINAL.includes(error.code)) return signedOut
      throw error
    }
  }

  /** `undefined` if no sign-in would help. */
  async #refusal(response: Response, token: string | undefined): Promise<SignInError | undefined> {
    const challenge = challengeOf(response)
    const { scopes, command, authServerMetadataUrl } = this.server.oauth
    if (!token) {
      const found = await discover(this.server, challenge).catch((error) => {
        // Where nothing spoke of OAuth, these addresses were only a guess.
        if (challenge.resourceMetadataUrl ?? authServerMetadataUrl) throw error
      })
      return found?.authorizationServerMetadata && this.#leave(challenge, token, "needs you to sign in")
    }
    if (response.status === 401) return this.#leave(challenge, token, "refused a new token. Sign in again")
    if (!challenge.stepUp) return undefined
    const needs = `needs ${challenge.scope ? `the scope ${quote(challenge.scope)}` : "more scopes"}`
    if (scopes && isStrictScopeSuperset(challenge.scope, scopes))
      return new SignInError(
        `${needs}. Add it to oauth.scopes in its entry, and run ${command} in a terminal`,
      )
    return this.#leave(challenge, token, `${needs}. Sign in again`)
  }

  async #leave(challenge: Challenge, refused: string | undefined, how: string): Promise<SignInError> {
    await this.#store.update((stored) => {
      // A sign-in has ended since this request was sent.
      if (stored.tokens && stored.tokens.access_token !== refused) return stored
      const earlier = stored.challenge?.scope
      const scope = computeScopeUnion(challenge.stepUp ? stored.scope : undefined, earlier, challenge.scope)
      return { ...stored, challenge: { ...challenge, scope } }
    })
    return new SignInError(`${how}: run ${this.server.oauth.command} in a terminal`)
  }
}

function challengeOf(response: Response): Challenge {
  const { scope, resourceMetadataUrl, error } = extractWWWAuthenticateParams(response)
  return { scope, resourceMetadataUrl: resourceMetadataUrl?.href, stepUp: error === "insufficient_scope" }
}

function cannotSignIn(error: unknown): SignInError {
  return new SignInError(`needs a sign-in, which cannot be made: ${causeOf(error)}`)
}
