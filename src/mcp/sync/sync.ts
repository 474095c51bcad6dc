import { dirname, join, resolve } from "node:path"
import * as Effect from "effect/Effect"
import { emitServerModule, SERVERS_FOLDER } from "../../codegen/server-module.js"
import { loadProject, type Project, requireConfig } from "../../project/config.js"
import { readText, writeText } from "../../project/files.js"
import { Io } from "../../project/io.js"
import type { CannotRunError, ProjectError } from "../../project/project-error.js"
import { DEFAULT_OUT } from "../../registry/protected-files.js"
import type { Prompt } from "../oauth/sign-in.js"
import { Secrets } from "../secrets.js"
import { type EntryContext, type ServerEntry, serverList } from "../server-entry.js"
import { hasDrifted, lacksTypes } from "./drift.js"
import { entriesOf } from "./entries.js"
import { fetchTools } from "./fetch-tools.js"
import { type AgentImpact, forecast, gainsFrom } from "./impact.js"
import { type Compared, compare, grantsKnow, type Orphan, orphansIn } from "./modules.js"
import { configFor, importedFolder, writtenOut } from "./out-folder.js"
import { signingIn } from "./signing-in.js"
import { syncedTools } from "./synced-tools.js"

const AT_ONCE = 16

type SyncError = ProjectError | CannotRunError

export interface SyncOptions {
  readonly config?: string
  readonly mcpConfig?: string
  readonly out?: string
  readonly check?: boolean
  readonly accept?: boolean
  /** Seconds for each server. */
  readonly timeout: number
}

export interface Progress {
  asking(servers: readonly string[]): void
  answered(server: string, tools: number): void
  warn(server: string, text: string): void
  /** Absent if no person is there to sign in. */
  readonly prompt: Prompt | undefined
  /** The others go on. */
  failed(error: SyncError): void
}

export interface ServerReport extends Compared {
  /** Where it is not known, why not. */
  readonly impact: readonly AgentImpact[] | "no config" | "does not load" | "not previewed"
  readonly outcome: "current" | "typed" | "written" | "stale" | "needs --accept"
}

export interface SyncReport {
  readonly servers: readonly ServerReport[]
  /** What is wrong with the config, given the servers' tools of today. */
  readonly broken: ProjectError | undefined
  readonly orphans: readonly Orphan[]
}

export const sync = Effect.fnUntraced(function* (
  options: SyncOptions,
  progress: Progress,
): Effect.fn.Return<SyncReport, SyncError> {
  const io = yield* Io
  const {
    config: list,
    cwd,
    env,
    signInCommand,
  } = yield* serverList(options.mcpConfig, "Name one with --mcp-config.")
  const shared = new Secrets({})
  const contextOf = (server: string): EntryContext => ({
    cwd,
    env,
    signInCommand,
    secrets: new Secrets(env, shared),
    warn: (text) => progress.warn(server, text),
  })
  const entries = yield* entriesOf(list, contextOf)
  const names = entries.map((entry) => entry.name)
  const config =
    options.config === undefined ? configFor(options.out, io.cwd) : yield* requireConfig(options.config)
  const told = (error: SyncError): Effect.Effect<void> => Effect.sync(() => progress.failed(error))

  progress.asking(names)
  const withSignIn = signingIn(progress.prompt)
  const ask = Effect.fnUntraced(function* (entry: ServerEntry) {
    const { name } = entry
    const context = contextOf(name)
    const listed = yield* withSignIn(entry, context, fetchTools(entry, context, options.timeout))
    const tools = syncedTools(name, listed, context)
    progress.answered(name, tools.length)
    return { name, tools }
  })
  const [answers] = yield* Effect.partition(entries, (entry) => Effect.tapError(ask(entry), told), {
    concurrency: AT_ONCE,
  })

  let project: Project | undefined
  const load = Effect.gen(function* () {
    if (config !== undefined) project ??= yield* Effect.orElseSucceed(loadProject(config), () => undefined)
    return project
  })
  const outOf = Effect.fnUntraced(function* (config: string) {
    const written = writtenOut((yield* readText(config)) ?? "")
    if (written !== undefined) return resolve(dirname(config), written)
    return (yield* load)?.out ?? importedFolder(config, names) ?? join(dirname(config), DEFAULT_OUT)
  })
  const out = options.out ?? (config === undefined ? join(cwd, DEFAULT_OUT) : yield* outOf(config))
  const folder = resolve(io.cwd, out, SERVERS_FOLDER)
  const [compared] = yield* Effect.partition(answers, ({ name, tools }) =>
    Effect.tapError(compare(folder, name, tools), told),
  )

  // First the new modules, since the config may already import them.
  const isNew = ({ state }: Compared): boolean =>
    state === "first" || (state === "missing" && !!options.accept)
  const early = new Set(options.check ? [] : compared.filter(isNew))
  yield* write([...early])
  const drifted = new Map(
    compared
      .filter(({ state, drift }) => state === "damaged" || (state === "read" && hasDrifted(drift)))
      .map(({ file, drift }) => [file, drift]),
  )
  const today = early.size + drifted.size > 0 ? yield* load : undefined
  const expected =
    config !== undefined && drifted.size > 0 ? yield* forecast(config, today?.data, drifted) : undefined

  const impactOf = Effect.fnUntraced(function* (each: Compared) {
    if (early.has(each)) return today ? gainsFrom(each.drift, today) : []
    if (!drifted.has(each.file)) return []
    const told = expected?.impactOf(each.drift)
    if (told !== undefined) return told
    // Grants that were generated with this server come from a config that was not found.
    return (yield* grantsKnow(folder, each.drift.after.server)) ? ("no config" as const) : []
  })
  const servers: ServerReport[] = []
  for (const each of compared) {
    const impact = yield* impactOf(each)
    const widens =
      typeof impact === "string"
        ? each.drift.added.length + each.drift.changed.length > 0
        : impact.some(({ gains, mayGain, changed }) => gains.length + mayGain.length + changed.length > 0)
    const needsAccept = each.state === "read" ? widens : each.state !== "first"
    const writing = needsAccept && !options.accept ? "needs --accept" : options.check ? "stale" : "written"
    const unchanged = !options.check && lacksTypes(each.drift) ? "typed" : "current"
    const outcome = hasDrifted(each.drift) ? writing : unchanged
    servers.push({ ...each, impact, outcome })
  }
  yield* write(
    servers.filter(
      ({ file, outcome }) => outcome === "typed" || (outcome === "written" && drifted.has(file)),
    ),
  )
  return { servers, broken: expected?.broken, orphans: yield* orphansIn(folder, names, config) }
})

const write = Effect.fnUntraced(function* (modules: readonly Compared[]) {
  for (const { file, drift } of modules) yield* writeText(file, yield* emitServerModule(drift.after))
})
