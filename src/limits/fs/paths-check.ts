import { isAbsolute, resolve } from "node:path"
import type { CallContext, Check } from "../../runtime/restriction.js"
import { quote, quoteAll } from "../../runtime/text.js"
import { firstRefusal } from "../value-check.js"
import { exceptedBelow, kindAt } from "./folder.js"
import { compileGlob } from "./glob.js"
import { onPath, realPath } from "./real-path.js"

const WHOLE = /(^|\/)\*\*$/

export interface Paths {
  readonly paths: readonly string[]
  readonly except?: readonly string[]
}

/** The safeguard of a check with `"contents"`. */
export const WITH_CONTENTS = "checked with all that a folder holds"

export function describePaths({ paths, except = [] }: Paths): string {
  return `${quoteAll(paths) || "no paths"}${except.length > 0 ? `, except ${quoteAll(except)}` : ""}`
}

/** Under any other globs, what becomes of each file in a moved folder depends on where it lands. */
function letsFoldersMove({ paths, except = [] }: Paths): boolean {
  return (
    paths.every((glob) => WHOLE.test(glob)) &&
    except.every((glob) => /^(\*\*\/.*|[^*?[{]*(\*\*)?)$/.test(glob))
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
  { paths, except = [] }: Paths,
  reach: "path" | "contents",
  moving: readonly string[] = [],
): Check {
  const allowed = paths.map((glob) => ({ glob: compileGlob(glob, "allow"), whole: WHOLE.test(glob) }))
  const denied = except.map((glob) => compileGlob(glob, "deny"))
  const foldersMove = letsFoldersMove({ paths, except })
  const movesFolder = ({ input }: CallContext, root: string): boolean =>
    moving
      .flatMap((name) => input[name])
      .some((path) => typeof path === "string" && kindAt(resolve(root, path)) === "folder")

  return onPath(({ path, root, tidy, targets }, call) => {
    const exceptions = denied.flatMap((glob) =>
      [...new Set([resolve(root, glob.base), realPath(root, glob.base)])].map((at) => ({ glob, at })),
    )
    if (exceptions.some(({ glob, at }) => [tidy, ...targets].some((target) => glob.matches(at, target))))
      return `${quote(path)} is excepted`
    if (!foldersMove && movesFolder(call, root)) return "a whole folder cannot be moved within these paths"
    return firstRefusal(targets, (target) => {
      // A relative base is not followed: a link put in its place must not move what is allowed.
      const matching = allowed.filter(({ glob }) =>
        glob.matches(isAbsolute(glob.base) ? realPath(root, glob.base) : resolve(root, glob.base), target),
      )
      if (matching.length === 0) return `${quote(path)} leads outside the allowed paths`
      const isWhole = matching.some(({ whole }) => whole)
      if (reach === "path" || (isWhole && exceptions.length === 0)) return undefined
      const kind = kindAt(target)
      if (kind === "folder" && !isWhole) return `not all of the folder ${quote(path)} is allowed`
      // A folder that does not exist yet could be made by a move.
      const below =
        (kind === "folder" || (!kind && movesFolder(call, root))) && exceptedBelow(target, exceptions, root)
      return below ? `the folder ${quote(path)} ${below}` : undefined
    })
  })
}
