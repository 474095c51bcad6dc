import {
  discoverAuthorizationServerMetadata,
  discoverOAuthServerInfo,
  type FetchLike,
  type OAuthDiscoveryState,
  OAuthError,
  RegistrationRejectedError,
} from "@modelcontextprotocol/client"
import { isRecord } from "../../runtime/lists.js"
import { quote } from "../../runtime/text.js"
import type { OAuthServer } from "../transport/connection.js"
import { readBody } from "../transport/http-body.js"
import { Intake } from "../transport/intake.js"
import { STALE_MS } from "./lock.js"
import { isSecure } from "./settings.js"
import type { Challenge } from "./token-store.js"

/** A refresh holds the lock, and must end before that counts as stale. */
const PATIENCE_MS = STALE_MS - 5000

/**
 * For the requests of one step, which share a time limit. The transport's own would give the entry's headers to
 * the authorization server.
 */
export function oauthFetch(server: OAuthServer): FetchLike {
  const signal = AbortSignal.timeout(PATIENCE_MS)
  return async (target, init) => {
    const url = secure(target, server)
    const headers = new Headers(url.origin === new URL(server.url).origin ? server.headers : {})
    for (const [name, value] of new Headers(init?.headers)) headers.set(name, value)
    const response = await fetch(url, { ...init, headers, signal })
    if (!response.body) return response
    return new Response(readBody(response, new Intake(), String), response)
  }
}

/** Throws for an address that no credential or browser may be sent to. */
export function secure(target: string | URL, server: OAuthServer): URL {
  const url = new URL(target)
  if (isSecure(url, new URL(server.url))) return url
  // The client's discovery passes over any other kind of error.
  throw new TypeError(`OAuth needs https, and an address begins with ${quote(url.protocol)}`)
}

/** Where to sign in. It has no metadata if the server has no OAuth. */
export async function discover(server: OAuthServer, challenge: Challenge): Promise<OAuthDiscoveryState> {
  const fetchFn = oauthFetch(server)
  const { resourceMetadataUrl: named } = challenge
  const { authServerMetadataUrl: given } = server.oauth
  if (given === undefined) {
    const resourceMetadataUrl = named === undefined ? undefined : new URL(named)
    return discoverOAuthServerInfo(server.url, { resourceMetadataUrl, fetchFn })
  }
  const metadata = await discoverAuthorizationServerMetadata(new URL(given).origin, {
    fetchFn: (_, init) => fetchFn(given, init),
    skipIssuerValidation: true,
  })
  if (!metadata) throw new Error("found no metadata at its authServerMetadataUrl")
  return {
    authorizationServerUrl: metadata.issuer,
    authorizationServerMetadata: metadata,
    resourceMetadataUrl: named,
  }
}

/** Quotes no body, which could hold a token that is not yet known. */
export function causeOf(error: unknown): string {
  if (error instanceof OAuthError) return `its authorization server answered ${quote(error.code)}`
  if (error instanceof RegistrationRejectedError)
    return `its authorization server answered HTTP ${error.status} to a new client`
  const { name, message, cause } = isRecord(error) ? error : { message: error }
  if (name === "ZodError" || name === "SyntaxError") return "an answer is not valid OAuth"
  if (name === "TimeoutError") return `its authorization server did not answer within ${PATIENCE_MS / 1000} s`
  if (!isRecord(cause)) return String(message)
  return `its authorization server could not be reached: ${cause.code ?? cause.message}`
}
