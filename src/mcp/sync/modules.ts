import { readdir } from "node:fs/promises"
import { dirname, join } from "node:path"
import * as Effect from "effect/Effect"
import { GENERATED_MARK, readAgentsModule } from "../../codegen/agents-module.js"
import { readServerModule, type SyncedTool, serverModulePath } from "../../codegen/server-module.js"
import { readText } from "../../project/files.js"
import { filesBehind } from "../../project/imports.js"
import { type CannotRunError, ProjectError } from "../../project/project-error.js"
import { serverSpelling } from "../../runtime/names.js"
import { type Drift, driftOf } from "./drift.js"
import { realPath } from "./out-folder.js"

export interface Compared {
  readonly file: string
  readonly drift: Drift
  /** `first` has no file yet. `missing` has none either, but grants were generated with its server. */
  readonly state: "first" | "missing" | "damaged" | "read"
}

/** A file in the servers folder that belongs to no listed server. */
export interface Orphan {
  readonly file: string
  /** It is a synced module, and the config imports it. */
  readonly imported: boolean
}

type Read<Value> = Effect.fn.Return<Value, ProjectError | CannotRunError>

export const compare = Effect.fnUntraced(function* (
  folder: string,
  server: string,
  tools: readonly SyncedTool[],
): Read<Compared> {
  const file = serverModulePath(folder, server)
  const text = yield* readText(file)
  if (text?.trim() && !text.includes(GENERATED_MARK)) {
    const hint = "Move it, or choose another folder with --out."
    return yield* Effect.fail(new ProjectError([{ file, message: "toolcrib did not write this file", hint }]))
  }
  const declared = text === undefined ? undefined : readServerModule(text)
  const before = declared?.server === server ? declared : undefined
  const drift = driftOf(server, before, tools)
  if (text !== undefined) return { file, drift, state: before ? "read" : "damaged" }
  return { file, drift, state: (yield* grantsKnow(folder, server)) ? "missing" : "first" }
})

/** Whether the `agents.ts` beside the servers folder was generated with this server. */
export const grantsKnow = Effect.fnUntraced(function* (folder: string, server: string): Read<boolean> {
  const text = yield* readText(join(dirname(folder), "agents.ts"))
  if (!text?.includes(GENERATED_MARK)) return false
  const sources = readAgentsModule(text)?.sources
  // An edit or a merge conflict in that file must not switch the review off.
  return Array.isArray(sources)
    ? sources.some((source) => source?.server === server)
    : text.includes(`${serverSpelling(server)}__`)
})

export const orphansIn = Effect.fnUntraced(function* (
  folder: string,
  servers: readonly string[],
  config: string | undefined,
): Read<readonly Orphan[]> {
  const listed = new Set(servers.map((name) => serverModulePath(folder, name)))
  const names = yield* Effect.promise(() => readdir(folder).catch(() => []))
  const files = names
    .map((name) => join(folder, name))
    .filter((file) => file.endsWith(".ts") && !listed.has(file))
  const behind = new Set(config !== undefined && files.length > 0 ? filesBehind(config).map(realPath) : [])
  const orphans: Orphan[] = []
  for (const file of files) {
    const text = behind.has(realPath(file)) ? yield* readText(file) : undefined
    orphans.push({ file, imported: text?.includes(GENERATED_MARK) ?? false })
  }
  return orphans
})
