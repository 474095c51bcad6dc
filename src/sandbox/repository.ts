import { execFileSync } from "node:child_process"
import { existsSync, lstatSync, readdirSync, readFileSync, realpathSync } from "node:fs"
import { dirname, join, resolve } from "node:path"
import { programAt } from "../limits/shell/sandbox-needs.js"
import { quote } from "../runtime/text.js"

/** Git must run no program, fetch nothing, and believe nothing that a command can have written beside the objects. */
const PLAINLY = [
  "--no-replace-objects",
  ...["core.fsmonitor=false", "core.commitGraph=false"].flatMap((each) => ["-c", each]),
]

export function git(args: readonly string[], input: readonly string[] = []): string {
  return execFileSync(programAt("git") ?? "/usr/bin/git", [...PLAINLY, ...args], {
    input: input.map((line) => `${line}\n`).join(""),
    // No setting of a repository's overrides this.
    env: { ...process.env, GIT_ALLOW_PROTOCOL: "none" },
    encoding: "utf8",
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

function stampOf(paths: readonly string[]): string {
  return paths.map((path) => lstatSync(path, { throwIfNoEntry: false })?.ctimeMs).join()
}

/** Git holds a copy of every file that was ever added. */
export class Repository {
  /** Where its objects are. */
  readonly common: string
  /** Is it a linked worktree, as the repository itself says? */
  readonly isLinked: boolean
  readonly #cleared = new Set<string>()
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

  /** Why a command must not see it, if it must not. `masked` is the hidden files that are there now. */
  leak(isHidden: (path: string) => boolean, masked: readonly string[]): string | undefined {
    try {
      const objects = join(this.common, "objects")
      const store = stampOf([objects, ...readdirSync(objects).map((name) => join(objects, name))])
      const present = store + stampOf([...masked, join(this.folder, "index")])
      if (this.#history?.stamp !== store) this.#history = { stamp: store, path: this.#inHistory(isHidden) }
      if (this.#index?.stamp !== present)
        this.#index = { stamp: present, path: this.#inIndex(isHidden, masked) }
      const path = this.#history.path ?? this.#index.path
      return path && `it holds a copy of ${quote(path)}`
    } catch {
      return "git cannot tell which files it holds"
    }
  }

  #ask(args: readonly string[], input?: readonly string[]): string {
    return git([`--git-dir=${this.folder}`, `--work-tree=${this.top}`, ...args], input)
  }

  /** Every commit counts, also one that no branch leads to. */
  #inHistory(isHidden: (path: string) => boolean): string | undefined {
    const objects = this.#ask(["cat-file", "--batch-all-objects", "--unordered", "--batch-check"])
    const commits = (objects.match(/^\w+(?= commit )/gm) ?? []).filter((id) => !this.#cleared.has(id))
    if (commits.length === 0) return undefined
    const how = ["--stdin", "-r", "-c", "--root", "--no-renames", "--no-commit-id", "--name-only", "-z"]
    const names = new Set(this.#ask(["diff-tree", ...how], commits).split("\0"))
    const found = [...names].find((name) => name && isHidden(join(this.top, name)))
    if (!found) for (const id of commits) this.#cleared.add(id)
    return found
  }

  /** A file that was added and never committed leaves a copy with no name. */
  #inIndex(isHidden: (path: string) => boolean, masked: readonly string[]): string | undefined {
    const index = this.#ask(["ls-files", "--stage", "-z"])
    const names = index.split("\0").map((entry) => entry.slice(entry.indexOf("\t") + 1))
    const tracked = names.find((name) => name && isHidden(join(this.top, name)))
    const files = masked.filter((path) => lstatSync(path).isFile() && lstatSync(path).size > 0)
    if (tracked || files.length === 0) return tracked
    const ids = this.#ask(["hash-object", "--no-filters", "--", ...files]).split("\n", files.length)
    const held = this.#ask(["cat-file", "--batch-check"], ids).split("\n")
    // The same text under a name that may be read, such as that of a template, is no secret.
    return files.find((_, at) => held[at]?.includes(" blob ") && !index.includes(` ${ids[at]} `))
  }
}
