import {
  chmodSync,
  chownSync,
  existsSync,
  mkdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  statSync,
  writeFileSync,
} from "node:fs"
import { dirname, join } from "node:path"
import { linkedPlaces } from "../limits/fs/own-files.js"
import { below } from "../limits/fs/real-path.js"
import { programAt } from "../limits/shell/sandbox-needs.js"
import { quote } from "../runtime/text.js"
import { Access } from "./access.js"
import { ignoring, userSettings } from "./git-settings.js"
import type { Isolation } from "./isolation.js"
import type { Plan } from "./launcher.js"
import { mountsFor } from "./mounts.js"
import { ancestorsOf, levelIn, lower } from "./places.js"
import { Repositories } from "./repositories.js"
import { type Findings, type Place, realKindAt, Survey } from "./survey.js"
import { Sweeper } from "./sweeper.js"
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
  readonly #repositories: Repositories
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
    this.#repositories = new Repositories(terms.root, this.#access)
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
    for (const path of [...kept, ...this.#linkedFiles()]) {
      lower(places, path, "read")
      if (!existsSync(path) && levelIn(places, path) === "write")
        throw new Error(
          `it could make ${quote(path)}, which is missing and would decide what agents are granted.`,
        )
    }
    for (const path of [...systemSecrets(), this.folders.hidden]) lower(places, path, "none")
    const notes = this.#repositories.place(found)
    this.#placeOwn(found)

    const { outer, inner, writable, masked } = mountsFor(places, root)
    this.#ignore(this.#ignored + ignoring(root, masked))

    const barredNow = (): Findings["barred"] => this.#survey.take(writable, true).barred
    const tops = [root, ...this.#repositories.folders()].filter((top) => levelIn(places, top) === "write")
    const sweeper = isJudged
      ? undefined
      : new Sweeper(this.#access, found.barred, barredNow, tops, this.folders.setAside)
    const start = below(root, cwd) !== undefined && levelIn(places, cwd) !== "none" ? cwd : root
    return {
      plan: {
        outer: this.isolation.lineFor(outer),
        inner: [...inner, "--chdir", start],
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
        const moved = sweeper?.end() ?? []
        const told = ok && moved.length === 0 ? [] : [...moved, ...notes, advice]
        return told.map((note) => `toolcrib: ${note}\n`).join("")
      },
    }
  }

  /** Another command may be reading the list, so it is replaced whole. That is slow, and seldom needed. */
  #ignore(lines: string): void {
    const [file, next] = [join(this.#settings, "ignore"), join(this.folders.scratch, "ignore")]
    if (existsSync(file) && readFileSync(file, "utf8") === lines) return
    writeFileSync(next, lines)
    renameSync(next, file)
  }

  /** Where the policy's own files are, if they are behind links. */
  #linkedFiles(): string[] {
    const { root, protected: own } = this.terms
    if (!own) return []
    const tops = [
      root,
      ...ancestorsOf(root).filter((folder) => existsSync(join(folder, own.project[0] ?? ""))),
    ]
    return tops.flatMap((top) =>
      linkedPlaces(own, top).flatMap(([, place]) =>
        below(place, root) === undefined && !this.#access.isProtected(place) ? place : [],
      ),
    )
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
