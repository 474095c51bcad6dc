// Where an allowed glob starts. A link that an agent puts on the way must not move what is allowed, to it or to another.

import { isAbsolute, resolve } from "node:path"
import type { PolicyData } from "../../runtime/policy-data.js"
import { below, realPath } from "./real-path.js"
import { splitGlob, splitList, WHOLE } from "./split-glob.js"

/** The bases of the folders that `files` and `sandbox` let any of these agents write whole. */
export function writableBases({ agents }: PolicyData): readonly string[] {
  const globs = Object.values(agents).flatMap(({ files, sandbox }) => {
    if ((files ?? sandbox) === undefined) return []
    const further = (sandbox !== "external" && sandbox?.write) || []
    return [...(files?.write ?? ["**"]).filter((glob) => WHOLE.test(glob)), ...further]
  })
  return [...new Set(splitList(globs).plain.map((glob) => splitGlob(glob).base))]
}

/** A relative base leads through no link. An absolute one leads through those that lie outside the `writable` bases. */
export function allowedPlace(root: string, base: string, writable: () => readonly string[]): string {
  if (!isAbsolute(base)) return resolve(root, base)
  const placeOf = (other: string): string => allowedPlace(root, other, () => [])
  return realPath(root, base, (link) => writable().every((each) => below(placeOf(each), link) === undefined))
}
