// Only what exists can be mounted. So a missing name is made, empty, and is removed again if nobody has used it.

import {
  chownSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  rmdirSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs"
import { dirname } from "node:path"
import { below } from "../limits/fs/real-path.js"
import type { Kind } from "./access.js"
import { attempt } from "./attempt.js"
import { claimsBeside } from "./neighbours.js"
import { ancestorsOf } from "./places.js"
import { realKindAt } from "./survey.js"

/** For a file, when it was made. */
const placeholders = new Map<string, number | undefined>()

/** Gives what it made, which is the folders on the way too. It follows no link. */
function make(path: string, kind: Kind, mode?: number): string[] {
  const made: string[] = []
  try {
    for (const each of existsSync(path) ? [] : [path, ...ancestorsOf(path)].reverse()) {
      if (existsSync(each)) continue
      if (realKindAt(dirname(each)) !== "folder") break
      if (each === path && kind === "file") writeFileSync(each, "", { flag: "wx" })
      else mkdirSync(each, mode)
      made.push(each)
      const { uid, gid } = statSync(dirname(each))
      if (process.getuid?.() === 0) chownSync(each, uid, gid)
    }
  } catch {
    // The command is told when it tries.
  }
  return made
}

/** For good. Is there a real folder now? */
export function makeFolder(folder: string, mode?: number): boolean {
  make(folder, "folder", mode)
  return realKindAt(folder) === "folder"
}

export function makePlaceholder(path: string, kind: Kind): void {
  for (const made of make(path, kind))
    placeholders.set(made, made === path && kind === "file" ? lstatSync(made).ctimeMs : undefined)
}

/** Takes on those that another process made, since this one may be the last to need them. Gives all that no person made. */
export function adoptPlaceholders(folder: string, held: readonly string[]): string[] {
  const made = held.length > 0 ? claimsBeside(folder).flatMap((claim) => claim.made) : []
  for (const path of held.filter((each) => made.includes(each) && !placeholders.has(each))) {
    const stats = lstatSync(path, { throwIfNoEntry: false })
    if (stats) placeholders.set(path, stats.isFile() ? stats.ctimeMs : undefined)
  }
  return held.filter((path) => placeholders.has(path) || !existsSync(path))
}

export function isEmptyFolder(path: string): boolean {
  return attempt(() => readdirSync(path).length === 0, false)
}

export function isUnusedFile(path: string): boolean {
  const made = placeholders.get(path)
  const stats = made === undefined ? undefined : lstatSync(path, { throwIfNoEntry: false })
  return stats?.size === 0 && stats.ctimeMs === made
}

/** Removing one would take its mount from a command that still runs. `folder` is the private one. */
export function removePlaceholders(folder: string): void {
  const held = placeholders.size > 0 ? claimsBeside(folder).flatMap((claim) => claim.held) : []
  for (const path of [...placeholders.keys()].sort((a, b) => b.length - a.length)) {
    if (held.some((each) => below(path, each) !== undefined)) continue
    try {
      if (isUnusedFile(path)) rmSync(path)
      else rmdirSync(path)
    } catch {
      // It has been used.
    }
    placeholders.delete(path)
  }
}
