import { writeFileSync } from "node:fs"
import { basename, dirname, join } from "node:path"
import { below } from "../limits/fs/real-path.js"
import { quote } from "../runtime/text.js"
import type { Access } from "./access.js"
import { levelIn, lower } from "./places.js"
import { Repository } from "./repository.js"
import { type Findings, realKindAt } from "./survey.js"

/** What a command may see of the git repositories around it. */
export class Repositories {
  readonly #known = new Map<string, Repository>()

  constructor(
    private readonly root: string,
    private readonly access: Access,
  ) {}

  folders(): readonly string[] {
    return [...new Set([...this.#known.values()].map(({ common }) => common))]
  }

  /** Hides each repository that holds a hidden file, and shows the one that a worktree belongs to. Says what it hid. */
  place({ places, landmarks }: Findings): string[] {
    const { root } = this
    const isHidden = (path: string): boolean => this.access.levelOf(path, "file") === "none"
    const masked = [...places].flatMap(([path, { kind, level }]) =>
      kind === "file" && level === "none" ? path : [],
    )
    const notes: string[] = []
    const place = (folder: string, top: string): void => {
      const key = `${folder}\0${top}`
      const repository = this.#known.get(key) ?? new Repository(folder, top)
      this.#known.set(key, repository)
      const { common } = repository
      const isOwn = top === root && repository.isLinked && levelIn(places, join(root, ".git")) !== "none"
      if (!isOwn && levelIn(places, common) === "none") return
      const within = masked.filter((path) => below(top, path))
      const leak = this.access.hidesAny() && repository.leak(isHidden, within)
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
    if (this.access.levelOf(join(top, ".git"), "folder") !== "write") return
    for (const path of [folder, ...["objects", "refs", "logs"].map((name) => join(common, name))])
      if (realKindAt(path) === "folder") places.set(path, { kind: "folder", level: "write" })
    // An empty one changes nothing, and can be mounted on.
    writeFileSync(join(folder, "config.worktree"), "", { flag: "a" })
    for (const name of ["commondir", "gitdir", "config.worktree", "modules"])
      lower(places, join(folder, name), "read")
  }
}
