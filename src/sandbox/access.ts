import { existsSync } from "node:fs"
import { basename, dirname, resolve } from "node:path"
import { allowedPlace } from "../limits/fs/allowed-place.js"
import { compileGlob, type Glob } from "../limits/fs/glob.js"
import { finder, MODULE_ENDING } from "../limits/fs/own-files.js"
import { pathsCheck } from "../limits/fs/paths-check.js"
import { below, fold, realPath } from "../limits/fs/real-path.js"
import { splitGlob, splitList, WHOLE } from "../limits/fs/split-glob.js"
import type { CallContext, Check } from "../runtime/restriction.js"
import { attempt } from "./attempt.js"
import { topsOf } from "./places.js"
import { KERNEL_FOLDERS, programFolders } from "./system.js"
import type { Terms } from "./terms.js"

export type Level = "none" | "read" | "write"
export type Kind = "file" | "folder" | "link"

/** In a git folder, these name programs that git runs later, outside the sandbox, or other places to look for them. */
const GIT_CONTROLS = /^(hooks|info|modules|worktrees|config|config\.worktree|commondir|gitdir)(\/|$)/
/** A missing name in `sandbox.write` is taken for a folder's, unless it is like a.log, Makefile, .eslintcache or .coverage. */
const FILE_NAME = /.\.(?!d$)\w+$|^[A-Z][a-z]+file$|^\.([a-z]+cache|coverage)$/

/** A glob, with its base standing at an absolute path. */
interface Placed {
  readonly glob: Glob
  readonly at: string
  /** The path as it was written, which may lead to `at` through a link. */
  readonly written: string
  readonly pattern: string
  /** It was written with no wildcard. */
  readonly isPlain?: boolean
}

/** What the terms let a command do with each real path. */
export class Access {
  readonly #root: string
  readonly #programs: readonly Placed[]
  readonly #read: readonly Placed[]
  readonly #write: readonly Placed[]
  readonly #further: readonly Placed[]
  readonly #unread: readonly Placed[]
  readonly #unwritten: readonly Placed[]
  readonly #withheld: readonly Placed[]
  readonly #excepted: readonly Placed[]
  readonly #exceptions: Check
  readonly #protectedEntry: (path: string, moves: boolean) => string | undefined
  /** Each tells whether the place of one glob has moved. */
  readonly #moves: (() => boolean)[] = []
  /** What the config imports, and a command may not write. */
  readonly #imports: readonly string[]
  #gitFolders: readonly string[] = []

  constructor({ root, files, sandbox, protected: own, programs = [], writableBases }: Terms, path: string) {
    const place = (text: string, use: "allow" | "deny"): Placed[] => {
      const { base, pattern } = splitGlob(text)
      const [glob, written] = [compileGlob(text, use), resolve(root, base)]
      const follow = (): string =>
        use === "deny" ? real(written) : allowedPlace(root, base, () => writableBases)
      const found = attempt(follow, written)
      this.#moves.push(() => attempt(follow, written) !== found)
      const places = new Set(use === "deny" ? [written, found] : [found])
      return [...places].map((at) => ({ glob, at, written, pattern }))
    }
    const allowing = (globs: readonly string[]): Placed[] => globs.flatMap((glob) => place(glob, "allow"))
    const denying = (globs: readonly string[]): Placed[] => globs.flatMap((glob) => place(glob, "deny"))
    const [read, write] = [splitList(files.read ?? ["**"]), splitList(files.write ?? ["**"])]
    const further = splitList(sandbox.write)
    const all = compileGlob("**", "allow")
    const entryAt = own && finder(own, false)

    this.#root = root
    this.#programs = [...programFolders(root, path), ...programs]
      .filter(existsSync)
      .map((written) => ({ glob: all, at: real(written), written, pattern: "**" }))
    this.#read = allowing(read.plain)
    this.#write = allowing(write.plain)
    // In sandbox.write, a plain name stands for all that is below it.
    this.#further = allowing(further.plain).map((each) =>
      each.pattern === "" ? { ...each, glob: all, pattern: "**", isPlain: true } : each,
    )
    this.#unread = denying(read.negated)
    this.#unwritten = denying(write.negated)
    this.#withheld = denying(further.negated)
    this.#excepted = denying(splitList(files.except).plain)
    this.#exceptions = pathsCheck({ paths: ["/**"], except: files.except }, "path")
    this.#protectedEntry = (path, moves) => entryAt?.({ path, root, tidy: path, targets: [path] }, moves)
    const modules = own?.project.slice(1).filter((entry) => MODULE_ENDING.test(entry)) ?? []
    this.#imports = (own ? topsOf(root, own) : [])
      .flatMap((top) => modules.map((entry) => resolve(top, entry)))
      .filter((file) => this.levelOf(file, "file") !== "write")
  }

  /** Where each denial starts, as it was written. */
  denials(): readonly string[] {
    return [...this.#excepted, ...this.#unread, ...this.#unwritten, ...this.#withheld].map(
      ({ written }) => written,
    )
  }

  /** Does a link in one of its globs now lead elsewhere? */
  hasMoved(): boolean {
    return this.#moves.some((hasMoved) => hasMoved())
  }

  /** Where to start looking: each place as it was written, and where that is. */
  starts(): readonly Pick<Placed, "at" | "written">[] {
    return [...this.#programs, ...this.#read, ...this.#write, ...this.#further]
  }

  /** What it may write and could not make, since the folder around it is not writable. */
  unmakeable(): readonly (readonly [path: string, kind: Kind])[] {
    return [...this.#write, ...this.#further].flatMap(({ at, pattern, isPlain }) => {
      const kind = isPlain && FILE_NAME.test(basename(at)) ? "file" : "folder"
      // An empty .git or file of settings would be a broken one.
      const isBroken = basename(at) === ".git" || (kind === "file" && this.isProtected(at))
      const isNeeded = this.levelOf(at, kind) === "write" && this.levelOf(dirname(at), "folder") !== "write"
      return pattern === "**" && isNeeded && !isBroken ? [[at, kind] as const] : []
    })
  }

  /** The policy's own files that `sandbox.write` names, but for git's, which are never lifted whole. */
  lifted(): readonly string[] {
    return this.#further.map(({ at }) => at).filter((at) => this.isProtected(at) && !/\/\.git(\/|$)/.test(at))
  }

  /** A worktree commits to git folders outside itself. They stand for its .git, the innermost first. */
  standForGit(folders: readonly string[]): void {
    this.#gitFolders = folders
  }

  /** For a folder, the level of an entry that is made in it, as far as that does not depend on its name. */
  levelOf(path: string, kind: Kind): Level {
    return kind === "link" && this.leadsToImport(path) ? "read" : this.#levelByName(path, kind)
  }

  /** Must this link stay only because the config may import through it? An import is known by its real path alone. */
  leadsToImport(link: string): boolean {
    if (this.#imports.length === 0 || this.#levelByName(link, "link") !== "write" || this.isProtected(link))
      return false
    const target = real(link)
    return this.#imports.some((file) => below(target, file) !== undefined)
  }

  #levelByName(path: string, kind: Kind): Level {
    if (this.#isExcepted(path, kind) || denies(this.#unread, path) || isKernels(path)) return "none"
    const inGit = this.#inGit(path)
    if (inGit !== undefined) return GIT_CONTROLS.test(fold(inGit)) ? "read" : "write"
    const further = denies(this.#withheld, path) ? [] : this.#further.filter((it) => allows(it, path, kind))
    const isRead = further.length > 0 || this.#read.some((it) => allows(it, path, kind))
    if (!isRead) return this.#isProgram(path) ? "read" : "none"
    const isWritten =
      further.length > 0 ||
      (this.#write.some((it) => allows(it, path, kind)) && !denies(this.#unwritten, path))
    return isWritten && !this.#isKept(path, kind, further) ? "write" : "read"
  }

  /** Can a file below this folder be unreadable? */
  hidesAny(top: string): boolean {
    return this.#excepted.length + this.#unread.length > 0 || this.levelOf(top, "folder") === "none"
  }

  isProtected(path: string): boolean {
    return this.#protectedEntry(path, true) !== undefined || this.#inGit(path) !== undefined
  }

  /** Could anything below this folder have another level than its own? */
  variesBelow(folder: string, level: Level): boolean {
    const denials = [...this.#excepted, ...this.#unread]
    if (level === "write") return !/\/\.git\/objects$/.test(folder)
    if (denies(denials, folder) || isKernels(folder)) return false
    if (level === "none")
      return [...this.#read, ...this.#further].some((it) => mayMatchBelow(it, folder, false))
    const writing = this.isProtected(folder) ? this.#further : [...this.#write, ...this.#further]
    return (
      below(folder, this.#root) !== undefined ||
      [...denials, ...writing].some((it) => mayMatchBelow(it, folder, true))
    )
  }

  #inGit(path: string): string | undefined {
    return this.#gitFolders.map((folder) => below(folder, path)).find((within) => within !== undefined)
  }

  #isExcepted(path: string, kind: Kind): boolean {
    // The check is slow, and only it knows what is spared.
    return (
      denies(this.#excepted, path) &&
      (kind === "folder" || this.#exceptions(path, { cwd: this.#root } as CallContext) !== undefined)
    )
  }

  /** A project may lie among the system's programs, as in /usr/src/app. */
  #isProgram(path: string): boolean {
    const isInProject = below(this.#root, path) !== undefined
    return this.#programs.some(
      ({ at }) => below(at, path) !== undefined && !(isInProject && below(at, this.#root) !== undefined),
    )
  }

  /** Is it one of the policy's own files, and not named in `sandbox.write`? A link may stand in for a folder that holds one. */
  #isKept(path: string, kind: Kind, further: readonly Placed[]): boolean {
    const entry = this.#protectedEntry(path, kind === "link")
    if (!entry) return false
    const named = further.filter(({ at }) => this.#protectedEntry(at, false) !== undefined)
    const [, git, within = ""] = /^(.*\/\.git)(?:\/(.*))?$/s.exec(path) ?? []
    if (git === undefined) return named.length === 0
    // A .git that is no folder says where git is to look.
    const isControl = within === "" ? kind !== "folder" : GIT_CONTROLS.test(fold(within))
    return !named.some(({ at }) => !isControl || below(git, at))
  }
}

export function real(path: string, from = "/"): string {
  return attempt(() => realPath(from, path), path)
}

function isKernels(path: string): boolean {
  return KERNEL_FOLDERS.some((folder) => below(folder, path) !== undefined)
}

function denies(globs: readonly Placed[], path: string): boolean {
  return globs.some(({ glob, at }) => glob.matches(at, path))
}

function allows({ glob, at, pattern }: Placed, path: string, kind: Kind): boolean {
  if (kind !== "folder") return glob.matches(at, path)
  // No glob can spell these names, so only a wildcard for all names matches both.
  return WHOLE.test(pattern) && ["\x01", "\x02\x02"].every((name) => glob.matches(at, resolve(path, name)))
}

function mayMatchBelow({ glob, at, pattern }: Placed, folder: string, orLeadThere: boolean): boolean {
  const rest = below(fold(at), fold(folder))
  if (rest === undefined) return orLeadThere && below(fold(folder), fold(at)) !== undefined
  return glob.isDeep || rest.split("/").filter(Boolean).length < pattern.split("/").length
}
