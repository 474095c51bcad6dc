import { realpathSync } from "node:fs"
import { isAbsolute, resolve } from "node:path"
import { quote } from "../runtime/text.js"
import { compileGlob } from "./glob.js"
import { realPath } from "./real-path.js"
import { firstRefusal, onText, type ValueCheck } from "./value-check.js"

const LONGEST_PATH = 4096
// Tools trim, unquote and expand these before they open a file, each in its own way.
const AMBIGUOUS = /^$|^[\s~"']|[\s"']$|^[a-z][\w+.-]*:\/\/|^file:|[\p{Cc}\p{Zl}\p{Zp}]/iu

export function pathsCheck(globs: readonly string[], except: readonly string[] = []): ValueCheck {
  const allowed = globs.map((glob) => compileGlob(glob, "allow"))
  const denied = except.map((glob) => compileGlob(glob, "deny"))

  function refuse(path: string, cwd: string): string | undefined {
    const root = realpathSync.native(cwd)
    const tidy = resolve(root, path)
    // The system applies ".." after a link; a tool that tidies the path first applies it before.
    const targets = new Set([realPath(root, path), ...(path.includes("..") ? [realPath(root, tidy)] : [])])

    for (const glob of denied) {
      for (const at of new Set([resolve(root, glob.base), realPath(root, glob.base)])) {
        if ([tidy, ...targets].some((target) => glob.matches(at, target))) return `${quote(path)} is excepted`
      }
    }
    return firstRefusal(targets, (target) => {
      // A relative base is not followed: a link put in its place must not move what is allowed.
      const inside = allowed.some((glob) =>
        glob.matches(isAbsolute(glob.base) ? realPath(root, glob.base) : resolve(root, glob.base), target),
      )
      return inside ? undefined : `${quote(path)} leads outside the allowed paths`
    })
  }

  return onText(LONGEST_PATH, (path, cwd = process.cwd()) => {
    if (AMBIGUOUS.test(path)) return `${quote(path)} is not a plain path`
    try {
      return refuse(path, cwd)
    } catch {
      return `${quote(path)} cannot be resolved`
    }
  })
}
