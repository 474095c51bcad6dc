import { isAbsolute } from "node:path"
import { without } from "../../runtime/lists.js"
import type { Excess } from "../../runtime/restriction.js"
import { compileGlob } from "./glob.js"
import type { Paths } from "./paths-check.js"
import { fold } from "./real-path.js"
import { NO_NAME, outsideFolders, splitGlob, splitList } from "./split-glob.js"

type Use = Parameters<typeof compileGlob>[1]

/** Does `outer` provably match every path that `inner` does? */
export function globCovers(outer: string, inner: string, use: Use): boolean {
  const tidy = (glob: string): string => (use === "deny" ? fold(glob) : glob).replace(/^\.\//, "")
  const [wide, narrow] = [tidy(outer), tidy(inner)]
  if (wide === narrow) return true
  const { base, pattern } = splitGlob(wide)
  // An allowed absolute folder is followed if it is a link, so one further down may lead anywhere.
  if (use === "allow" && isAbsolute(narrow) && splitGlob(narrow).base !== base) return false
  const folder = pattern === "" ? `${base}/` : base
  if (!`${narrow}/`.startsWith(folder)) return false
  const names = `${narrow}/`.slice(folder.length).split("/").slice(0, -1)
  if (names.some((name) => NO_NAME.test(name))) return false
  return pattern === "" ? use === "deny" : pattern === "**" || partsCover(pattern.split("/"), names, use)
}

function partsCover(parts: readonly string[], names: readonly string[], use: Use): boolean {
  // Brackets are all classes or all names, so a glob that has its own must repeat those of the other.
  const bracketed = names.some((name) => name.includes("["))
  /** Each number of `names` that the parts so far can stand for, in rising order. */
  let ends = [0]
  for (const [at, part] of parts.entries()) {
    const [first] = ends
    if (first === undefined) return false
    if (part !== "**") {
      ends = ends.filter((end) => partCovers(part, names[end], bracketed, use)).map((end) => end + 1)
    } else if (at === parts.length - 1 && parts[at - 1]?.endsWith("*")) {
      // picomatch lets "a/**" match "a" itself, but not "*/**".
      return names.slice(first).some((name) => name !== "**")
    } else {
      ends = Array.from({ length: names.length - first + 1 }, (_, more) => first + more)
    }
  }
  // A denial also covers what is below a match.
  return use === "deny" ? ends.length > 0 : ends.includes(names.length)
}

function partCovers(part: string, name: string | undefined, bracketed: boolean, use: Use): boolean {
  if (name === undefined || name.includes("**")) return false
  if (part === name) return true
  // A star takes in the other's wildcards as it does any text. No other wildcard does.
  const comparable = /[?[{]/.test(part) ? !bracketed && !/[*?{]/.test(name) : !/[[{]/.test(name)
  return comparable && matchesName(part, name, use)
}

function matchesName(part: string, name: string, use: Use): boolean {
  const glob = compileGlob(part, use)
  return glob.matches(`/${glob.base}`, `/${name}`)
}

/** `allowed` is every glob that shares the exceptions of `narrow`. */
export function comparePaths(narrow: Paths, wide: Paths, allowed = narrow.paths): Excess {
  const [old, now] = [splitList(narrow.paths), splitList(wide.paths)]
  const [oldExcept, except] = [splitList(narrow.except), splitList(wide.except)]
  const denied = { paths: now.plain, except: [...now.negated, ...except.plain] }
  // An exception cannot stand in for a "!" entry of the allowed globs if something is spared from it.
  const neverSpared = except.negated.length > 0 ? { ...denied, except: now.negated } : denied
  return {
    allows: uncovered(now.plain, old.plain),
    noLongerExcepts: [
      ...liftedExceptions(old.negated, neverSpared, old.plain),
      ...liftedExceptions(oldExcept.plain, denied, splitList(allowed).plain),
      ...(oldExcept.plain.length > 0 ? uncovered(except.negated, oldExcept.negated) : []),
    ],
  }
}

function uncovered(globs: readonly string[], old: readonly string[]): readonly string[] {
  return without(globs, old).filter((glob) => !old.some((each) => globCovers(each, glob, "allow")))
}

/**
 * The `old` exceptions that `wide` no longer keeps to. An exception is spelled out under each outside folder
 * of `allowed`, and such a copy may go when its folder goes or shrinks.
 */
function liftedExceptions(
  old: readonly string[],
  wide: Paths,
  allowed: readonly string[],
): readonly string[] {
  const kept = new Set(wide.except)
  const excepted = (glob: string): boolean =>
    kept.has(glob) || [...kept].some((each) => globCovers(each, glob, "deny"))
  const isCopy = (glob: string, folder: string): boolean =>
    glob.startsWith(folder) && old.some((each) => folder + each.replace(/^\.\//, "") === glob)

  const stillHolds = (folder: string, rest: string): boolean =>
    outsideFolders(wide.paths).every((now) => {
      const inside = now.startsWith(folder) && !now.slice(folder.length).split("/").includes("..")
      const names = now.slice(inside ? folder.length : 0).split("/")
      const head = rest.split("/").find((part) => part !== "**") ?? "*"
      // The copy under a folder does not except that folder itself.
      if (names.some((name) => !NO_NAME.test(name) && matchesName(head, name, "deny"))) return false
      return (inside || rest.startsWith("**/")) && excepted(now + rest)
    })

  const folders = outsideFolders(allowed).filter((folder) => /^(\.\.)?\//.test(folder))
  return old.filter(
    (glob) =>
      !excepted(glob) &&
      !folders.some((folder) => isCopy(glob, folder) && stillHolds(folder, glob.slice(folder.length))),
  )
}
