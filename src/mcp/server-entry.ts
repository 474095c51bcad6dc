import { dirname, resolve } from "node:path"
import { parseArgs } from "node:util"
import * as Effect from "effect/Effect"
import { type McpConfig, readMcpConfig } from "../project/mcp-config.js"
import { type CannotRunError, ProjectError } from "../project/project-error.js"
import { isRecord } from "../runtime/lists.js"
import { quote } from "../runtime/text.js"
import type { Secrets } from "./secrets.js"
import type { Upstream } from "./upstream.js"

const VARIABLE = /\$\{([A-Za-z_]\w*)(?::-([^}]*))?\}/g
const TOOLCRIB = /(^|[\\/])toolcrib(@[^\\/]+|\.js|\.cmd)?$/
const PROXY_OPTIONS = {
  config: { type: "string", short: "c" },
  session: { type: "string" },
  "mcp-config": { type: "string" },
  resources: { type: "boolean" },
  prompts: { type: "boolean" },
} as const

export interface EntryContext {
  /** Where servers are started. */
  readonly cwd: string
  /** Given every value that may be one. */
  readonly secrets: Secrets
  warn(text: string): void
}

/** What an entry that runs `toolcrib proxy` stands in front of. */
interface Proxied {
  readonly server: string
  readonly command: readonly string[]
  readonly mcpConfig: string | undefined
  /** An option that the proxy would refuse. */
  readonly stray: string | undefined
}

/** One server's entry in `.mcp.json`. */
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
  toolsFile(context: EntryContext): Effect.Effect<string | undefined, ProjectError | CannotRunError> {
    this.#noteSecrets(context)
    if (this.#fields.toolsFile === undefined) {
      return Effect.flatMap(
        this.#elsewhere(context),
        (entry) => entry?.toolsFile(context) ?? Effect.undefined,
      )
    }
    return attempt(() => {
      this.#type()
      return resolve(dirname(this.config.file), this.#text(this.#fields.toolsFile, "toolsFile"))
    })
  }

  /** The server itself, with any proxy in front of it left out. */
  upstream(context: EntryContext): Effect.Effect<Upstream, ProjectError | CannotRunError> {
    return Effect.flatMap(this.#elsewhere(context), (entry) =>
      attempt(() => (entry ? entry.#read(context, this.#map("env", context)) : this.#read(context, {}))),
    )
  }

  /** Of an entry that may never be run, so nothing in it has to be valid or set. */
  #noteSecrets({ cwd, secrets }: EntryContext): void {
    const { command, args, url, env, headers } = this.#fields
    const expanded = (text: string): string => expand(text, { cwd, secrets, warn() {} })
    secrets.addArguments(strings(command, args, url).map(expanded))
    for (const [name, value] of [env, headers].filter(isRecord).flatMap(Object.entries))
      if (typeof value === "string") secrets.add(name, expanded(value))
  }

  /** The entry that a proxy with no command of its own would look up. */
  #elsewhere(context: EntryContext): Effect.Effect<ServerEntry | undefined, ProjectError | CannotRunError> {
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

  #read(context: EntryContext, proxyEnv: Readonly<Record<string, string>>): Upstream {
    const type = this.#type()
    const server = type === "stdio" ? this.#local(context, proxyEnv) : this.#remote(type, context, proxyEnv)
    context.secrets.addFrom(server)
    return server
  }

  #type(): unknown {
    const { type, command, url } = this.#fields
    if (type === undefined && command === undefined && url !== undefined)
      throw this.#wrong("has a url but no type, so Claude Code skips it", ["url"], 'Add "type": "http".')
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
    const [program, ...rest] = (this.#proxied?.command ?? words).map((word) =>
      expand(word, context, proxyEnv),
    )
    if (!program) throw this.#wrong("has an empty command", ["command"])
    const env = { ...proxyEnv, ...this.#map("env", context, proxyEnv) }
    return { name: this.name, command: program, args: rest, env, cwd: context.cwd }
  }

  #remote(type: unknown, context: EntryContext, proxyEnv: Readonly<Record<string, string>>): Upstream {
    const hint = "For sync, save its answer to tools/list and name that file in toolsFile."
    if (type !== "http" && type !== "streamable-http")
      throw this.#wrong('has a type other than "stdio" and "http"', ["type"], hint)
    if (this.#fields.headersHelper !== undefined) context.warn("has a headersHelper, which is not run")
    const text = expand(this.#text(this.#fields.url, "url"), context, proxyEnv)
    const url = URL.canParse(text) ? new URL(text) : undefined
    if (!url || !/^https?:$/.test(url.protocol)) throw this.#wrong("needs an http or https url", ["url"])
    if (url.username || url.password)
      throw this.#wrong("has a login in its url", ["url"], "Put it in headers.")
    const headers = this.#map("headers", context, proxyEnv)
    try {
      new Headers(headers)
    } catch {
      throw this.#wrong("has a header that HTTP cannot carry", ["headers"])
    }
    return { name: this.name, url, headers }
  }

  #map(
    field: string,
    context: EntryContext,
    proxyEnv?: Readonly<Record<string, string>>,
  ): Record<string, string> {
    const map = this.#fields[field] ?? {}
    if (!isRecord(map)) throw this.#wrong(`needs an object for ${field}`, [field])
    return Object.fromEntries(
      Object.entries(map).map(([name, value]) => [
        name,
        expand(this.#text(value, field, name), context, proxyEnv),
      ]),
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

function attempt<Value>(read: () => Value): Effect.Effect<Value, ProjectError> {
  return Effect.try({ try: read, catch: (error) => error as ProjectError })
}

/** As in Claude Code, a variable that is not set and has no default stays as it was written. */
function expand(
  text: string,
  { secrets, warn }: EntryContext,
  more: Readonly<Record<string, string>> = {},
): string {
  return text.replace(VARIABLE, (written, name: string, fallback: string | undefined) => {
    const value = [more[name], process.env[name]].find((each) => typeof each === "string")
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
