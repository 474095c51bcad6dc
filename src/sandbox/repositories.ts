import { existsSync, writeFileSync } from "node:fs"
import { basename, dirname, join } from "node:path"
import { below } from "../limits/fs/real-path.js"
import { quote } from "../runtime/text.js"
import type { Access } from "./access.js"
import { attempt } from "./attempt.js"
import { LeftBehind } from "./left-behind.js"
import { makeFolder } from "./placeholders.js"
import { ancestorsOf, levelIn, lower } from "./places.js"
import { Repository } from "./repository.js"
import { refusedIn } from "./set-aside.js"
import { type Findings, realKindAt } from "./survey.js"

type Places = Findings["places"]

/** The repositories around one command. */
export interface GitView {
  /** The top of the one that the command starts in. */
  readonly top: string
  readonly folders: readonly string[]
  /** Why git may fail. */
  readonly notes: readonly string[]
  isCheckedOut(path: string): boolean
  /** Says what the command has left half done. */
  end(): readonly string[]
}

/** What a command may see of the git repositories around it. */
export class Repositories {
  readonly #known = new Map<string, Repository>()
  /** What has been found out holds only while the same further paths are hidden. */
  #covered = ""

  constructor(
    private readonly root: string,
    private readonly access: Access,
  ) {}

  /** Readies the command's own repository for commits, if it may make them. Gives further folders to survey. */
  prepare(): readonly string[] {
    const { access } = this
    access.standForGit([])
    const own = this.#own()
    if (!own || access.levelOf(join(own.top, ".git"), "folder") !== "write") return []
    const { folder, common } = own
    // A bare repository may have its worktrees inside it.
    const shared = below(common, this.root)
      ? ["objects", "refs", "logs"].map((name) => join(common, name))
      : [common]
    const linked = own.isLinked ? [folder, ...shared] : []
    access.standForGit(linked)
    // Empty ones change nothing and can be mounted on, so that what a person adds to them is not taken for the command's.
    if (access.levelOf(common, "folder") === "write")
      for (const name of ["hooks", "info", "modules", "worktrees"]) makeFolder(join(common, name))
    if (own.isLinked) writeFileSync(join(folder, "config.worktree"), "", { flag: "a" })
    return linked
  }

  /** Hides each repository that holds a hidden file. `covered` is hidden besides what the terms name. */
  place({ places, landmarks }: Findings, starts: readonly string[], covered: readonly string[]): GitView {
    if (this.#covered !== covered.join("\0")) this.#known.clear()
    this.#covered = covered.join("\0")
    const own = this.#own()
    // An earlier command may have written a repository that is closed to this one.
    const granted = new Map(places)
    const notes: string[] = []
    const shown = new Set<Repository>()
    const judge = (repository: Repository): void => {
      const { common, folder } = repository
      if (shown.has(repository) || !isSeen(places, common)) return
      const leak = this.#leak(repository, places, covered)
      if (leak) {
        lower(places, common, "none")
        notes.push(`${quote(common)} is hidden and git does not work, as ${leak}.`)
        return
      }
      shown.add(repository)
      if (folder === common) for (const module of repository.modules()) judge(this.#at(...module))
    }

    if (
      own?.isLinked &&
      levelIn(places, join(own.top, ".git")) !== "none" &&
      levelIn(places, own.common) === "none"
    )
      places.set(own.common, { kind: "folder", level: "read" })
    if (own) judge(own)
    if (own && own.top !== this.root && !shown.has(own))
      notes.push(`Git works here only if files.read takes in all of the repository, ${quote(own.top)}.`)
    for (const repository of [...landmarks.keys()].flatMap((path) => this.#of(path) ?? [])) judge(repository)
    for (const repository of this.#around(starts)) if (repository.common !== own?.common) judge(repository)

    const isWritten = ({ folder }: Repository): boolean => levelIn(places, folder) === "write"
    const watches = [...shown].filter(isWritten).flatMap((repository) => {
      const watch = new LeftBehind(repository, (path) => levelIn(places, path) === "write")
      const standing = watch.standing()
      if (!standing) return watch
      notes.push(standing)
      lower(places, repository.common, "read")
      return []
    })
    // The survey does not look in there, so nothing may be renamed out of it and into the project.
    for (const objects of [...shown].map(({ common }) => join(common, "objects")))
      if (
        [objects, join(objects, "../..")].every((each) => levelIn(places, each) === "write") &&
        realKindAt(objects) === "folder"
      )
        places.set(objects, { kind: "folder", level: "write", isApart: true })
    const trusted = [...new Set([...shown, ...(own ? [own] : [])])].filter(
      (each) => !isSeen(granted, each.common, "write"),
    )
    return {
      top: own?.top ?? this.root,
      folders: [...new Set([...shown].flatMap(({ folder, common }) => [folder, common]))],
      notes,
      isCheckedOut: (path) =>
        trusted.some((each) => below(each.top, path) && attempt(() => each.isCheckedOut(path), false)),
      end() {
        const news = watches.flatMap((watch) => attempt(() => watch.end(), []))
        for (const note of news) console.error(`toolcrib: ${note}`)
        return news
      },
    }
  }

  #leak(repository: Repository, places: Places, covered: readonly string[]): string | undefined {
    const { top, common } = repository
    const inside = covered.filter((path) => below(top, path))
    // Nothing that was set aside is ever added.
    if (!this.access.hidesAny(top) && inside.every((path) => path === refusedIn(this.root))) return undefined
    const isHidden = (path: string): boolean =>
      this.access.levelOf(path, "file") === "none" || inside.some((each) => below(each, path) !== undefined)
    const masked = [...places].flatMap(([path, { kind, level }]) =>
      kind !== "link" && level === "none" && below(top, path) !== undefined && path !== refusedIn(this.root)
        ? path
        : [],
    )
    return repository.leak(
      isHidden,
      masked.filter((path) => path !== common),
    )
  }

  /** The one that git finds from the working directory, which in a monorepo is further up. */
  #own(): Repository | undefined {
    const top = [this.root, ...ancestorsOf(this.root)].find((folder) => existsSync(join(folder, ".git")))
    return top === undefined ? undefined : this.#of(join(top, ".git"))
  }

  /** Those whose git folders these paths are, or lie in. A bare one's files are judged as if they were in it. */
  #around(paths: readonly string[]): Repository[] {
    const folders = [...new Set(paths.flatMap((path) => [path, ...ancestorsOf(path)]))]
    return folders.flatMap((folder) => {
      if (below(folder, this.root) !== undefined) return []
      const isGit = existsSync(join(folder, "HEAD")) && existsSync(join(folder, "objects"))
      return isGit ? (this.#of(folder) ?? this.#at(folder, folder)) : []
    })
  }

  #of(dotGit: string): Repository | undefined {
    const folder = basename(dotGit) === ".git" && Repository.folderOf(dotGit)
    return folder ? this.#at(folder, dirname(dotGit)) : undefined
  }

  #at(folder: string, top: string): Repository {
    const key = `${folder}\0${top}`
    if (!this.#known.has(key)) this.#known.set(key, new Repository(folder, top))
    return this.#known.get(key) as Repository
  }
}

/** Can any of a folder be read, or be written? */
function isSeen(places: Places, folder: string, least: "read" | "write" = "read"): boolean {
  const inner = [...places].flatMap(([path, { level }]) => (below(folder, path) ? level : []))
  return [levelIn(places, folder), ...inner].some((level) => level === least || level === "write")
}
