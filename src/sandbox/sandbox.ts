import {
  chmodSync,
  chownSync,
  existsSync,
  type FSWatcher,
  mkdirSync,
  realpathSync,
  renameSync,
  statSync,
  watch,
  writeFileSync,
} from "node:fs"
import { basename, dirname, join } from "node:path"
import { below } from "../limits/fs/real-path.js"
import { programAt } from "../limits/shell/sandbox-needs.js"
import { quote } from "../runtime/text.js"
import { Access } from "./access.js"
import { ignoring, userSettings } from "./git-settings.js"
import type { Isolation } from "./isolation.js"
import type { Plan } from "./launcher.js"
import { ancestorsOf, levelIn, mountsFor } from "./mounts.js"
import { Repository } from "./repository.js"
import { setAside } from "./set-aside.js"
import { type Findings, type Place, realKindAt, Survey } from "./survey.js"
import { systemSecrets } from "./system.js"
import type { Terms } from "./terms.js"

export interface Folders {
  /** toolcrib's own, which no command sees. */
  readonly hidden: string
  /** Is made for this sandbox, within that. */
  readonly scratch: string
  readonly setAside: string
}

export interface Running {
  readonly plan: Plan
  /** Gives what the model is to be told. */
  end(ok: boolean): string
}

/** The sandbox for one set of terms and one `PATH`. Its mounts are planned anew for each command. */
export class Sandbox {
  readonly #access: Access
  readonly #survey: Survey
  readonly #repositories = new Map<string, Repository>()
  readonly #ignored: string
  readonly #temporary: string
  readonly #settings: string

  constructor(
    private readonly terms: Terms,
    path: string,
    private readonly isolation: Isolation,
    private readonly folders: Folders,
  ) {
    this.#access = new Access(terms, path)
    this.#survey = new Survey(this.#access, folders.hidden)
    this.#temporary = join(folders.scratch, "tmp")
    this.#settings = join(folders.scratch, "git")
    for (const folder of [this.#temporary, this.#settings]) mkdirSync(folder, { recursive: true })
    chmodSync(this.#temporary, 0o1777)
    const { config, ignored } = userSettings(terms.root)
    const excludes = `[core]\nexcludesFile = ${JSON.stringify(join(this.#settings, "ignore"))}\n`
    writeFileSync(join(this.#settings, "config"), config + excludes)
    this.#ignored = ignored
  }

  /** `kept` is further paths that must stay unwritten. */
  start(cwd: string, kept: readonly string[]): Running {
    const { root, advice, isJudged, sandbox } = this.terms
    for (const folder of this.#access.writableFolders()) makeFolder(folder)
    const starts = this.#access.starts()
    const found = this.#survey.take([root, ...starts.map(({ at }) => at)])
    const { places } = found
    for (const { at, written } of starts.filter(({ at, written }) => at !== written && places.has(at)))
      places.set(written, { kind: "link", level: "read", source: at })
    // The place that a barred link leads to is the file that the link's name stands for.
    for (const [path, { kind, level, source }] of [...places])
      if (kind === "link" && source && (level === "none" || found.barred.has(path)))
        lower(places, path, level)
    for (const path of kept) lower(places, path, "read")
    for (const path of [...systemSecrets(), this.folders.hidden]) lower(places, path, "none")
    const notes = this.#placeRepositories(found)
    this.#placeOwn(found)

    const { outer, inner, writable, masked } = mountsFor(places)
    // Another command may be reading it.
    writeFileSync(join(this.folders.scratch, "ignore"), this.#ignored + ignoring(root, masked))
    renameSync(join(this.folders.scratch, "ignore"), join(this.#settings, "ignore"))

    const moved: string[] = []
    const sweep = (): void => {
      if (isJudged) return
      const done = setAside(found.barred, this.#survey.take(writable, true).barred, this.folders.setAside)
      // A person whose file it was must hear of it too.
      for (const note of done) console.error(`toolcrib: ${note}`)
      moved.push(...done)
    }
    const watchers = isJudged ? [] : this.#watch(writable, places, sweep)
    const start = below(root, cwd) !== undefined && levelIn(places, cwd) !== "none" ? cwd : root
    return {
      plan: {
        outer: [
          ...outer,
          "--dir",
          root,
          "--dev",
          "/dev",
          "--bind",
          "/proc",
          "/proc",
          "--remount-ro",
          "/",
          "--unshare-ipc",
        ],
        isolated: this.isolation.line,
        // As root, sandbox-runtime 0.0.78 leaves a command its capabilities and a writable /proc/sys.
        inner: [
          "--dev-bind",
          "/",
          "/",
          ...inner,
          "--remount-ro",
          "/proc",
          "--cap-drop",
          "ALL",
          "--chdir",
          start,
        ],
        env: {
          HOME: this.#temporary,
          TMPDIR: this.#temporary,
          SHELL: programAt("bash") as string,
          GIT_CONFIG_SYSTEM: join(this.#settings, "config"),
          GIT_EDITOR: "true",
          ...(sandbox.domains?.length && { NODE_USE_ENV_PROXY: "1" }),
        },
      },
      end(ok) {
        for (const watcher of watchers) watcher.close()
        sweep()
        const told = ok && moved.length === 0 ? [] : [...moved, ...notes, advice]
        return told.map((note) => `toolcrib: ${note}\n`).join("")
      },
    }
  }

  /** Git and coding agents read their settings while a command runs, so a new one of those cannot wait for its end. */
  #watch(writable: readonly string[], places: Findings["places"], sweep: () => void): FSWatcher[] {
    const tops = new Set([this.terms.root, ...[...this.#repositories.values()].map(({ common }) => common)])
    return [...tops]
      .filter((top) => writable.length > 0 && levelIn(places, top) === "write")
      .map((top) =>
        watch(top, (_, name) => {
          const path = join(top, name ?? "")
          if (this.#access.isProtected(path) && this.#access.levelOf(path, "file") !== "write") sweep()
        }).on("error", sweep),
      )
  }

  /** Hides each repository that holds a hidden file, and shows the one that a worktree belongs to. Says what it hid. */
  #placeRepositories({ places, landmarks }: Findings): string[] {
    const { root } = this.terms
    const isHidden = (path: string): boolean => this.#access.levelOf(path, "file") === "none"
    const masked = [...places].flatMap(([path, { kind, level }]) =>
      kind === "file" && level === "none" ? path : [],
    )
    const notes: string[] = []
    const place = (folder: string, top: string): void => {
      const key = `${folder}\0${top}`
      const repository = this.#repositories.get(key) ?? new Repository(folder, top)
      this.#repositories.set(key, repository)
      const { common } = repository
      const isOwn = top === root && repository.isLinked && levelIn(places, join(root, ".git")) !== "none"
      if (!isOwn && levelIn(places, common) === "none") return
      const within = masked.filter((path) => below(top, path))
      const leak = this.#access.hidesAny() && repository.leak(isHidden, within)
      if (leak) {
        lower(places, common, "none")
        notes.push(`${quote(common)} is hidden and git does not work, as ${leak}.`)
        return
      }
      if (isOwn) this.#placeLinked(places, repository)
      if (folder === common) for (const module of repository.modules()) place(...module)
    }
    for (const dotGit of new Set([join(root, ".git"), ...landmarks.keys()])) {
      const folder = basename(dotGit) === ".git" && Repository.folderOf(dotGit)
      if (folder) place(folder, dirname(dotGit))
    }
    return notes
  }

  /** A worktree commits to folders outside itself. They stand for its .git. */
  #placeLinked(places: Findings["places"], { folder, common, top }: Repository): void {
    if (levelIn(places, common) === "none") places.set(common, { kind: "folder", level: "read" })
    if (this.#access.levelOf(join(top, ".git"), "folder") !== "write") return
    for (const path of [folder, ...["objects", "refs", "logs"].map((name) => join(common, name))])
      if (realKindAt(path) === "folder") places.set(path, { kind: "folder", level: "write" })
    // An empty one changes nothing, and can be mounted on.
    writeFileSync(join(folder, "config.worktree"), "", { flag: "a" })
    for (const name of ["commondir", "gitdir", "config.worktree", "modules"])
      lower(places, join(folder, name), "read")
  }

  #placeOwn({ places, landmarks }: Findings): void {
    const temporary: Place = { kind: "folder", level: "write", source: this.#temporary }
    for (const path of [...this.isolation.needs, this.#settings].map((each) => realpathSync(each)))
      if (levelIn(places, path) === "none")
        places.set(path, { kind: realKindAt(path) ?? "file", level: "read" })
    // Vite, and so vitest, cannot load its config without writing here.
    for (const modules of new Set([join(this.terms.root, "node_modules"), ...landmarks.keys()])) {
      if (
        levelIn(places, modules) !== "read" ||
        !["vite", "vitest"].some((name) => existsSync(join(modules, name)))
      )
        continue
      if (makeFolder(join(modules, ".vite-temp"))) places.set(join(modules, ".vite-temp"), temporary)
    }
    places.set(this.#temporary, temporary)
    if (levelIn(places, "/tmp") === "none") places.set("/tmp", temporary)
  }
}

/** Takes the real place of `path`, and all below it, down to this level. */
function lower(places: Findings["places"], path: string, level: Place["level"]): void {
  if (!existsSync(path)) return
  const real = realpathSync(path)
  const isAbove = (other: Place["level"]): boolean => other !== level && other !== "none"
  for (const [inner, place] of places)
    if (below(real, inner) && isAbove(place.level)) places.set(inner, { ...place, level })
  if (isAbove(levelIn(places, real))) places.set(real, { kind: realKindAt(real) ?? "file", level })
}

/** Only what exists can be mounted. Is there a real folder now? */
function makeFolder(folder: string): boolean {
  try {
    for (const path of [folder, ...ancestorsOf(folder)].reverse().filter((each) => !existsSync(each))) {
      if (realKindAt(dirname(path)) !== "folder") return false
      mkdirSync(path)
      const { uid, gid } = statSync(dirname(path))
      if (process.getuid?.() === 0) chownSync(path, uid, gid)
    }
  } catch {
    // The command is told when it tries.
  }
  return realKindAt(folder) === "folder"
}
