import { existsSync, type FSWatcher, lstatSync, readdirSync, watch } from "node:fs"
import { basename, dirname, join } from "node:path"
import { below } from "../limits/fs/real-path.js"
import { quote, quoteSome } from "../runtime/text.js"
import type { Access, Kind } from "./access.js"
import { attempt } from "./attempt.js"
import { watchMounts } from "./mount-watch.js"
import type { Claim } from "./neighbours.js"
import { isEmptyFolder } from "./placeholders.js"
import { putBack, setAside } from "./set-aside.js"
import { type Findings, kindOf, type Place, realKindAt } from "./survey.js"

const SWEEP_MS = 1000
/** The times of files come from a clock that lags by up to this. */
const TICK_MS = 10

/** What a sweep must know of one command. */
export interface Scene {
  readonly root: string
  readonly access: Access
  /** When `before` was taken. */
  readonly since: number
  readonly before: Findings
  now(): Findings
  /** The mounts that take something away. */
  readonly guarded: readonly string[]
  /** The links on the way to what is denied. */
  readonly waypoints: ReadonlySet<string>
  /** The folders to sweep as soon as they change. */
  readonly tops: readonly string[]
  claims(): readonly Claim[]
  /** Is it just as git has it, in a repository that the command cannot write? */
  isCheckedOut(path: string): boolean
  /** Ends the command. */
  stop(): void
}

/**
 * No mount can keep a name from being used, or a link from being replaced. So a new name among the policy's own files is
 * set aside, and soon, since git and coding agents may read their settings at any time. What someone else is known to
 * have put there stays. No mount covers it, so the command is ended.
 */
export class Sweeper {
  readonly #done = new Set<string>()
  readonly #watchers: FSWatcher[] = []
  readonly #timer: NodeJS.Timeout
  readonly #known: ReadonlySet<string>
  readonly #spared = new Set<string>()
  #isOver = false

  constructor(private readonly scene: Scene) {
    const { access, before, guarded, tops } = scene
    const sweep = (): void => void this.#sweep()
    this.#known = new Set([...before.barred].map(([path, place]) => entryKey(before, path, place)))
    this.#timer = setInterval(sweep, SWEEP_MS)
    try {
      watchMounts(guarded, this.#watchers, (path, isReplaced) => {
        if (isReplaced || access.isProtected(path)) this.#stop(path, isReplaced ? "replaced" : "removed")
      })
      for (const top of tops) {
        const onChange = (_: string, name: string | null): void => {
          const path = join(top, name ?? "")
          if (access.isProtected(path) && access.levelOf(path, "file") !== "write") sweep()
        }
        this.#watchers.push(watch(top, onChange).on("error", sweep))
      }
    } catch (error) {
      this.#close()
      throw error
    }
  }

  /** Says what was done. */
  end(): readonly string[] {
    this.#close()
    const left = this.#sweep()
    const told = `The sandbox may not write ${quoteSome(left)}, which appeared meanwhile. If the command made that, tell a person.`
    return [...this.#done, ...(left.length > 0 ? [told] : [])]
  }

  #close(): void {
    this.#isOver = true
    clearInterval(this.#timer)
    for (const watcher of this.#watchers) watcher.close()
  }

  #stop(path: string, how: string): void {
    if (this.#isOver) return
    this.#close()
    this.scene.stop()
    this.#tell(
      `The command was ended, as ${quote(path)} was ${how} from outside and the sandbox does not cover it. Run it again.`,
    )
  }

  #tell(note: string): void {
    // A person whose file it was must hear of it too.
    if (!this.#done.has(note)) console.error(`toolcrib: ${note}`)
    this.#done.add(note)
  }

  /** Gives the new names that decide nothing, and so stay. */
  #sweep(): string[] {
    const { before, root } = this.scene
    const after = this.scene.now()
    const isKnown = ([path, place]: [string, Place]): boolean =>
      this.#known.has(entryKey(after, path, place)) || this.#spared.has(path)
    const fresh = new Map([...after.barred].filter((entry) => !isKnown(entry)))
    const links = new Map([...before.barred].filter(([path, link]) => this.#isLost(path, link, after)))
    const left: string[] = []
    for (const [path, place] of fresh) {
      const was = before.barred.get(path)
      // Its mount kept the command from replacing it.
      if (was && was.kind !== "link" && isSameFolder(before, after, dirname(path))) continue
      if (!links.has(path) && !this.#decides(path)) {
        left.push(path)
        if (place.kind === "folder" && basename(path) !== "node_modules") this.#lookInto(path, fresh)
      } else if (this.#isPlaceholder(path, place)) continue
      else if (this.#isOthers(path, place)) {
        links.delete(path)
        this.#stop(path, "made")
      } else this.#tell(setAside(path, root))
    }
    for (const [path, { source = "" }] of links) {
      // A file or folder in its place may be one that the command can write.
      if (realKindAt(path) && !after.barred.has(path)) this.#tell(setAside(path, root))
      this.#tell(putBack(path, source))
    }
    return left
  }

  /** No survey goes into a folder that may not be written, so this adds what is in a new one to `fresh`. */
  #lookInto(folder: string, fresh: Map<string, Place>): void {
    const entries = attempt(() => readdirSync(folder, { withFileTypes: true }), undefined)
    if (!entries && existsSync(folder)) this.#tell(setAside(folder, this.scene.root))
    for (const entry of entries ?? []) {
      const [path, kind] = [join(folder, entry.name), kindOf(entry)]
      if (this.#decides(path)) fresh.set(path, { kind, level: "none" })
      else if (kind === "folder" && entry.name !== "node_modules") this.#lookInto(path, fresh)
    }
  }

  /** Has a link gone that is one of the policy's own files, or that alone keeps what it led to covered? */
  #isLost(path: string, { kind, source = "" }: Place, after: Findings): boolean {
    const { access, before, waypoints } = this.scene
    if (kind !== "link" || after.barred.get(path)?.source === source || this.#spared.has(path)) return false
    if (!isSameFolder(before, after, dirname(path))) return false
    return access.isProtected(path) || waypoints.has(path)
  }

  #decides(path: string): boolean {
    const { access, before, root } = this.scene
    // Nothing can be seen or mounted below a name that is not UTF-8.
    if (path.includes("\uFFFD")) return true
    if (basename(path) !== "node_modules" || dirname(path) === root) return access.isProtected(path)
    // Packages count only where a module of the policy would find them.
    const isModule = (other: string): boolean => !/^(\.|node_modules$)/.test(basename(other))
    return [...before.barred.keys()].some((other) => below(dirname(path), other) && isModule(other))
  }

  #isPlaceholder(path: string, { kind }: Place): boolean {
    const isHeld = (): boolean => this.scene.claims().some(({ held }) => held.includes(path))
    return kind === "folder" && isHeld() && isEmptyFolder(path)
  }

  #isOthers(path: string, { kind }: Place): boolean {
    const claims = kind === "link" ? [] : this.scene.claims()
    // What this command's own terms name is no sign of anyone else.
    const own = this.scene.access.lifted()
    const lifted = claims.flatMap((claim) => claim.lifted).filter((each) => !own.includes(each))
    if (lifted.some((each) => below(path, each) !== undefined) || this.#wasMovedIn(path, kind))
      this.#spared.add(path)
    return this.#spared.has(path) || this.scene.isCheckedOut(path)
  }

  /** The command can rename only what was in its writable folders. Renaming a file changes its ctime. */
  #wasMovedIn(path: string, kind: Kind): boolean {
    const { before, since } = this.scene
    const isOld = (time: number): boolean => time > 0 && time < since - TICK_MS
    const isForeign = (folder: string): boolean => {
      const { ino, birthtimeMs } = lstatSync(folder)
      return isOld(birthtimeMs) && ![...before.writable.values()].includes(ino)
    }
    return attempt(
      () =>
        kind === "folder"
          ? isForeign(path)
          : isForeign(dirname(path)) && (path.includes("\uFFFD") || isOld(lstatSync(path).ctimeMs)),
      false,
    )
  }
}

/** Stays the same when a folder above it is renamed, which the command cannot do. */
function entryKey({ writable }: Findings, path: string, { source = "" }: Place): string {
  return [writable.get(dirname(path)), basename(path), source].join("\0")
}

function isSameFolder(before: Findings, after: Findings, folder: string): boolean {
  return before.writable.get(folder) === after.writable.get(folder)
}
