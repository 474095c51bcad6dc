import { createHash } from "node:crypto"
import { existsSync, mkdirSync, readFileSync } from "node:fs"
import { userInfo } from "node:os"
import { dirname, isAbsolute, join } from "node:path"
import type {
  AuthorizationServerMetadata,
  OAuthClientInformationMixed,
  OAuthTokens,
} from "@modelcontextprotocol/client"
import { isRecord } from "../../runtime/lists.js"
import type { Secrets } from "../secrets.js"
import type { OAuthServer } from "../transport/connection.js"
import { withLock } from "./lock.js"

/** What a server asked for when it refused a request. */
export interface Challenge {
  readonly scope?: string | undefined
  readonly resourceMetadataUrl?: string | undefined
  /** It takes the token, but wants more scopes. A refresh cannot give those. */
  readonly stepUp?: boolean
}

export interface Stored {
  /** Of the authorization server that issued the rest. A refresh goes there, whatever the server says later. */
  readonly metadata?: AuthorizationServerMetadata | undefined
  readonly client?: OAuthClientInformationMixed | undefined
  readonly resource?: string | undefined
  /** What was asked for, which a token need not repeat. */
  readonly scope?: string | undefined
  readonly tokens?: OAuthTokens | undefined
  /** Left for the next sync in a terminal, which may never make the request that was refused. */
  readonly challenge?: Challenge | undefined
}

/** One server's file in `~/.toolcrib/oauth`. Each credential that passes through it is hidden from then on. */
export class TokenStore {
  #path: string | undefined
  #text = "{}"
  #stored: Stored = {}

  constructor(
    private readonly server: OAuthServer,
    private readonly secrets: Secrets,
  ) {}

  /** A file that cannot be read counts as none, and the next sign-in replaces it. */
  read(): Stored {
    try {
      return this.#parse(existsSync(this.#file) ? readFileSync(this.#file, "utf8") : "{}")
    } catch {
      return {}
    }
  }

  /** No other process changes the file meanwhile, so a refresh token is spent only once. */
  async update(change: (stored: Stored) => Stored | Promise<Stored>): Promise<Stored> {
    const { writeFile } = await import("atomically")
    mkdirSync(dirname(this.#file), { recursive: true, mode: 0o700 })
    return withLock(`${this.#file}.lock`, async () => {
      const before = this.read()
      const after = await change(before)
      if (after === before) return before
      const text = JSON.stringify(after)
      await writeFile(this.#file, text, { mode: 0o600, timeout: 1000 })
      return this.#parse(text)
    })
  }

  /**
   * The name covers the settings too, or another project's entry could use wider scopes than it pins. It is in
   * the home folder and in no XDG one, as MCP clients pass few variables on to the proxy.
   */
  get #file(): string {
    if (this.#path !== undefined) return this.#path
    const { url, oauth } = this.server
    const key = JSON.stringify([url, oauth.clientId, oauth.authServerMetadataUrl, oauth.scopes])
    const host = new URL(url).hostname.replace(/[^\w.-]/g, "_").slice(0, 64)
    const hash = createHash("sha256").update(key).digest("hex").slice(0, 32)
    const home = oauth.home && isAbsolute(oauth.home) ? oauth.home : userInfo().homedir
    this.#path = join(home, ".toolcrib", "oauth", `${host}-${hash}.json`)
    return this.#path
  }

  #parse(text: string): Stored {
    if (text === this.#text) return this.#stored
    const stored: Stored = JSON.parse(text, (key, value) => {
      if (/_(token|secret)$/.test(key) && typeof value === "string") this.secrets.add(key, value)
      return value
    })
    this.#stored = isRecord(stored) ? stored : {}
    this.#text = text
    return this.#stored
  }
}
