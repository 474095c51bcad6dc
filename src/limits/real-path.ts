import { lstatSync, readlinkSync } from "node:fs"
import { dirname, isAbsolute, parse, sep } from "node:path"

const MOST_LINKS = 40
const SEPARATORS = sep === "/" ? "/" : /[\\/]/

/**
 * Where `path` leads from the real folder `from`. Unlike `fs.realpath` it answers for files that do not exist
 * yet, and follows a link that dangles, since a write through one creates its target. Throws if it cannot tell.
 */
export function realPath(from: string, path: string): string {
  let current = from
  let links = 0
  let missing = 0
  const pending: string[] = []
  const follow = (target: string): void => {
    const root = isAbsolute(target) ? parse(target).root : ""
    if (root) current = root
    pending.push(...target.slice(root.length).split(SEPARATORS).reverse())
  }

  follow(path)
  for (let name = pending.pop(); name !== undefined; name = pending.pop()) {
    if (name === "" || name === ".") continue
    if (name === "..") {
      current = dirname(current)
      missing = Math.max(0, missing - 1)
      continue
    }
    const next = current.endsWith(sep) ? current + name : current + sep + name
    const stats = missing > 0 ? undefined : lstatSync(next, { throwIfNoEntry: false })
    if (stats?.isSymbolicLink()) {
      if (++links > MOST_LINKS) throw new Error("too many symbolic links")
      follow(readlinkSync(next))
    } else {
      current = next
      if (!stats) missing++
    }
  }
  return current
}
