import { type Dirent, existsSync, readdirSync, statSync } from "node:fs"
import { readFile, rm, stat } from "node:fs/promises"
import * as Effect from "effect/Effect"
import { CannotRunError } from "./project-error.js"

const LARGEST_FILE = 64 * 1024 * 1024

/** Tells a failure of the file system, or of loading a module, as "cannot ...". */
export function attempt<Value>(
  doing: string,
  run: () => Value | Promise<Value>,
): Effect.Effect<Value, CannotRunError> {
  return Effect.tryPromise({
    try: async () => run(),
    catch: (cause) =>
      new CannotRunError(`cannot ${doing}: ${cause instanceof Error ? cause.message : cause}`, { cause }),
  })
}

/** The text as it is stored, byte-order mark included, or `undefined` if there is no such file. */
export function readText(
  path: string,
  largest: number = LARGEST_FILE,
): Effect.Effect<string | undefined, CannotRunError> {
  return attempt(`read ${path}`, async () => {
    const stats = await stat(path).catch((error: NodeJS.ErrnoException) => {
      if (error.code !== "ENOENT") throw error
    })
    if (stats && !stats.isFile()) throw new Error("it is not a file")
    if (stats && stats.size > largest) throw new Error(`it is larger than ${largest} bytes`)
    return stats ? readFile(path, "utf8") : undefined
  })
}

export function requireText(path: string, largest?: number): Effect.Effect<string, CannotRunError> {
  return Effect.filterOrFail(
    readText(path, largest),
    (text) => text !== undefined,
    () => new CannotRunError(`found no ${path}`),
  )
}

/** The entries of a folder by name, or none if there is no such folder. Call it within `attempt`. */
export function entriesOf(folder: string): readonly Dirent[] {
  if (!existsSync(folder) || !statSync(folder).isDirectory()) return []
  return readdirSync(folder, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1))
}

export function removeFile(path: string): Effect.Effect<void, CannotRunError> {
  return attempt(`remove ${path}`, () => rm(path, { force: true }))
}

/** Makes the folder if need be. A reader sees the old text or the new, never a part. */
export function writeText(path: string, text: string): Effect.Effect<void, CannotRunError> {
  return attempt(`write ${path}`, async () => {
    const { writeFile } = await import("atomically")
    await writeFile(path, text, { timeout: 1000 })
  })
}
