import type { CatalogTool } from "../runtime/catalog.js"
import {
  checkFromContext,
  compareLists,
  describeReference,
  type FromContext,
  isFromContext,
  orFromContext,
} from "../runtime/context.js"
import { without } from "../runtime/lists.js"
import { ANY_PATH } from "../runtime/policy-data.js"
import { shape } from "../runtime/readers.js"
import type { LimitKind } from "../runtime/restriction.js"
import { quote } from "../runtime/text.js"
import type { OfferKeys, Placed, PutOff, Site } from "./completion-types.js"
import { comparePaths } from "./fs/glob-cover.js"
import { againstMoves, describePaths, type Paths, pathsCheck, WITH_CONTENTS } from "./fs/paths-check.js"
import { anchored, readExceptions, readGlobs } from "./fs/read-globs.js"
import { absoluteFor } from "./fs/real-path.js"
import { onEach } from "./value-check.js"

export interface PathsLimit<Given = readonly string[] | FromContext> {
  readonly paths: Given
  readonly except?: readonly string[]
}

/**
 * A path, or a list of paths, that leads to somewhere these globs match. A value from the context is a file or a
 * folder, and allows all that is in it.
 */
export function paths<Given extends readonly string[] | FromContext, At extends Site = Site>(
  globs: Given | OfferKeys<At, "string">,
  options?: { readonly except?: readonly string[] },
): Placed<PathsLimit<Given>, At>
export function paths<Any>(...none: [never, never, never]): PutOff<Any>
export function paths(globs: unknown, options?: object): object {
  return Object.freeze({ ...options, paths: globs })
}

const readPaths = shape<PathsLimit>({ paths: orFromContext(readGlobs), except: readExceptions }, ["paths"])

/** Without a session, the context's folders allow nothing. */
const withGlobs = (limit: PathsLimit): Paths => ({
  ...limit,
  paths: isFromContext(limit.paths) ? [] : limit.paths,
})

export const pathsKind: LimitKind<PathsLimit> = {
  key: "paths",
  type: "string",
  read(problems, place, value) {
    const limit = readPaths(problems, place, value)
    return anchored(problems, place, limit, withGlobs(limit).paths)
  },
  check(limit, tool, argument) {
    const within = (folders: readonly string[]) =>
      onEach(pathsCheck({ ...withGlobs(limit), folders }, reachOf(tool, argument), movedBy(tool)))
    return isFromContext(limit.paths) ? checkFromContext(limit.paths, within) : within([])
  },
  rewrite: absoluteFor,
  safeguards: (tool, argument, limit) => [
    ...againstMoves(withGlobs(limit), movedBy(tool)),
    ...(reachOf(tool, argument) === "contents" ? [WITH_CONTENTS] : []),
    ...movedBy(tool).map((other) => `checked for a folder that ${quote(other)} moves`),
    ...(absoluteFor(tool) ? ["sent as the absolute path that was checked"] : []),
  ],
  describe: (limit) =>
    `paths within ${describePaths(withGlobs(limit), isFromContext(limit.paths) ? describeReference(limit.paths) : "")}`,
  compare(narrow, wide) {
    const excess = comparePaths(withGlobs(narrow), withGlobs(wide))
    return { ...excess, ...compareLists(narrow.paths, wide.paths, () => excess.allows) }
  },
}

function reachOf({ does }: CatalogTool, argument: string): "path" | "contents" {
  const { reads = [], searches = [], writes = does.mayWrite ?? [] } = does
  return reads.includes(argument) && ![...writes, ...searches].includes(argument) ? "path" : "contents"
}

function movedBy({ does }: CatalogTool): readonly string[] {
  const { writes = without(does.mayWrite ?? [], [ANY_PATH]) } = does
  return writes.length > 1 ? writes : []
}
