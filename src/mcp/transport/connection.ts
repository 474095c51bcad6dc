import type { OAuthSettings } from "../oauth/settings.js"
import type { Fields, Message } from "./message.js"

/** A server that is started here and spoken to over stdio. */
export interface LocalServer {
  readonly name: string
  readonly command: string
  readonly args: readonly string[]
  /** On top of the inherited environment. */
  readonly env: Readonly<Record<string, string>>
  readonly cwd: string
}

/** A server that is reached over Streamable HTTP. */
export interface RemoteServer {
  readonly name: string
  readonly url: string
  readonly headers: Readonly<Record<string, string>>
  /** Absent if the headers have an `Authorization` of their own. */
  readonly oauth?: OAuthSettings | undefined
}

export type OAuthServer = RemoteServer & { readonly oauth: OAuthSettings }

export type Upstream = LocalServer | RemoteServer

export function mayUseOAuth(server: Upstream): server is OAuthServer {
  return "url" in server && server.oauth !== undefined
}

/** Holds a started server's name, so that a proxy can tell that it was started in that server's place. */
export const UPSTREAM_VARIABLE = "TOOLCRIB_UPSTREAM"

export interface Pausable {
  pause(): void
  resume(): void
}

/** How a server ended. */
export interface Ending {
  readonly clean: boolean
  /** Follows the server's name. */
  readonly how: string
}

export interface Connection {
  /** `tool` is the definition of the tool that `message` calls. */
  send(message: Message, tool?: Fields): void
  /** Where its messages come from. */
  readonly source: Pausable
  readonly ended: Promise<Ending>
}
