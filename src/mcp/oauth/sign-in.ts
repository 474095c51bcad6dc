import {
  auth,
  computeScopeUnion,
  type OAuthClientProvider,
  OAuthError,
  RegistrationRejectedError,
  validateAuthorizationResponseIssuer,
} from "@modelcontextprotocol/client"
import type { Secrets } from "../secrets.js"
import type { OAuthServer } from "../transport/connection.js"
import { causeOf, discover, oauthFetch, secure } from "./authorization-server.js"
import { SignInError } from "./bearer.js"
import { listenForRedirect, type Redirect } from "./redirect.js"
import { secretVariable } from "./settings.js"
import { type Challenge, type Stored, TokenStore } from "./token-store.js"

const WAIT_MINUTES = 5
const REGISTER =
  "Register one that redirects to http://localhost:PORT/callback, and set oauth.clientId and oauth.callbackPort"

/** Sends a person to `url`, and may pass on addresses that they paste. It gives the function that ends this. */
export type Prompt = (server: string, url: URL, paste: Redirect["take"]) => () => void

/** Answers the stored challenge, unless the sign-in of another entry with this URL just has. */
export async function signIn(server: OAuthServer, secrets: Secrets, prompt: Prompt): Promise<void> {
  const store = new TokenStore(server, secrets)
  const before = store.read()
  if (!before.challenge) return
  let redirect: Redirect | undefined
  try {
    // Someone who declines is asked again only when the server asks again.
    await store.update((stored) => ({ ...stored, challenge: undefined }))
    redirect = await listenForRedirect(server.oauth.callbackPort)
    const after = await authorize(server, before, before.challenge, redirect, prompt)
    await store.update(() => after)
  } catch (error) {
    throw new SignInError(`was not signed in to: ${causeOf(error)}${hintFor(error, server)}`)
  } finally {
    redirect?.close()
  }
}

async function authorize(
  server: OAuthServer,
  before: Stored,
  challenge: Challenge,
  redirect: Redirect,
  prompt: Prompt,
): Promise<Stored> {
  const { clientId, clientSecret, scopes, authServerMetadataUrl } = server.oauth
  let discovery = await discover(server, challenge)
  const metadata = discovery.authorizationServerMetadata
  if (!metadata) throw new Error("it names no authorization server")
  if (!clientId && !metadata.registration_endpoint)
    throw new Error(`its authorization server registers no clients. ${REGISTER}`)

  const { issuer } = metadata
  const kept = before.metadata?.issuer === issuer ? before.client?.client_secret : undefined
  // Without a clientId each sign-in registers anew: a client that has lapsed would show only in the browser.
  let client: Stored["client"] = clientId
    ? { client_id: clientId, client_secret: clientSecret ?? kept }
    : undefined
  let tokens: Stored["tokens"]
  let verifier = ""
  let page!: URL
  const provider: OAuthClientProvider = {
    redirectUrl: redirect.url,
    clientMetadata: {
      client_name: "toolcrib",
      redirect_uris: [redirect.url],
      grant_types: ["authorization_code", "refresh_token"],
      response_types: ["code"],
      token_endpoint_auth_method: "none",
    },
    // Its warnings quote the authorization server's answers.
    sdkLogger: { warn() {} },
    state: () => redirect.state,
    discoveryState: () => discovery,
    saveDiscoveryState(found) {
      discovery = found
    },
    clientInformation: () => client && { ...client, issuer },
    saveClientInformation(registered) {
      client = registered
    },
    tokens: () => undefined,
    saveTokens(issued) {
      tokens = issued
    },
    codeVerifier: () => verifier,
    saveCodeVerifier(made) {
      verifier = made
    },
    redirectToAuthorization(url) {
      page = secure(url, server)
    },
  }
  const listed = authServerMetadataUrl && metadata.scopes_supported?.join(" ")
  const scope =
    scopes ?? (listed ? computeScopeUnion(listed, challenge.stepUp ? challenge.scope : "") : challenge.scope)
  const options = { serverUrl: server.url, scope }
  await auth(provider, { ...options, fetchFn: oauthFetch(server) })

  const answer = await inTime(redirect.answer).finally(prompt(server.name, page, redirect.take))
  const [authorizationCode, iss] = [answer.get("code"), answer.get("iss") ?? undefined]
  if (!authorizationCode) {
    const issParameterSupported = metadata.authorization_response_iss_parameter_supported === true
    validateAuthorizationResponseIssuer({ iss, expectedIssuer: issuer, issParameterSupported })
    throw new OAuthError(answer.get("error") ?? "no code", "")
  }
  await auth(provider, { ...options, authorizationCode, iss, fetchFn: oauthFetch(server) })
  const asked = (name: string): string | undefined => page.searchParams.get(name) ?? undefined
  return { metadata, client, tokens, resource: asked("resource"), scope: asked("scope") }
}

function inTime<Value>(answer: Promise<Value>): Promise<Value> {
  return new Promise((resolve, reject) => {
    const late = (): void => reject(new Error(`nobody signed in within ${WAIT_MINUTES} minutes`))
    const timer = setTimeout(late, WAIT_MINUTES * 60_000)
    void answer.then(resolve).then(() => clearTimeout(timer))
  })
}

function hintFor(error: unknown, { name, oauth }: OAuthServer): string {
  if (error instanceof OAuthError && error.code === "invalid_client" && oauth.clientId)
    return `. If the client has a secret, put it in ${secretVariable(name)}`
  return error instanceof RegistrationRejectedError ? `. ${REGISTER}` : ""
}
