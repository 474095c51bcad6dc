import { dirname, resolve } from "node:path"
import * as Effect from "effect/Effect"
import { compiled, loadProject } from "../../project/config.js"
import { readText } from "../../project/files.js"
import { Io } from "../../project/io.js"
import { CannotRunError } from "../../project/project-error.js"
import { asGrant } from "../../runtime/compiled-grant.js"
import { ToolcribError } from "../../runtime/errors.js"
import type { Grant, Grants } from "../../runtime/grant.js"
import { guardOf, type HostGuard } from "../../runtime/guard.js"
import type { Ledger } from "../../runtime/history.js"
import { sorted } from "../../runtime/lists.js"
import { nearest } from "../../runtime/nearest.js"
import { Problems } from "../../runtime/problems.js"
import { printable, quote, quoteAll } from "../../runtime/text.js"
import { hasSandbox } from "../../sandbox/terms.js"
import { projectSink } from "../../sinks/project-log.js"
import { Secrets } from "../secrets.js"
import { type LocalServer, UPSTREAM_VARIABLE } from "../transport/connection.js"
import type { Features } from "./features.js"
import type { Proxying } from "./serve.js"

const MOST_UNREAD = 1024 * 1024

export interface ProxyOptions extends Features {
  readonly agent: string
  readonly server: string
  /** The server's command line. If it is empty, the server is looked up in `.mcp.json`. */
  readonly command: readonly string[]
  readonly config?: string
  readonly mcpConfig?: string
  readonly session?: string
  readonly ledger?: string
}

/** Checks every name and file. It starts no server. */
export const prepare = Effect.fnUntraced(function* (
  options: ProxyOptions,
): Effect.fn.Return<Proxying, ToolcribError> {
  const { agent, server, session } = options
  const { cwd, env, stderr } = yield* Io
  if (env[UPSTREAM_VARIABLE] === server) {
    const why = `the command of server ${quote(server)} starts toolcrib proxy, where the server itself is needed. Put toolcrib proxy directly in its entry, with the server's command after --.`
    return yield* Effect.fail(new CannotRunError(why))
  }
  const { config, policy, data } = yield* loadProject(options.config)
  const { sources } = policy.registry
  const servers = sources.flatMap((source) => source.server ?? [])
  yield* mustHave("the policy", "agent", agent, Object.keys(data.agents))
  const agents: Grants = compiled(data).grants
  const own = asGrant(agents[agent])
  const open =
    own.catalog.open.length > 0
      ? yield* Effect.promise(() => import("../../hierarchy/open-servers.js"))
      : undefined
  const isOpen = open?.isOpen(own.catalog, server)
  if (!isOpen) yield* mustHave("the registry", "server", server, servers)
  if (server.endsWith("*"))
    return yield* Effect.fail(
      new CannotRunError(`${quote(server)} is a pattern. Name one server that matches it.`),
    )
  let grant = session === undefined ? own : yield* storedGrant(agents, agent, session)
  // A session has fixed its tools. Without one, an open server's are those that it lists.
  const fill =
    open && isOpen && session === undefined
      ? (names: readonly string[]): void => {
          grant = open.withServers(new Problems(), own, { [server]: names })
        }
      : undefined

  // A client need not read stderr, so what piles up there is dropped.
  const serverLog = (lines: string): unknown => stderr.writableLength <= MOST_UNREAD && stderr.write(lines)
  const log = (text: string): unknown => serverLog(`toolcrib: ${printable(text)}\n`)
  const secrets = new Secrets(env)
  secrets.addArguments(options.command)
  const [command, ...args] = options.command
  const upstream =
    command === undefined
      ? yield* lookUp(options, secrets, log)
      : { name: server, command, args, env: {}, cwd }
  const sink = projectSink(dirname(config))
  const guard = guardOf(fill ? () => grant : grant, {
    cwd: "cwd" in upstream ? upstream.cwd : cwd,
    ledger: options.ledger === undefined ? undefined : yield* ledgerAt(resolve(cwd, options.ledger)),
    // Written once the call is on its way, so that the server works meanwhile.
    onDecision: (event) => Promise.resolve(event).then(sink),
  })
  const confined =
    "url" in upstream || !hasSandbox(guard.grant().agent.data)
      ? undefined
      : yield* confine(guard, upstream, env.PATH)
  const isConfined = confined !== undefined
  return {
    guard,
    server,
    sources,
    fill,
    features: options,
    upstream: confined ?? upstream,
    isConfined,
    secrets,
    log,
    serverLog,
  }
})

function ledgerAt(file: string): Effect.Effect<Ledger> {
  return Effect.promise(async () => (await import("../../ledgers/file-ledger.js")).fileLedger(file))
}

function confine(
  guard: HostGuard,
  server: LocalServer,
  path?: string,
): Effect.Effect<LocalServer | undefined, ToolcribError> {
  return Effect.tryPromise({
    try: async () => (await import("./confined-server.js")).confinedServer(guard, server, path),
    catch: (cause) =>
      cause instanceof ToolcribError ? cause : new CannotRunError((cause as Error).message, { cause }),
  })
}

function mustHave(
  owner: string,
  kind: string,
  name: string,
  known: readonly string[],
): Effect.Effect<void, CannotRunError> {
  if (known.includes(name)) return Effect.void
  const near = nearest(name, known)
  const hint =
    near === undefined ? `It has ${quoteAll(sorted(known)) || "none"}.` : `Did you mean ${quote(near)}?`
  return Effect.fail(new CannotRunError(`${owner} has no ${kind} ${quote(name)}. ${hint}`))
}

const storedGrant = Effect.fnUntraced(function* (agents: Grants, agent: string, file: string) {
  const text = yield* readText(resolve((yield* Io).cwd, file))
  if (text === undefined) return yield* Effect.fail(new CannotRunError(`found no ${file}`))
  const { restoreSession } = yield* Effect.promise(() => import("../../hierarchy/sessions.js"))
  const grant: Grant = yield* restoreSession(agents, text)
  if (grant.name === agent) return grant
  return yield* Effect.fail(
    new CannotRunError(`${file} is a session of agent ${quote(grant.name)}, not of ${quote(agent)}`),
  )
})

const lookUp = Effect.fnUntraced(function* (
  { server, mcpConfig }: ProxyOptions,
  secrets: Secrets,
  log: Proxying["log"],
) {
  const { ServerEntry, serverList } = yield* Effect.promise(() => import("../server-entry.js"))
  const hint = "Give the server's command after --, or name a file with --mcp-config."
  const { config, ...context } = yield* serverList(mcpConfig, hint)
  yield* mustHave(config.file, "server", server, [...config.servers.keys()])
  const warn = (text: string): void => log(`Server ${quote(server)} ${text}.`)
  return yield* new ServerEntry(config, server).upstream({ ...context, secrets, warn })
})
