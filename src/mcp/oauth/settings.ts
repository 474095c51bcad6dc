const LOOPBACK = /^(localhost|127\.0\.0\.1|\[::1\])$/

/** The `oauth` field of a server's entry and what goes with it. */
export interface OAuthSettings {
  readonly clientId?: string | undefined
  readonly clientSecret?: string | undefined
  readonly callbackPort?: number | undefined
  readonly authServerMetadataUrl?: string | undefined
  readonly scopes?: string | undefined
  /** The user's home folder, as the environment names it. */
  readonly home: string | undefined
  /** What a person runs to sign in. */
  readonly command: string
}

/** One for each server, since sync signs in to several and none may get another's secret. */
export function secretVariable(server: string): string {
  return `MCP_CLIENT_SECRET_${server.toUpperCase().replace(/\W/g, "_")}`
}

/** Plain HTTP is only for a server on this machine, and may not leave it. */
export function isSecure(url: URL, server: URL): boolean {
  const isLocal = [url, server].every(({ hostname }) => LOOPBACK.test(hostname))
  return url.protocol === "https:" || (url.protocol === "http:" && isLocal)
}
