/** A server that is started here and spoken to over stdio. */
export interface LocalServer {
  readonly name: string
  readonly command: string
  readonly args: readonly string[]
  /** On top of this process's own. */
  readonly env: Readonly<Record<string, string>>
  readonly cwd: string
}

/** A server that is reached over Streamable HTTP. */
export interface RemoteServer {
  readonly name: string
  readonly url: URL
  readonly headers: Readonly<Record<string, string>>
}

export type Upstream = LocalServer | RemoteServer

/** Holds a started server's name, so that a proxy can tell that it was started in that server's place. */
export const UPSTREAM_VARIABLE = "TOOLCRIB_UPSTREAM"
