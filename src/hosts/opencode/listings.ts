// opencode's searches know no exceptions. A list of names is filtered after the call. A search of contents cannot be,
// since the number of matches that are left would tell of those that are not.

import { isAbsolute, resolve } from "node:path"
import { type Paths, pathsCheck } from "../../limits/fs/paths-check.js"
import type { CompiledGrant } from "../../runtime/compiled-grant.js"

/** The output of `glob`, or of `read` on `folder`, without the paths that one of `grants` may not read. */
export function withoutExcepted(
  output: string,
  folder: string | undefined,
  grants: readonly CompiledGrant[],
  cwd: string,
): string {
  const checks = grants.flatMap((grant) =>
    grant
      .restrictionsOn("Glob")
      .filter(({ field }) => field === "files")
      .map(({ data }) => ({ check: pathsCheck(data as Paths, "path"), call: grant.callOf({}, { cwd }) })),
  )
  if (checks.length === 0) return output
  const isShown = (path: string): boolean => checks.every(({ check, call }) => !check(path, call))
  const kept = (lines: string, keeps: (line: string) => boolean): string =>
    lines.split("\n").filter(keeps).join("\n")
  if (folder === undefined)
    return (
      kept(output, (line) =>
        isAbsolute(line) ? isShown(line) : line.startsWith("(Results are truncated"),
      ) || "No files found"
    )
  return output.replace(/(?<=<entries>\n).*(?=\n\n\()/s, (names) =>
    kept(names, (name) => isShown(resolve(folder, name))),
  )
}
