import { statSync } from "node:fs"
import { isAbsolute, resolve } from "node:path"
import { FILE_TOOLS } from "../runtime/file-tools.js"
import type { Files, ProtectedFiles } from "../runtime/policy-data.js"
import { quoteAll } from "../runtime/text.js"
import { pathsCheck } from "./paths.js"
import { protectedCheck } from "./protected.js"
import { splitGlob } from "./split-glob.js"
import type { ValueCheck } from "./value-check.js"

export function describePaths(globs: readonly string[], except: readonly string[] = []): string {
  return `${quoteAll(globs) || "no paths"}${except.length > 0 ? `, except ${quoteAll(except)}` : ""}`
}

/** The check that keeps each writing tool off the policy's own files, but for those that `write` names. */
export function protectedChecks(
  files: ProtectedFiles,
  write: readonly string[] = [],
): [string, ValueCheck<Record<string, unknown>>][] {
  const check = protectedCheck(files, ({ path, root }) =>
    write.filter((glob) => pathsCheck([glob])(path, root) === undefined).map((glob) => splitGlob(glob).base),
  )
  return Object.entries(FILE_TOOLS)
    .filter(([, { access }]) => access === "write")
    .map(([tool, { argument }]) => [
      tool,
      (input, cwd) => {
        const refusal = check(input[argument], cwd)
        return refusal && `${argument} is refused, as ${refusal}. Ask a person to make this change.`
      },
    ])
}

/** The check that `files` puts on the whole input of each built-in file tool. */
export function fileChecks({
  read = ["**"],
  write = ["**"],
  except = [],
}: Files): [string, ValueCheck<Record<string, unknown>>][] {
  const checks = { read: pathsCheck(read, except), write: pathsCheck(write, except) }
  // A search shows what is below its folder, so all of that must be readable. The host leaves out `except`.
  const wholeFolders = read.filter((glob) => splitGlob(glob).pattern === "**")
  const searchable = pathsCheck(wholeFolders, except)
  const advice = {
    read: `It may read ${describePaths(read, except)}.`,
    write: `It may write ${describePaths(write, except)}.`,
    search: `Set path to a folder within ${describePaths(wholeFolders, except)}.`,
  }

  function refuseSearch(
    tool: string,
    input: Record<string, unknown>,
    cwd: string | undefined,
  ): string | undefined {
    const path = input.path || "."
    if (tool === "Grep" && checks.read(path, cwd) === undefined) {
      const stats = statSync(resolve(cwd ?? "", path as string), { throwIfNoEntry: false })
      if (stats?.isFile()) return undefined
    }
    if (tool !== "Glob" || typeof path !== "string") return searchable(path, cwd)
    if (typeof input.pattern !== "string" || /(?<!\.)\.\.(?![\w.])|^[\s~]/.test(input.pattern))
      return "the pattern leaves its folder"
    const { base } = splitGlob(input.pattern)
    // An absolute pattern names its own folder. A relative one may match at any depth below `path`.
    return searchable(isAbsolute(base) ? base : path, cwd)
  }

  return Object.entries(FILE_TOOLS).map(([tool, { access, argument }]) => [
    tool,
    (input, cwd) => {
      const refusal =
        access === "search" ? refuseSearch(tool, input, cwd) : checks[access](input[argument], cwd)
      return refusal && `${argument} is refused, as ${refusal}. ${advice[access]}`
    },
  ])
}
