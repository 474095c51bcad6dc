import { lstatSync, readdirSync, readlinkSync, realpathSync } from "node:fs"
import { basename, dirname, isAbsolute, parse, resolve, sep } from "node:path"
import type { CatalogTool } from "../../runtime/catalog.js"
import type { CallContext, Check, Rewriter } from "../../runtime/restriction.js"
import { quote } from "../../runtime/text.js"
import { onText } from "../value-check.js"

const LONGEST_PATH = 4096
const MOST_LINKS = 40
// Tools trim, unquote and expand these before they open a file, each in its own way. "::$" names an NTFS stream.
const AMBIGUOUS = /^$|^[\s~"']|[\s"']$|^[a-z][\w+.-]*:\/\/|^file:|::\$|[\p{Cc}\p{Zl}\p{Zp}]/iu
// Windows reads a colon as a stream or a drive's own folder, drops a name's last dots and spaces, and has devices.
const AMBIGUOUS_ON_WINDOWS = /(?<!^[a-z]):|^[a-z]:(?![\\/])|[^\\/.][. ]+(?:[\\/]|$)|^[\\/]{2}[?.]/i
const SEPARATORS = sep === "/" ? "/" : /[\\/]/

/**
 * Where `path` leads from the real folder `from`. Unlike `fs.realpath` it answers for files that do not exist
 * yet, and follows a link that dangles, since a write through one creates its target. Throws if it cannot tell.
 * A link that `isFollowed` turns down counts as a missing name.
 */
export function realPath(from: string, path: string, isFollowed?: (link: string) => boolean): string {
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
    if (stats?.isSymbolicLink() && isFollowed?.(next) === false) {
      current = next
      missing++
    } else if (stats?.isSymbolicLink()) {
      if (++links > MOST_LINKS) throw new Error("too many symbolic links")
      follow(readlinkSync(next))
    } else {
      // On Windows, ENV~1 may be the short name of another.
      current = stats && name.includes("~") ? realpathSync.native(next) : next
      if (!stats && missing++ === 0 && hasTwin(next)) throw new Error("another name is spelt alike")
    }
  }
  return current
}

/** Some servers open the entry whose name is the same in another Unicode form, if the one asked for is missing. */
function hasTwin(path: string): boolean {
  const name = basename(path).normalize()
  return (
    /\P{ASCII}/u.test(basename(path)) &&
    readdirSync(dirname(path)).some((other) => other.normalize() === name)
  )
}

/** A path as a call gave it, and where it may lead. */
export interface ResolvedPath {
  readonly path: string
  /** The real working directory. */
  readonly root: string
  /** Absolute, with no link followed. */
  readonly tidy: string
  readonly targets: readonly string[]
}

export function resolvePath(root: string, path: string): ResolvedPath {
  const tidy = resolve(root, path)
  // The system applies ".." after a link; a tool that tidies the path first applies it before.
  const targets = (path.includes("..") ? [path, tidy] : [path]).map((each) => realPath(root, each))
  return { path, root, tidy, targets }
}

/** Several restrictions of one call judge the same path. */
let last: { readonly call: CallContext; readonly resolved: ResolvedPath } | undefined

/** `check` for a path that every tool reads alike. Anything else is refused. */
export function onPath(check: (resolved: ResolvedPath, call: CallContext) => string | undefined): Check {
  return onText(LONGEST_PATH, (path, call) => {
    if (AMBIGUOUS.test(path) || (process.platform === "win32" && AMBIGUOUS_ON_WINDOWS.test(path)))
      return `${quote(path)} is not a plain path`
    try {
      if (last?.call !== call || last.resolved.path !== path)
        last = { call, resolved: resolvePath(realpathSync.native(call.cwd ?? process.cwd()), path) }
      return check(last.resolved, call)
    } catch {
      return `${quote(path)} cannot be resolved`
    }
  })
}

/** A server reads a relative path from a folder of its own choice, so it is sent the absolute one that was judged. */
export function absoluteFor({ source }: CatalogTool): Rewriter | undefined {
  if (source.server === undefined || source.local === false) return undefined
  return (value, { cwd = process.cwd() }) => {
    const paths = [value ?? []].flat() as string[]
    if (paths.every((path) => isAbsolute(path))) return value
    const resolved = paths.map((path) => resolve(realpathSync.native(cwd), path))
    return Array.isArray(value) ? resolved : resolved[0]
  }
}

/** The rest of `path` after `folder`: empty if they are the same, `undefined` if it lies elsewhere. */
export function below(folder: string, path: string): string | undefined {
  if (path === folder) return ""
  const prefix = folder.endsWith(sep) ? folder : folder + sep
  return path.startsWith(prefix) ? path.slice(prefix.length) : undefined
}

/** One spelling for the names that some file system takes for the same. */
export function fold(text: string): string {
  return text.normalize().toLowerCase()
}
