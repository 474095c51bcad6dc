// The links on the way to what is denied. If one went, the next command could get at that under its other name.

import { dirname } from "node:path"
import { realPath } from "../limits/fs/real-path.js"
import { quote } from "../runtime/text.js"
import { type Access, real } from "./access.js"
import { attempt } from "./attempt.js"
import { levelIn } from "./places.js"
import type { Findings } from "./survey.js"

/** Gives those that a sweep must put back. Throws at one that is no denied name itself, and that a command could remove. */
export function waypointsIn({ places, barred }: Findings, access: Access): ReadonlySet<string> {
  // Only its link keeps each of these from the command.
  const named = [...places].flatMap(([path, { kind, level }]) =>
    kind === "link" &&
    (level === "none" || barred.has(path)) &&
    ![level, "none"].includes(access.levelOf(real(path), "file"))
      ? path
      : [],
  )
  const links = new Set<string>()
  const note = (link: string): boolean => {
    links.add(link)
    return true
  }
  for (const path of new Set([...access.denials(), ...named])) attempt(() => realPath("/", path, note), path)
  const loose = [...links].find((link) => levelIn(places, dirname(link)) === "write" && !barred.has(link))
  if (loose)
    throw new Error(
      `it could remove the link ${quote(loose)}, and so get at what is denied through it. A person should deny that by its path in ${quote(real(loose))} instead.`,
    )
  return links
}
