import { readFile, stat } from "node:fs/promises"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import { CannotRunError } from "./project-error.js"

const LARGEST_FILE = 64 * 1024 * 1024

export interface FileAccess {
  /** The text as it is stored, byte-order mark included, or `undefined` if there is no such file. */
  read(path: string, largest?: number): Effect.Effect<string | undefined, CannotRunError>
  /** Makes the folder if need be. A reader sees the old text or the new, never a part. */
  write(path: string, text: string): Effect.Effect<void, CannotRunError>
}

function attempt<Value>(doing: string, run: () => Promise<Value>): Effect.Effect<Value, CannotRunError> {
  return Effect.tryPromise({
    try: run,
    catch: (cause) => new CannotRunError(`cannot ${doing}: ${(cause as Error).message}`, { cause }),
  })
}

const disk: FileAccess = {
  read: (path, largest = LARGEST_FILE) =>
    attempt(`read ${path}`, async () => {
      const stats = await stat(path).catch((error: NodeJS.ErrnoException) => {
        if (error.code !== "ENOENT") throw error
      })
      if (stats && !stats.isFile()) throw new Error("it is not a file")
      if (stats && stats.size > largest) throw new Error(`it is larger than ${largest} bytes`)
      return stats ? readFile(path, "utf8") : undefined
    }),
  write: (path, text) =>
    attempt(`write ${path}`, async () => {
      const { writeFile } = await import("atomically")
      await writeFile(path, text, { timeout: 1000 })
    }),
}

/** The project's files: the disk, unless a program is given something else. */
export const Files = Context.Reference<FileAccess>("toolcrib/Files", { defaultValue: () => disk })
