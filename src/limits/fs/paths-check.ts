import { dirname, resolve } from "node:path"
import type { CallContext, Check } from "../../runtime/restriction.js"
import { quote, quoteAll } from "../../runtime/text.js"
import { firstRefusal } from "../value-check.js"
import { allowedPlace, writableBases } from "./allowed-place.js"
import { exceptedAmong, exceptedBelow, type InTheWay, kindAt } from "./folder.js"
import { compileGlob } from "./glob.js"
import { onPath, realPath } from "./real-path.js"
import { splitList, WHOLE } from "./split-glob.js"

export interface Paths {
  readonly paths: readonly string[]
  readonly except?: readonly string[]
  /** Further files and folders, by their plain names. Each counts as a top for the exceptions too. */
  readonly folders?: readonly string[]
}

/** What a path stands for: itself, all that is in it, or what a search of it would get at. */
export type Reach = "path" | "contents" | InTheWay

/** The safeguard of a check with `"contents"`. */
export const WITH_CONTENTS = "checked with all that a folder holds"

export function describePaths({ paths, except = [] }: Paths, otherwise = ""): string {
  const describe = (globs: readonly string[], but: string): string => {
    const { plain, negated } = splitList(globs)
    return plain.length > 0 && negated.length > 0
      ? `${quoteAll(plain)} (${but} ${quoteAll(negated)})`
      : quoteAll(plain)
  }
  return `${describe(paths, "but not") || otherwise || "no paths"}${except.length > 0 ? `, except ${describe(except, "sparing")}` : ""}`
}

/** Under any other globs, what becomes of each file in a moved folder depends on where it lands. */
function letsFoldersMove({ paths, except = [] }: Paths): boolean {
  const { plain, negated } = splitList(paths)
  return (
    plain.every((glob) => WHOLE.test(glob)) &&
    [...negated, ...splitList(except).plain].every((glob) => /^(\*\*\/.*|[^*?[{]*(\*\*)?)$/.test(glob))
  )
}

/** The safeguard of a check with `moving`, if it has one. */
export function againstMoves(bounds: Paths, moving: readonly string[]): readonly string[] {
  return moving.length > 1 && !letsFoldersMove(bounds) ? ["kept from moving a whole folder"] : []
}

/**
 * With `"contents"`, a folder stands for all that is in it, as it does to a tool that searches or removes it. `moving`
 * is the arguments between which the tool may move files.
 */
export function pathsCheck(
  { paths, except = [], folders = [] }: Paths,
  reach: Reach,
  moving: readonly string[] = [],
): Check {
  const [listed, excepted] = [splitList(paths), splitList(except)]
  // An empty name would be the working directory.
  const named = folders.filter(Boolean)
  const allowed = [
    ...listed.plain.map((glob) => ({ glob: compileGlob(glob, "allow"), whole: WHOLE.test(glob) })),
    ...named.map((base) => ({ glob: { ...compileGlob("**", "allow"), base }, whole: true })),
  ]
  // "a/**" spares what is below a, and not a file of that name.
  const spared = excepted.negated.map((glob) => compileGlob(glob.replace(/\/\*\*$/, "$&/*"), "allow"))
  const denied = [
    ...listed.negated.map((text) => ({ text, spared: [] })),
    ...excepted.plain.map((text) => ({ text, spared })),
  ].map(({ text, spared }) => {
    const glob = compileGlob(text, "deny")
    // To picomatch, "a*/**" does not match the folder "ab" itself.
    const folder = spared.length > 0 ? compileGlob(text.replace(/\*(\/\*\*)+$/, "*"), "deny") : glob
    return { glob, folder, spared }
  })
  const foldersMove = letsFoldersMove({ paths, except })
  const movesFolder = ({ input }: CallContext, root: string): boolean =>
    moving
      .flatMap((name) => input[name])
      .some((path) => typeof path === "string" && kindAt(resolve(root, path)) === "folder")

  return onPath(({ path, root, tidy, targets }, call) => {
    const tops =
      named.length > 0
        ? [root, ...named.flatMap((name) => [resolve(root, name), realPath(root, name)])]
        : [root]
    const exceptions = denied.flatMap(({ glob, folder, spared }) =>
      [...new Set(tops.flatMap((top) => [resolve(top, glob.base), realPath(top, glob.base)]))].map((at) => ({
        glob,
        at,
        // No link is followed to what is spared: one put in its place must not spare what it leads to.
        spares: (file: string): boolean =>
          spared.some((each) => tops.some((top) => each.matches(resolve(top, each.base), file))) &&
          !folder.matches(at, dirname(file)) &&
          kindAt(file) !== "folder" &&
          // A file that is spared in a moved folder may be excepted where it lands.
          !movesFolder(call, root),
      })),
    )
    if (
      exceptions.some(({ glob, at, spares }) =>
        [tidy, ...targets].some((each) => glob.matches(at, each) && !spares(each)),
      )
    )
      return `${quote(path)} is excepted`
    if (!foldersMove && movesFolder(call, root)) return "a whole folder cannot be moved within these paths"
    const writable = (): readonly string[] => writableBases(call.grant.agent.policy.data)
    return firstRefusal(targets, (target) => {
      const matching = allowed.filter(({ glob }) =>
        glob.matches(allowedPlace(root, glob.base, writable), target),
      )
      if (matching.length === 0) return `${quote(path)} leads outside the allowed paths`
      const isWhole = matching.some(({ whole }) => whole)
      if (reach === "path" || (isWhole && exceptions.length === 0)) return undefined
      const kind = kindAt(target)
      if (kind === "folder" && !isWhole) return `not all of the folder ${quote(path)} is allowed`
      // A folder that does not exist yet could be made by a move.
      const below =
        (kind === "folder" || (!kind && movesFolder(call, root))) &&
        (reach === "contents"
          ? exceptedBelow(target, exceptions, root)
          : exceptedAmong(target, exceptions, reach))
      return below ? `the folder ${quote(path)} ${below}` : undefined
    })
  })
}
