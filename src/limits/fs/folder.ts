import { readdirSync, statSync } from "node:fs"
import { join } from "node:path"
import type { Glob } from "./glob.js"

const MOST_ENTRIES = 20_000

/** An exception, with its base standing at an absolute path. */
interface Exception {
  readonly glob: Glob
  readonly at: string
  /** Does a "!" entry spare this file from it? */
  spares(file: string): boolean
}

export function kindAt(path: string): "folder" | "file" | undefined {
  const stats = statSync(path, { throwIfNoEntry: false })
  return stats && (stats.isDirectory() ? "folder" : "file")
}

/** Says why a tool that moves, removes or searches `folder` would get at an excepted path, if it would. */
export function exceptedBelow(
  folder: string,
  exceptions: readonly Exception[],
  root: string,
): string | undefined {
  const found = "holds an excepted path"
  if (exceptions.some(({ glob, at }) => glob.namesParent(at, folder, root))) return found
  const deep = exceptions.filter(({ glob }) => glob.isDeep)
  if (deep.length === 0 || !kindAt(folder)) return undefined

  const folders = [folder]
  let seen = 0
  for (const parent of folders) {
    for (const entry of readdirSync(parent, { withFileTypes: true })) {
      const path = join(parent, entry.name)
      if (deep.some(({ glob, at, spares }) => glob.matches(at, path) && !(entry.isFile() && spares(path))))
        return found
      if (++seen > MOST_ENTRIES)
        return `has over ${MOST_ENTRIES} entries, too many to rule out an excepted one`
      if (entry.isDirectory()) folders.push(path)
    }
  }
  return undefined
}
