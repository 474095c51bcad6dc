import { dirname, resolve } from "node:path"
import { parseArgs } from "node:util"
import * as Effect from "effect/Effect"
import { Io } from "../project/io.js"
import { findMcpConfig, type McpConfig, readMcpConfig } from "../project/mcp-config.js"
import { CannotRunError, ProjectError } from "../project/project-error.js"
import { isRecord, ownValue } from "../runtime/lists.js"
import { quote } from "../runtime/text.js"
import { isSecure, type OAuthSettings, secretVariable } from "./oauth/settings.js"
import type { Secrets } from "./secrets.js"
import type { Upstream } from "./transport/connection.js"

const VARIABLE = /\$\{([A-Za-z_]\w*)(?::-([^}]*))?\}/g
const TOOLCRIB = /(^|[\\/])toolcrib(@[^\\/]+|\.js|\.cmd)?$/
const PROXY_OPTIONS = {
  config: { type: "string", short: "c" },
  session: { type: "string" },
  ledger: { type: "string" },
  "mcp-config": { type: "string" },
  resources: { type: "boolean" },
  prompts: { type: "boolean" },
} as const

export interface EntryContext {
  /** Where servers are started. */
  readonly cwd: string
  /** What variables are expanded from. */
  readonly env: Io["env"]
  /** What a person runs to sign in to the servers of this list. */
  readonly signInCommand: string
  /** Given every value that may be one. */
  readonly secrets: Secrets
  warn(text: string): void
}

type Read<Value> = Effect.Effect<Value, ProjectError | CannotRunError>

/** What an entry that runs `toolcrib proxy` stands in front of. */
interface Proxied {
  readonly server: string
  readonly command: readonly string[]
  readonly mcpConfig: string | undefined
  /** An option that the proxy would refuse. */
  readonly stray: string | undefined
}

/** The `named` list of servers, or else the nearest `.mcp.json`, with where its servers start. */
export const serverList = Effect.fnUntraced(function* (named: string | undefined, hint: string) {
  const { cwd, env } = yield* Io
  const file = findMcpConfig(named, cwd)
  if (file === undefined)
    return yield* Effect.fail(new CannotRunError(`found no .mcp.json here or in a folder above. ${hint}`))
  const config = yield* readMcpConfig(file)
  if (named === undefined) return { config, cwd: dirname(file), env, signInCommand: "toolcrib sync" }
  const word = /\s/.test(file) ? `"${file}"` : file
  return { config, cwd, env, signInCommand: `toolcrib sync --mcp-config ${word}` }
})

/** One server's entry in `.mcp.json`. The usual readers would quote a wrong value, which here may be a secret. */
export class ServerEntry {
  /** Its name in the registry, which for an entry behind the proxy is the one given to the proxy. */
  readonly name: string
  readonly #fields: Record<string, unknown>
  readonly #proxied: Proxied | undefined

  constructor(
    private readonly config: McpConfig,
    readonly key: string,
  ) {
    const entry = config.servers.get(key)
    this.#fields = isRecord(entry) ? entry : {}
    this.#proxied = proxiedBy(strings(this.#fields.command, this.#fields.args))
    this.name = this.#proxied?.server ?? key
  }

  /** The saved answer to `tools/list` that stands in for the server, if it has one. */
  toolsFile(context: EntryContext): Read<string | undefined> {
    this.#noteSecrets(context)
    if (this.#fields.toolsFile === undefined)
      return Effect.flatMap(this.#behind(context), (entry) => entry?.toolsFile(context) ?? Effect.undefined)
    return attempt(() => {
      this.#type()
      return resolve(dirname(this.config.file), this.#text(this.#fields.toolsFile, "toolsFile"))
    })
  }

  /** The server itself, with any proxy in front of it left out. */
  upstream(context: EntryContext): Read<Upstream> {
    return Effect.flatMap(this.#behind(context), (entry) =>
      attempt(() => (entry ? entry.#read(context, this.#map("env", context)) : this.#read(context, {}))),
    )
  }

  /** Of an entry that may never be run, so nothing in it has to be valid or set. */
  #noteSecrets(context: EntryContext): void {
    const { command, args, url, env, headers } = this.#fields
    const expanded = (text: string): string => expand(text, { ...context, warn() {} })
    context.secrets.addArguments(strings(command, args, url).map(expanded))
    for (const [name, value] of [env, headers].filter(isRecord).flatMap(Object.entries))
      if (typeof value === "string") context.secrets.add(name, expanded(value))
  }

  /** The entry that a proxy with no command of its own would look up. */
  #behind(context: EntryContext): Read<ServerEntry | undefined> {
    if (!this.#proxied || this.#proxied.command.length > 0) return Effect.undefined
    const { mcpConfig } = this.#proxied
    const file = mcpConfig === undefined ? this.config.file : resolve(context.cwd, expand(mcpConfig, context))
    return Effect.flatMap(readMcpConfig(file), (config) => {
      const entry = new ServerEntry(config, this.name)
      if (config.servers.has(this.name) && entry.#proxied?.command.length !== 0) return Effect.succeed(entry)
      const hint =
        "End args with -- and the server's command, or with --mcp-config and a file that has its entry."
      return Effect.fail(this.#wrong("runs the proxy with no server behind it", ["args"], hint))
    })
  }

  /** `proxyEnv` is the `env` of a proxy's entry that stands in front of this one. */
  #read(outer: EntryContext, proxyEnv: Readonly<Record<string, string>>): Upstream {
    const context = { ...outer, env: { ...outer.env, ...proxyEnv } }
    this.#noteSecrets(context)
    for (const [name, value] of Object.entries(proxyEnv)) context.secrets.add(name, value)
    return this.#type() === "stdio" ? this.#local(context, proxyEnv) : this.#remote(context)
  }

  #type(): unknown {
    const { type, command, url } = this.#fields
    if (type === undefined && command === undefined && url !== undefined)
      throw this.#wrong("has a url but no type, so a client may skip it", ["url"], 'Add "type": "http".')
    return type === undefined ? "stdio" : type
  }

  #local(context: EntryContext, proxyEnv: Readonly<Record<string, string>>): Upstream {
    const { command, args = [] } = this.#fields
    if (command === undefined) throw this.#wrong("needs a command or a url", [])
    if (!Array.isArray(args)) throw this.#wrong("needs a list of strings for args", ["args"])
    if (this.#proxied?.stray !== undefined) {
      const what = `gives the proxy ${quote(this.#proxied.stray)}, which is not one of its options`
      throw this.#wrong(what, ["args"], "Put -- before the server's command.")
    }
    const words = [this.#text(command, "command"), ...args.map((arg) => this.#text(arg, "args"))]
    const [program, ...rest] = (this.#proxied?.command ?? words).map((word) => expand(word, context))
    if (!program) throw this.#wrong("has an empty command", ["command"])
    const env = { ...proxyEnv, ...this.#map("env", context) }
    return { name: this.name, command: program, args: rest, env, cwd: context.cwd }
  }

  #remote(context: EntryContext): Upstream {
    const hint = "For sync, save its answer to tools/list and name that file in toolsFile."
    if (this.#type() !== "http" && this.#type() !== "streamable-http")
      throw this.#wrong('has a type other than "stdio" and "http"', ["type"], hint)
    if (this.#fields.headersHelper !== undefined) context.warn("has a headersHelper, which is not run")
    const text = expand(this.#text(this.#fields.url, "url"), context)
    const url = URL.canParse(text) ? new URL(text) : undefined
    if (!url || !/^https?:$/.test(url.protocol)) throw this.#wrong("needs an http or https url", ["url"])
    if (url.username || url.password)
      throw this.#wrong("has a login in its url", ["url"], "Put it in headers.")
    const headers = this.#map("headers", context)
    try {
      new Headers(headers)
    } catch {
      throw this.#wrong("has a header that HTTP cannot carry", ["headers"])
    }
    context.secrets.addArguments([url.href])
    const oauth = new Headers(headers).has("authorization") ? undefined : this.#oauth(url, context)
    return { name: this.name, url: url.href, headers, oauth }
  }

  #oauth(server: URL, { env, signInCommand }: EntryContext): OAuthSettings {
    const fields = this.#fields.oauth ?? {}
    if (!isRecord(fields)) throw this.#wrong("needs an object for oauth", ["oauth"])
    const needs = (what: string, key: string): ProjectError =>
      this.#wrong(`needs ${what} in oauth.${key}`, ["oauth", key])
    const [clientId, scopes, metadata] = ["clientId", "scopes", "authServerMetadataUrl"].map((key) => {
      if (fields[key] === undefined) return undefined
      const text = this.#text(fields[key], "oauth", key)
      if (text.trim() === "") throw needs("text", key)
      return text
    })
    if (metadata !== undefined && !(URL.canParse(metadata) && isSecure(new URL(metadata), server)))
      throw needs("an https url", "authServerMetadataUrl")
    const port = fields.callbackPort
    if (
      port !== undefined &&
      !(typeof port === "number" && Number.isInteger(port) && port > 0 && port < 2 ** 16)
    )
      throw needs("a port from 1 to 65535", "callbackPort")
    return {
      clientId,
      clientSecret: env[secretVariable(this.name)] || undefined,
      callbackPort: port,
      authServerMetadataUrl: metadata,
      scopes,
      home: process.platform === "win32" ? env.USERPROFILE : env.HOME,
      command: signInCommand,
    }
  }

  #map(field: string, context: EntryContext): Record<string, string> {
    const map = this.#fields[field] ?? {}
    if (!isRecord(map)) throw this.#wrong(`needs an object for ${field}`, [field])
    return Object.fromEntries(
      Object.entries(map).map(([name, value]) => [name, expand(this.#text(value, field, name), context)]),
    )
  }

  #text(value: unknown, ...keys: readonly string[]): string {
    if (typeof value === "string" && !`${keys}${value}`.includes("\0")) return value
    throw this.#wrong(`needs text in ${keys.join(".")}`, keys)
  }

  #wrong(what: string, keys: readonly string[], hint?: string): ProjectError {
    const position = this.config.locate(this.key, ...keys)
    return new ProjectError([{ ...position, message: `server ${quote(this.key)} ${what}`, hint }])
  }
}

/** Anything else that is thrown is a defect. */
function attempt<Value>(read: () => Value): Read<Value> {
  return Effect.catchDefect(Effect.sync(read), (thrown) =>
    thrown instanceof ProjectError ? Effect.fail(thrown) : Effect.die(thrown),
  )
}

/** A variable that is not set and has no default stays as it was written, as clients leave it. */
function expand(text: string, { env, secrets, warn }: EntryContext): string {
  return text.replace(VARIABLE, (written, name: string, fallback: string | undefined) => {
    const value = ownValue(env, name)
    secrets.add(name, value)
    if (value === undefined && fallback === undefined) warn(`uses ${written}, which is not set`)
    return value ?? fallback ?? written
  })
}

function strings(...fields: readonly unknown[]): string[] {
  return fields.flat().filter((word) => typeof word === "string")
}

/** The name may come more than once, as in `npx -p toolcrib toolcrib proxy`. */
function proxiedBy(words: readonly string[]): Proxied | undefined {
  for (const [at, word] of words.entries()) {
    if (!TOOLCRIB.test(word)) continue
    // `npm exec toolcrib -- proxy` keeps that `--` to itself.
    const args = words.slice(at + (words[at + 1] === "--" ? 2 : 1))
    const { positionals, values } = parseArgs({ args, options: PROXY_OPTIONS, strict: false })
    const [verb, , server, ...command] = positionals
    if (verb !== "proxy" || server === undefined) continue
    const file = values["mcp-config"]
    const stray = Object.keys(values).find((name) => !Object.hasOwn(PROXY_OPTIONS, name))
    return {
      server,
      command,
      mcpConfig: typeof file === "string" ? file : undefined,
      stray: stray && `${stray.length > 1 ? "--" : "-"}${stray}`,
    }
  }
  return undefined
}
