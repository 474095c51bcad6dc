import type { CatalogTool } from "../runtime/catalog.js"
import { without } from "../runtime/lists.js"
import { ANY_PATH } from "../runtime/policy-data.js"
import { shape } from "../runtime/readers.js"
import type { LimitKind } from "../runtime/restriction.js"
import { quote } from "../runtime/text.js"
import { comparePaths } from "./fs/glob-cover.js"
import { againstMoves, describePaths, type Paths, pathsCheck, WITH_CONTENTS } from "./fs/paths-check.js"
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
  read(problems, place, value) {
    const limit = readPaths(problems, place, value)
    return anchored(problems, place, limit, limit.paths)
  },
  check: (limit, tool, argument) => onEach(pathsCheck(limit, reachOf(tool, argument), movedBy(tool))),
  rewrite: absoluteFor,
  safeguards: (tool, argument, limit) => [
    ...againstMoves(limit, movedBy(tool)),
    ...(reachOf(tool, argument) === "contents" ? [WITH_CONTENTS] : []),
    ...movedBy(tool).map((other) => `checked for a folder that ${quote(other)} moves`),
    ...(absoluteFor(tool) ? ["sent as the absolute path that was checked"] : []),
  ],
  describe: (limit) => `paths within ${describePaths(limit)}`,
  compare: (narrow, wide) => comparePaths(narrow, wide),
}

function reachOf({ does }: CatalogTool, argument: string): "path" | "contents" {
  const { reads = [], searches = [], writes = does.mayWrite ?? [] } = does
  return reads.includes(argument) && ![...writes, ...searches].includes(argument) ? "path" : "contents"
}

function movedBy({ does }: CatalogTool): readonly string[] {
  const { writes = without(does.mayWrite ?? [], [ANY_PATH]) } = does
  return writes.length > 1 ? writes : []
}
