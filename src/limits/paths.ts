import { shape } from "../runtime/readers.js"
import type { LimitKind } from "../runtime/restriction.js"
import { comparePaths } from "./fs/glob-cover.js"
import { describePaths, type Paths, pathsCheck } from "./fs/paths-check.js"
import { anchored, readExceptions, readGlobs } from "./fs/read-globs.js"
import { absoluteFor } from "./fs/real-path.js"
import { onEach } from "./value-check.js"

/** A path, or a list of paths, that leads to somewhere these globs match. */
export function paths(globs: readonly string[], options?: { readonly except?: readonly string[] }): Paths {
  return Object.freeze({ ...options, paths: globs })
}

const readPaths = shape<Paths>({ paths: readGlobs, except: readExceptions }, ["paths"])

export const pathsKind: LimitKind<Paths> = {
  key: "paths",
  read(...given) {
    const limit = readPaths(...given)
    return anchored(limit, limit.paths)
  },
  check(limit, { does }, argument) {
    const { reads = [], searches = [], writes = does.mayWrite ?? [] } = does
    const onlyReads = reads.includes(argument) && ![...writes, ...searches].includes(argument)
    return onEach(pathsCheck(limit, onlyReads ? "path" : "contents", writes.length > 1 ? writes : []))
  },
  rewrite: absoluteFor,
  describe: (limit) => `paths within ${describePaths(limit)}`,
  compare: (narrow, wide) => comparePaths(narrow, wide),
}
