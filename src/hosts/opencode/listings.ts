// opencode's searches know no exceptions. A list of names is filtered after the call. A search of contents cannot be,
// since the number of matches that are left would tell of those that are not.

import { isAbsolute, resolve } from "node:path"

/** The output of `glob`, or of `read` on `folder`, with only the paths that `isShown` passes. */
export function withoutExcepted(
  output: string,
  folder: string | undefined,
  isShown: (path: string) => boolean,
): string {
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
