import { readdir } from "node:fs/promises"
import { basename, dirname, join, resolve } from "node:path"
import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import { GENERATED_MARK } from "../../codegen/agents-module.js"
import {
  emitServerModule,
  readServerModule,
  SERVERS_FOLDER,
  serverModulePath,
} from "../../codegen/server-module.js"
import { findConfig, loadProject, requireConfig } from "../../project/config.js"
import { Files } from "../../project/files.js"
import { filesBehind } from "../../project/imports.js"
import { findMcpConfig, type McpConfig, readMcpConfig } from "../../project/mcp-config.js"
import { CannotRunError, ProjectError } from "../../project/project-error.js"
import { quote } from "../../runtime/text.js"
import { Secrets } from "../secrets.js"
import { type EntryContext, ServerEntry } from "../server-entry.js"
import { type Drift, driftOf, hasDrifted } from "./drift.js"
import { fetchTools } from "./fetch-tools.js"
import { type AgentImpact, forecast } from "./impact.js"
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
  /** The others go on. */
  failed(error: SyncError): void
}

interface Compared {
  readonly file: string
  readonly drift: Drift
  /** There is a module, but what it declared cannot be read. */
  readonly damaged: boolean
}

export interface ServerReport extends Compared {
  /** `undefined` if the config could not tell. */
  readonly impact: readonly AgentImpact[] | undefined
  readonly outcome: "current" | "written" | "stale" | "needs --accept"
}

export interface SyncReport {
  readonly servers: readonly ServerReport[]
  /** What is wrong with the config, given the servers' tools of today. */
  readonly broken: ProjectError | undefined
  /** Modules of servers that are not listed. */
  readonly orphans: readonly string[]
}

export const sync: (options: SyncOptions, progress: Progress) => Effect.Effect<SyncReport, SyncError> =
  Effect.fnUntraced(function* (options: SyncOptions, progress: Progress) {
    const list = findMcpConfig(options.mcpConfig)
    if (list === undefined) {
      return yield* Effect.fail(
        new CannotRunError("found no .mcp.json here or in a folder above. Name one with --mcp-config."),
      )
    }
    const entries = yield* entriesOf(yield* readMcpConfig(list))
    const cwd = options.mcpConfig === undefined ? dirname(list) : process.cwd()
    const config = options.config === undefined ? findConfig(undefined) : yield* requireConfig(options.config)
    const secrets = new Secrets()
    const tolerantly = <Value>(work: Effect.Effect<Value, SyncError>): Effect.Effect<Value[]> =>
      Effect.match(work, {
        onSuccess: (value) => [value],
        onFailure(error) {
          progress.failed(error)
          return []
        },
      })

    progress.asking(entries.map((entry) => entry.name))
    const ask = Effect.fnUntraced(function* (entry: ServerEntry) {
      const { name } = entry
      const context: EntryContext = { cwd, secrets, warn: (text) => progress.warn(name, text) }
      const definitions = yield* fetchTools(entry, context, options.timeout)
      const tools = syncedTools(name, definitions, context)
      progress.answered(name, tools.length)
      return { name, tools }
    })
    const answers = yield* Effect.forEach(entries, (entry) => tolerantly(ask(entry)), {
      concurrency: AT_ONCE,
    })

    const load =
      config === undefined
        ? Effect.undefined
        : Effect.map(Effect.result(loadProject(config)), Result.getOrUndefined)
    let project = yield* load
    const out = options.out ?? project?.out ?? (config && importedFolder(config, entries))
    const folder = resolve(out ?? join(config ? dirname(config) : cwd, "generated"), SERVERS_FOLDER)
    const compared = (yield* Effect.forEach(answers.flat(), ({ name, tools }) =>
      tolerantly(compare(folder, name, tools)),
    )).flat()

    // First the new modules, since the config may already import them.
    const isFirst = ({ drift, damaged }: Compared): boolean => !drift.before && !damaged
    if (!options.check && compared.some(isFirst)) {
      yield* write(compared.filter(isFirst))
      project ??= yield* load
    }
    const drifted = new Map(
      compared
        .filter((each) => !isFirst(each) && hasDrifted(each.drift))
        .map(({ file, drift }) => [file, drift]),
    )
    const expected =
      config !== undefined && drifted.size > 0 ? yield* forecast(config, project?.data, drifted) : undefined

    const servers = compared.map((each): ServerReport => {
      const impact = expected && drifted.has(each.file) ? expected.impactOf(each.drift) : []
      const widens = impact?.some(
        ({ gains, mayGain, changed }) => gains.length + mayGain.length + changed.length > 0,
      )
      const onlyRemoves = each.drift.added.length + each.drift.changed.length === 0
      const needsAccept = each.damaged || (widens ?? !onlyRemoves)
      const writing = needsAccept && !options.accept ? "needs --accept" : options.check ? "stale" : "written"
      return { ...each, impact, outcome: hasDrifted(each.drift) ? writing : "current" }
    })
    yield* write(servers.filter((each) => each.outcome === "written" && !isFirst(each)))
    return { servers, broken: expected?.broken, orphans: yield* orphansIn(folder, entries) }
  })

/** One for each server. Where a proxy's entry stands beside the server's own, the server's own is asked. */
function entriesOf(config: McpConfig): Effect.Effect<readonly ServerEntry[], ProjectError> {
  const byFile = new Map<string, ServerEntry>()
  for (const key of config.servers.keys()) {
    const entry = new ServerEntry(config, key)
    const { name } = entry
    const file = serverModulePath("", name).toLowerCase()
    const other = byFile.get(file)
    const fault =
      name === "" || name === "*"
        ? "cannot be the name of a server"
        : other && other.name !== name && `and ${quote(other.name)} would share a file`
    if (fault)
      return Effect.fail(
        new ProjectError([{ ...config.locate(key), message: `${quote(name)} ${fault}`, hint: "Rename it." }]),
      )
    if (!other || key === name) byFile.set(file, entry)
  }
  return Effect.succeed([...byFile.values()])
}

/** A config that does not load cannot give its `out`, but its imports show where it expects the modules. */
function importedFolder(config: string, entries: readonly ServerEntry[]): string | undefined {
  const endings = new Set(entries.map(({ name }) => serverModulePath(SERVERS_FOLDER, name)))
  const module = filesBehind(config).find((file) =>
    endings.has(join(basename(dirname(file)), basename(file))),
  )
  return module && dirname(dirname(module))
}

const compare = Effect.fnUntraced(function* (folder: string, server: string, tools: Drift["after"]["tools"]) {
  const file = serverModulePath(folder, server)
  const text = yield* (yield* Files).read(file)
  if (text?.trim() && !text.includes(GENERATED_MARK)) {
    const hint = "Move it, or choose another folder with --out."
    return yield* Effect.fail(new ProjectError([{ file, message: "toolcrib did not write this file", hint }]))
  }
  const declared = text === undefined ? undefined : readServerModule(text)
  const before = declared?.server === server ? declared : undefined
  return { file, drift: driftOf(server, before, tools), damaged: text !== undefined && !before }
})

const write = Effect.fnUntraced(function* (modules: readonly Compared[]) {
  const files = yield* Files
  for (const { file, drift } of modules) yield* files.write(file, yield* emitServerModule(drift.after))
})

function orphansIn(folder: string, entries: readonly ServerEntry[]): Effect.Effect<readonly string[]> {
  const listed = new Set(entries.map(({ name }) => serverModulePath(folder, name)))
  return Effect.promise(async () => {
    const files = (await readdir(folder).catch(() => [])).map((name) => join(folder, name))
    return files.filter((file) => file.endsWith(".ts") && !listed.has(file))
  })
}
