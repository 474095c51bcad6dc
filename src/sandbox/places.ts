import { existsSync, realpathSync } from "node:fs"
import { dirname, join } from "node:path"
import { below } from "../limits/fs/real-path.js"
import type { ProtectedFiles } from "../runtime/policy-data.js"
import type { Level } from "./access.js"
import { type Place, realKindAt } from "./survey.js"

export function ancestorsOf(path: string): string[] {
  return path === "/" ? [] : [dirname(path), ...ancestorsOf(dirname(path))]
}

/** The folders from which the policy's own files may count. */
export function topsOf(root: string, { project }: ProtectedFiles): string[] {
  return [root, ...ancestorsOf(root).filter((folder) => existsSync(join(folder, project[0] ?? "")))]
}

/** The nearest entry above a path. */
export function covering<Entry>(entries: ReadonlyMap<string, Entry>, path: string): Entry | undefined {
  return entries.get(ancestorsOf(path).find((folder) => entries.has(folder)) ?? "")
}

export function levelIn(places: ReadonlyMap<string, Place>, path: string): Level {
  return (places.get(path) ?? covering(places, path))?.level ?? "none"
}

/** Takes the real place of `path`, and all below it, down to this level. */
export function lower(places: Map<string, Place>, path: string, level: Level): void {
  if (!existsSync(path)) return
  const real = realpathSync(path)
  const isAbove = (other: Level): boolean => other !== level && other !== "none"
  for (const [inner, place] of places)
    if (below(real, inner) && isAbove(place.level)) places.set(inner, { ...place, level })
  if (isAbove(levelIn(places, real))) places.set(real, { kind: realKindAt(real) ?? "file", level })
}
