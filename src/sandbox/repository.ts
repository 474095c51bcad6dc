import { execFileSync } from "node:child_process"
import { existsSync, lstatSync, readdirSync, readFileSync, realpathSync } from "node:fs"
import { dirname, join, resolve } from "node:path"
import { programAt } from "../limits/shell/sandbox-needs.js"
import { quote } from "../runtime/text.js"
import { attempt } from "./attempt.js"
import { type Blob, copiedFile, filesIn, holdsBlob } from "./blobs.js"

/** How long a checkout by someone else is waited for. */
const CHECKOUT_MS = 5000

/** Git must run no program, fetch nothing, and believe nothing that a command can have written beside the objects. */
const PLAINLY = [
  "--no-replace-objects",
  "--literal-pathspecs",
  ...["core.fsmonitor=false", "core.commitGraph=false"].flatMap((each) => ["-c", each]),
]

export function git(
  args: readonly string[],
  input: readonly string[] = [],
  encoding: BufferEncoding = "utf8",
): string {
  return execFileSync(programAt("git") ?? "/usr/bin/git", [...PLAINLY, ...args], {
    input: input.map((line) => `${line}\n`).join(""),
    // No setting of a repository's overrides this.
    env: { ...process.env, GIT_ALLOW_PROTOCOL: "none" },
    encoding,
    maxBuffer: Number.POSITIVE_INFINITY,
    stdio: "pipe",
    // A command can leave a named pipe there.
    timeout: 120_000,
  })
}

/** The real folder that a file such as .git or commondir names. */
function namedBy(file: string): string | undefined {
  try {
    if (!lstatSync(file).isFile()) return undefined
    return realpathSync(resolve(dirname(file), readFileSync(file, "utf8").replace(/^gitdir: |\s+$/g, "")))
  } catch {
    return undefined
  }
}

/** A hidden file that git holds, which stands for as long as the stamp does. */
interface Finding {
  readonly stamp: string
  readonly path: string | undefined
}

export function stampOf(paths: readonly string[]): string {
  return paths.map((path) => lstatSync(path, { throwIfNoEntry: false })?.ctimeMs).join()
}

/** A file, and the ids of its two versions. That of a missing one is all zeros. */
export interface Change {
  readonly name: string
  readonly from: string
  readonly to: string
}

/** Git holds a copy of every file that was ever added. */
export class Repository {
  /** Where its objects are. */
  readonly common: string
  /** Is it a linked worktree, as the repository itself says? */
  readonly isLinked: boolean
  readonly #cleared = new Set<string>()
  #uncommitted: readonly Blob[] = []
  #history: Finding | undefined
  #index: Finding | undefined

  constructor(
    readonly folder: string,
    readonly top: string,
  ) {
    this.common = namedBy(join(folder, "commondir")) ?? folder
    this.isLinked =
      dirname(folder) === join(this.common, "worktrees") &&
      namedBy(join(folder, "gitdir")) === join(top, ".git")
  }

  /** The git folder that a .git stands for. */
  static folderOf(dotGit: string): string | undefined {
    return existsSync(join(dotGit, "objects")) ? realpathSync(dotGit) : namedBy(dotGit)
  }

  /** Its submodules' git folders, by name, which is their path unless they have been moved. */
  modules(name = ""): (readonly [folder: string, top: string])[] {
    const folder = join(this.common, "modules", name)
    if (!lstatSync(folder, { throwIfNoEntry: false })?.isDirectory()) return []
    if (existsSync(join(folder, "HEAD"))) return [[folder, join(this.top, name)]]
    return readdirSync(folder).flatMap((inner) => this.modules(join(name, inner)))
  }

  /** Why a command must not see it, if it must not. `masked` is the hidden files and folders that are there now. */
  leak(isHidden: (path: string) => boolean, masked: readonly string[]): string | undefined {
    try {
      const objects = join(this.common, "objects")
      const store = stampOf([objects, ...readdirSync(objects).map((name) => join(objects, name))])
      const present = store + stampOf([...masked, ...this.#indexed().map((each) => join(each, "index"))])
      if (this.#history?.stamp !== store) this.#history = { stamp: store, path: this.#inHistory(isHidden) }
      if (this.#history.path) return `it holds a copy of ${quote(this.#history.path)}`
      if (this.#index?.stamp !== present)
        this.#index = { stamp: present, path: this.#inIndex(isHidden, masked) }
      const { path } = this.#index
      return (
        path && `it holds a copy of ${quote(path)}, until a person unstages it and runs git gc --prune=now`
      )
    } catch {
      return "git cannot tell which files it holds"
    }
  }

  /** Is every file at or below this path just as the index has it? */
  isCheckedOut(path: string): boolean {
    // A checkout writes the index last.
    const isBusy = (): boolean =>
      Math.abs(Date.now() - lstatSync(join(this.folder, "index.lock")).mtimeMs) < CHECKOUT_MS
    while (attempt(isBusy, false)) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10)
    const staged = new Map(this.#staged(path).map(({ name, id }) => [join(this.top, name), id]))
    const files = staged.size > 0 ? filesIn(path) : []
    return files.length > 0 && files.every((file) => holdsBlob(file, staged.get(file)))
  }

  /** The files that these commits change, or that differ between the two of a line such as "new old". */
  changes(commits: readonly string[]): Change[] {
    const how = ["--stdin", "-r", "-c", "--root", "--no-renames", "--no-commit-id", "--raw", "-z"]
    const entries = this.#ask(["diff-tree", ...how], commits).matchAll(/:([^\0]*)\0([^\0]*)\0/g)
    return Array.from(entries, ([, modesAndIds = "", name = ""]) => {
      const [from = "", to = ""] = modesAndIds.split(" ").slice(-3)
      return { name, from, to }
    })
  }

  idOf(revision: string): string {
    return this.#ask(["rev-parse", "--verify", revision]).trim()
  }

  #ask(args: readonly string[], input?: readonly string[], encoding?: BufferEncoding): string {
    return git(["-C", "/", `--git-dir=${this.folder}`, `--work-tree=${this.top}`, ...args], input, encoding)
  }

  /** The git folders of all its worktrees that have an index. They share their objects. */
  #indexed(): string[] {
    const linked = join(this.common, "worktrees")
    const names = attempt(() => readdirSync(linked), [])
    const folders = new Set([this.folder, this.common, ...names.map((name) => join(linked, name))])
    return [...folders].filter((folder) => existsSync(join(folder, "index")))
  }

  #staged(...paths: readonly string[]): { readonly name: string; readonly id: string }[] {
    const entries = this.#ask(["ls-files", "--stage", "-z", "--", ...paths]).matchAll(/(\w+) \d\t([^\0]*)\0/g)
    return [...entries].map(([, id = "", name = ""]) => ({ name, id }))
  }

  /** Every commit counts, also one that no branch leads to. */
  #inHistory(isHidden: (path: string) => boolean): string | undefined {
    const objects = this.#ask(["cat-file", "--batch-all-objects", "--unordered", "--batch-check"])
    const commits = (objects.match(/^\w+(?= commit )/gm) ?? []).filter((id) => !this.#cleared.has(id))
    const changes = commits.length > 0 ? this.changes(commits) : []
    const found = [...new Set(changes.map(({ name }) => name))].find((name) => isHidden(join(this.top, name)))
    if (found) return found
    for (const id of [...commits, ...changes.map(({ to }) => to)]) this.#cleared.add(id)
    this.#uncommitted = [...objects.matchAll(/^(\w+) blob (\d+)/gm)].flatMap(([, id = "", size]) =>
      this.#cleared.has(id) ? [] : { id, size: Number(size) },
    )
    return undefined
  }

  /** A file that was added and never committed leaves a copy with no name. */
  #inIndex(isHidden: (path: string) => boolean, masked: readonly string[]): string | undefined {
    const staged = this.#staged()
    const tracked = staged.find(({ name }) => isHidden(join(this.top, name)))
    // The same text under a name that may be read, such as that of a template, is no secret.
    const named = new Set(staged.map(({ id }) => id))
    const nameless = this.#uncommitted.filter(({ id }) => !named.has(id))
    if (tracked || nameless.length === 0) return tracked?.name
    const others = this.#indexed().filter((folder) => folder !== this.folder)
    const elsewhere = others
      .flatMap((folder) => new Repository(folder, this.top).#staged())
      .find(({ name }) => isHidden(join(this.top, name)))
    if (elsewhere) return elsewhere.name
    const files = masked.flatMap((path) => filesIn(path, /\/(\.git|node_modules)$/)).filter(isHidden)
    return copiedFile(files, nameless, (ids) => this.#ask(["cat-file", "--batch"], ids, "latin1"))
  }
}
