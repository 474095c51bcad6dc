import { readFile, stat } from "node:fs/promises"
import * as Effect from "effect/Effect"
import { CannotRunError } from "./project-error.js"

const LARGEST_FILE = 64 * 1024 * 1024

function attempt<Value>(doing: string, run: () => Promise<Value>): Effect.Effect<Value, CannotRunError> {
  return Effect.tryPromise({
    try: run,
    catch: (cause) => new CannotRunError(`cannot ${doing}: ${(cause as Error).message}`, { cause }),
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

/** Makes the folder if need be. A reader sees the old text or the new, never a part. */
export function writeText(path: string, text: string): Effect.Effect<void, CannotRunError> {
  return attempt(`write ${path}`, async () => {
    const { writeFile } = await import("atomically")
    await writeFile(path, text, { timeout: 1000 })
  })
}

/** @deprecated Call `readText` and `writeText`. */
export const Files = Effect.succeed({ read: readText, write: writeText })
