import { chmodSync, lstatSync, readdirSync, readlinkSync, realpathSync, type Stats } from "node:fs"
import { dirname } from "node:path"
import type { Access, Kind, Level } from "./access.js"
import { attempt } from "./attempt.js"

/** A change within this time of a listing may leave the folder's own time as it was. */
const CLOCK_MS = 2000

export interface Place {
  readonly kind: Kind
  readonly level: Level
  /** For a link, its text. For anything else, what is mounted here if not the path itself. */
  readonly source?: string
  /** It is a mount whatever its level, so that nothing can be renamed into it or out of it. */
  readonly isApart?: boolean
}

export interface Findings {
  /** Each path whose level may differ from that of its folder. */
  readonly places: Map<string, Place>
  /** Those that are in a writable folder, yet not to be written. */
  readonly barred: Map<string, Place>
  /** Each .git and node_modules that was seen. */
  readonly landmarks: Map<string, Place>
  /** The inode of each writable folder. */
  readonly writable: Map<string, number>
}

interface Listing {
  readonly stamp: string
  readonly inode: number
  /** It cannot be listed, or holds a name that is not UTF-8, and so cannot be mounted on or entered. */
  readonly isOpaque: boolean
  readonly notable: readonly (readonly [path: string, place: Place])[]
  readonly folders: readonly (readonly [path: string, level: Level])[]
}

export function kindOf(entry: Pick<Stats, "isDirectory" | "isSymbolicLink">): Kind {
  return entry.isDirectory() ? "folder" : entry.isSymbolicLink() ? "link" : "file"
}

/** What is at a path that leads through no link. */
export function realKindAt(path: string): Kind | undefined {
  try {
    return realpathSync.native(dirname(path)) === dirname(path) ? kindOf(lstatSync(path)) : undefined
  } catch {
    return undefined
  }
}

/** Turns globs into the paths that they match now. Only a folder that has changed is listed again. */
export class Survey {
  #listings = new Map<string, Listing>()

  constructor(
    private readonly access: Access,
    private readonly skipped: string,
  ) {}

  /** With `onlyWritable`, it goes no further than is needed to find all that is barred below these folders. */
  take(starts: readonly string[], onlyWritable = false): Findings {
    const found: Findings = {
      places: new Map(),
      barred: new Map(),
      landmarks: new Map(),
      writable: new Map(),
    }
    const [seen, earlier] = [new Set([this.skipped]), this.#listings]
    if (!onlyWritable) this.#listings = new Map()

    const visit = (folder: string, level: Level): void => {
      if (seen.has(folder) || (onlyWritable && level !== "write")) return
      seen.add(folder)
      const listing = this.#list(folder, level, earlier.get(folder), onlyWritable)
      if (listing.isOpaque && !onlyWritable) {
        // What cannot be looked into could hold anything.
        found.places.set(folder, { kind: "folder", level: "none" })
        return
      }
      this.#listings.set(folder, listing)
      if (level === "write") found.writable.set(folder, listing.inode)
      for (const [path, place] of listing.notable) {
        if (isLandmark(path)) found.landmarks.set(path, place)
        if (place.level === level) continue
        found.places.set(path, place)
        if (level === "write") found.barred.set(path, place)
      }
      for (const [path, inner] of listing.folders) visit(path, inner)
    }

    for (const path of starts) {
      const kind = realKindAt(path)
      if (!kind || kind === "link" || seen.has(path)) continue
      const level = this.access.levelOf(path, kind)
      found.places.set(path, { kind, level })
      if (kind === "folder" && this.access.variesBelow(path, level)) visit(path, level)
    }
    return found
  }

  #list(folder: string, level: Level, earlier: Listing | undefined, unlocks: boolean): Listing {
    try {
      const stats = lstatSync(folder)
      const stamp = `${stats.ino} ${stats.ctimeMs} ${level}`
      if (earlier?.stamp === stamp) return earlier
      // A command could hide what it made by taking away its owner's rights.
      if (unlocks && stats.isDirectory() && stats.uid === process.getuid?.() && ~stats.mode & 0o500)
        chmodSync(folder, stats.mode | 0o500)
      let isOpaque = false
      const isSettled = Date.now() - stats.ctimeMs > CLOCK_MS
      const [notable, folders]: [[string, Place][], [string, Level][]] = [[], []]
      for (const entry of stats.isDirectory() ? readdirSync(folder, { withFileTypes: true }) : []) {
        const [path, kind] = [`${folder === "/" ? "" : folder}/${entry.name}`, kindOf(entry)]
        const allowed = this.access.levelOf(path, kind)
        // A read-only mount does not keep a named pipe from being written.
        const own = entry.isFIFO() && allowed === "read" ? "none" : allowed
        if (entry.name.includes("\uFFFD") && (own !== level || kind === "folder")) {
          isOpaque = true
          notable.push([path, { kind: "file", level: "none" }])
          continue
        }
        if (own !== level || isLandmark(path))
          notable.push([
            path,
            { kind, level: own, ...(kind === "link" && { source: attempt(() => readlinkSync(path), "") }) },
          ])
        if (kind === "folder" && this.access.variesBelow(path, own)) folders.push([path, own])
      }
      return { stamp: isSettled ? stamp : "", inode: stats.ino, isOpaque, notable, folders }
    } catch (error) {
      const isGone = (error as NodeJS.ErrnoException).code === "ENOENT" && !realKindAt(folder)
      return { stamp: "", inode: 0, isOpaque: !isGone, notable: [], folders: [] }
    }
  }
}

function isLandmark(path: string): boolean {
  return path.endsWith("/.git") || path.endsWith("/node_modules")
}
