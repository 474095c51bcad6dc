import { basename, join } from "node:path"
import { realPath } from "../../limits/fs/real-path.js"

/**
 * Is `path` a file right in `folder`, where a host keeps outputs or notes? It must be spelt in the one way that no host
 * reads otherwise, and be no link.
 */
export function isFileIn(folder: string, path: unknown, name = /^\w[\w.-]*$/): boolean {
  const own = basename(String(path))
  const spellings = name.test(own) ? [folder, realPath("/", folder)].map((each) => join(each, own)) : []
  return typeof path === "string" && spellings.includes(path) && realPath("/", path) === spellings[1]
}
