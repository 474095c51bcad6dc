import { realpathSync } from "node:fs"
import { isAbsolute, resolve } from "node:path"
import { quote } from "../runtime/text.js"
import { exceptedBelow } from "./folder.js"
import { compileGlob } from "./glob.js"
import { onPath, realPath } from "./real-path.js"
import { firstRefusal, type ValueCheck } from "./value-check.js"

/** With `"contents"`, a folder stands for all that is in it, as it does to a tool that moves or searches it. */
export function pathsCheck(
  globs: readonly string[],
  except: readonly string[] = [],
  reach: "path" | "contents" = "path",
): ValueCheck {
  const allowed = globs.map((glob) => compileGlob(glob, "allow"))
  const denied = except.map((glob) => compileGlob(glob, "deny"))

  return onPath(({ path, root, tidy, targets }) => {
    const exceptions = denied.flatMap((glob) =>
      [...new Set([resolve(root, glob.base), realPath(root, glob.base)])].map((at) => ({ glob, at })),
    )
    if (exceptions.some(({ glob, at }) => [tidy, ...targets].some((target) => glob.matches(at, target))))
      return `${quote(path)} is excepted`
    return firstRefusal(targets, (target) => {
      // A relative base is not followed: a link put in its place must not move what is allowed.
      const inside = allowed.some((glob) =>
        glob.matches(isAbsolute(glob.base) ? realPath(root, glob.base) : resolve(root, glob.base), target),
      )
      if (!inside) return `${quote(path)} leads outside the allowed paths`
      const below = reach === "contents" && exceptedBelow(target, exceptions, root)
      return below ? `the folder ${quote(path)} ${below}` : undefined
    })
  })
}

/** A path that has passed its check, or a list of them, as absolute ones. The same value if they already are. */
export function absolute(value: unknown, cwd = process.cwd()): unknown {
  const paths = [value].flat() as string[]
  if (paths.every((path) => isAbsolute(path))) return value
  const resolved = paths.map((path) => resolve(realpathSync.native(cwd), path))
  return Array.isArray(value) ? resolved : resolved[0]
}
