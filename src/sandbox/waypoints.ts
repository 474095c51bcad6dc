// The links on the way to what is denied. If one went, the next command could get at that under its other name.

import { dirname } from "node:path"
import { realPath } from "../limits/fs/real-path.js"
import { quote } from "../runtime/text.js"
import { type Access, real } from "./access.js"
import { attempt } from "./attempt.js"
import { levelIn } from "./places.js"
import type { Findings } from "./survey.js"

/**
 * Gives those that a sweep must put back. Throws at one that is no denied name itself, and that a command could remove.
 * `own` is the policy's own files that are behind links.
 */
export function waypointsIn(
  { places, barred }: Findings,
  access: Access,
  own: readonly string[],
): ReadonlySet<string> {
  const deniedLinks = [...places].flatMap(([path, { kind, level }]) => {
    if (kind !== "link" || (level !== "none" && !barred.has(path))) return []
    const isOwn = access.isProtected(path) || access.leadsToImport(path)
    return isOwn || ![level, "none"].includes(access.levelOf(real(path), "file")) ? path : []
  })
  const unwritten = own.filter((path) => access.levelOf(path, "file") !== "write")
  const links = new Map<string, string>()
  for (const path of new Set([...access.denials(), ...deniedLinks, ...unwritten])) {
    const note = (link: string): boolean => {
      links.set(link, path)
      return true
    }
    attempt(() => realPath("/", path, note), path)
  }
  for (const [link, path] of links)
    if (levelIn(places, dirname(link)) === "write" && !barred.has(link))
      throw new Error(
        `it could remove the link ${quote(link)}, by which ${quote(path)} leads to ${quote(real(path))}. A person should name that last path directly, in the policy or in the first link.`,
      )
  return new Set(links.keys())
}
