import { dirname, resolve } from "node:path"
import * as Effect from "effect/Effect"
import { compiled, loadProject } from "../../project/config.js"
import { Files } from "../../project/files.js"
import { CannotRunError } from "../../project/project-error.js"
import type { ToolcribError } from "../../runtime/errors.js"
import type { Grant, Grants } from "../../runtime/grant.js"
import { sorted } from "../../runtime/lists.js"
import { nearest } from "../../runtime/nearest.js"
import { quote, quoteAll } from "../../runtime/text.js"
import { Secrets } from "../secrets.js"
import { UPSTREAM_VARIABLE, type Upstream } from "../upstream.js"
import type { Features } from "./features.js"
import { Gate } from "./gate.js"
import type { Proxying } from "./serve.js"

export interface ProxyOptions extends Partial<Features> {
  readonly agent: string
  readonly server: string
  /** The server's command line. If it is empty, the server is looked up in `.mcp.json`. */
  readonly command: readonly string[]
  readonly config?: string
  readonly mcpConfig?: string
  readonly session?: string
}

type Log = Proxying["log"]

/** Checks every name and file. It starts nothing. */
export const prepare: (options: ProxyOptions, log: Log) => Effect.Effect<Proxying, ToolcribError> =
  Effect.fnUntraced(function* (options: ProxyOptions, log: Log) {
    const { agent, server, session, resources = false, prompts = false } = options
    if (process.env[UPSTREAM_VARIABLE] === server) {
      return yield* Effect.fail(
        new CannotRunError(
          `the command of server ${quote(server)} starts toolcrib proxy, where the server itself is needed. Put toolcrib proxy directly in its entry, with the server's command after --.`,
        ),
      )
    }
    const { policy, data } = yield* loadProject(options.config)
    const { sources } = policy.registry
    yield* mustHave("the policy", "agent", agent, Object.keys(data.agents))
    yield* mustHave(
      "the registry",
      "server",
      server,
      sources.flatMap((source) => source.server ?? []),
    )
    const agents: Grants = compiled(data).grants
    const grant =
      session === undefined ? (agents[agent] as Grant) : yield* storedGrant(agents, agent, session)

    const secrets = new Secrets()
    const [command, ...args] = options.command
    const upstream: Upstream =
      command === undefined
        ? yield* lookUp(options, secrets, log)
        : { name: server, command, args, env: {}, cwd: process.cwd() }
    secrets.addArguments(options.command)
    const gate = new Gate(grant, server, sources, "cwd" in upstream ? upstream.cwd : process.cwd())
    return { gate, features: { resources, prompts }, upstream, secrets, log }
  })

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
  const text = yield* (yield* Files).read(resolve(file))
  if (text === undefined) return yield* Effect.fail(new CannotRunError(`found no ${file}`))
  const { restoreSession } = yield* Effect.promise(() => import("../../hierarchy/sessions.js"))
  const grant: Grant = yield* restoreSession(agents, text)
  if (grant.name === agent) return grant
  return yield* Effect.fail(
    new CannotRunError(`${file} is a session of agent ${quote(grant.name)}, not of ${quote(agent)}`),
  )
})

const lookUp = Effect.fnUntraced(function* ({ server, mcpConfig }: ProxyOptions, secrets: Secrets, log: Log) {
  const { findMcpConfig, readMcpConfig } = yield* Effect.promise(() => import("../../project/mcp-config.js"))
  const { ServerEntry } = yield* Effect.promise(() => import("../server-entry.js"))
  const file = findMcpConfig(mcpConfig)
  if (file === undefined) {
    const ways = "Give the server's command after --, or name a file with --mcp-config."
    return yield* Effect.fail(new CannotRunError(`found no .mcp.json here or in a folder above. ${ways}`))
  }
  const config = yield* readMcpConfig(file)
  yield* mustHave(file, "server", server, [...config.servers.keys()])
  const cwd = mcpConfig === undefined ? dirname(file) : process.cwd()
  const warn = (text: string): void => log(`Server ${quote(server)} ${text}.`)
  return yield* new ServerEntry(config, server).upstream({ cwd, secrets, warn })
})
