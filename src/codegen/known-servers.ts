import { join } from "node:path"
import * as Effect from "effect/Effect"
import { attempt, entriesOf, readText } from "../project/files.js"
import { findMcpConfig, readMcpConfig } from "../project/mcp-config.js"
import { type CannotRunError, type Finding, ProjectError } from "../project/project-error.js"
import type { SourceDefinition } from "../registry/source-types.js"
import { serverSpelling } from "../runtime/names.js"

/** A server that the project names. Its tools are known only once it has been synced. */
export interface KnownServer {
  readonly name: string
  readonly synced?: { readonly file: string; readonly source: SourceDefinition }
}

export interface KnownServers {
  readonly servers: readonly KnownServer[]
  /** The files that would have named more, had they been readable. */
  readonly unread: readonly Finding[]
}

/** The servers of a project's `.mcp.json`, and those synced under `out`. Starts none and runs no module. */
export const knownServers = Effect.fnUntraced(function* (
  root: string,
  out: string,
): Effect.fn.Return<KnownServers, CannotRunError> {
  const servers = new Map<string, KnownServer>()
  const unread: Finding[] = []

  const config = findMcpConfig(undefined, root)
  const read = config === undefined ? undefined : yield* Effect.catch(readMcpConfig(config), Effect.succeed)
  if (read instanceof ProjectError) unread.push(...read.findings)
  else if (read instanceof Error) unread.push({ file: config as string, message: read.message })
  else for (const name of read?.servers.keys() ?? []) servers.set(serverSpelling(name), { name })

  if ((yield* attempt(`read ${out}`, () => entriesOf(out))).length > 0) {
    // Loaded here, so that a project with nothing generated does not pay for the TypeScript parser.
    const { readServerModule, SERVERS_FOLDER } = yield* Effect.promise(() => import("./server-module.js"))
    const folder = join(out, SERVERS_FOLDER)
    for (const entry of yield* attempt(`read ${folder}`, () => entriesOf(folder))) {
      if (!entry.isFile() || !/(?<!\.d)\.ts$/.test(entry.name)) continue
      const file = join(folder, entry.name)
      const source = readServerModule((yield* readText(file)) ?? "")
      if (source)
        servers.set(serverSpelling(source.server), { name: source.server, synced: { file, source } })
      else unread.push({ file, message: "it is not a synced server", hint: "Run toolcrib sync." })
    }
  }
  return { servers: [...servers.values()], unread }
})
