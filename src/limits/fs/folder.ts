import { readdirSync, statSync } from "node:fs"
import { join, sep } from "node:path"
import type { Glob } from "./glob.js"

const MOST_ENTRIES = 20_000
/** For a coding agent's search, whose folder is often a whole project with its packages. */
const MOST_SEARCHED = 500_000
const FOUND = "holds an excepted path"

/** An exception, with its base standing at an absolute path. */
interface Exception {
  readonly glob: Glob
  readonly at: string
  /** Does a "!" entry spare this file from it? */
  spares(file: string): boolean
}

/** Is this entry of a folder a reason to refuse? It is asked of each, the shallow ones first. */
export type InTheWay = (path: string, isExcepted: () => boolean) => boolean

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
  if (exceptions.some(({ glob, at }) => glob.namesParent(at, folder, root))) return FOUND
  const deep = exceptions.filter(({ glob }) => glob.isDeep)
  return deep.length > 0 && kindAt(folder)
    ? exceptedAmong(folder, deep, (_, isExcepted) => isExcepted(), MOST_ENTRIES)
    : undefined
}

/** The same for a search that does not get at every path. */
export function exceptedAmong(
  folder: string,
  exceptions: readonly Exception[],
  isInTheWay: InTheWay,
  most = MOST_SEARCHED,
): string | undefined {
  const folders = [folder]
  let seen = 0
  for (const parent of folders) {
    const start = join(parent, sep)
    for (const entry of readdirSync(parent, { withFileTypes: true })) {
      const path = start + entry.name
      const isExcepted = (): boolean =>
        exceptions.some(({ glob, at, spares }) => glob.matches(at, path) && !(entry.isFile() && spares(path)))
      if (isInTheWay(path, isExcepted)) return FOUND
      if (++seen > most) return `has over ${most} entries, too many to rule out an excepted one`
      if (entry.isDirectory()) folders.push(path)
    }
  }
  return undefined
}
