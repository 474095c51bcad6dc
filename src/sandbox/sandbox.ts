import {
  chmodSync,
  existsSync,
  mkdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  writeFileSync,
} from "node:fs"
import { dirname, join } from "node:path"
import { linkedPlaces } from "../limits/fs/own-files.js"
import { below } from "../limits/fs/real-path.js"
import { programAt } from "../limits/shell/sandbox-needs.js"
import { quote } from "../runtime/text.js"
import { Access, type Kind, real } from "./access.js"
import { ignoring, settingsStamp, userSettings } from "./git-settings.js"
import type { Isolation } from "./isolation.js"
import type { Plan } from "./launcher.js"
import { mountsFor } from "./mounts.js"
import { announce, claimsBeside } from "./neighbours.js"
import {
  adoptPlaceholders,
  isEmptyFolder,
  isUnusedFile,
  makeFolder,
  makePlaceholder,
  removePlaceholders,
} from "./placeholders.js"
import { levelIn, lower, topsOf } from "./places.js"
import { Repositories } from "./repositories.js"
import { refusedIn } from "./set-aside.js"
import { type Findings, type Place, realKindAt, Survey } from "./survey.js"
import { Sweeper } from "./sweeper.js"
import { systemSecrets, tokenFolders } from "./system.js"
import type { Terms } from "./terms.js"
import { waypointsIn } from "./waypoints.js"

export interface Folders {
  /** toolcrib's own. No command sees it, or those beside it. */
  readonly hidden: string
  /** Is made for this sandbox, within that. */
  readonly scratch: string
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
  readonly #settingsStamp = settingsStamp()

  constructor(
    private readonly terms: Terms,
    path: string,
    private readonly isolation: Isolation,
    private readonly folders: Folders,
  ) {
    this.#access = new Access(terms, path)
    this.#repositories = new Repositories(terms.root, this.#access)
    this.#survey = new Survey(this.#access, dirname(folders.hidden))
    this.#temporary = join(folders.scratch, "tmp")
    // A protected name, so that no file tool of another agent writes them.
    this.#settings = join(folders.scratch, ".toolcrib")
    for (const folder of [this.#temporary, this.#settings]) mkdirSync(folder, { recursive: true })
    chmodSync(this.#temporary, 0o1777)
    const { config, ignored } = userSettings(terms.root)
    const excludes = `[core]\nexcludesFile = ${JSON.stringify(join(this.#settings, "ignore"))}\n`
    this.#setGit("config", config + excludes)
    this.#ignored = ignored
  }

  /** Has something changed that it looked at only once? Another with the same folders must then take its place. */
  isStale(): boolean {
    return this.#access.hasMoved() || settingsStamp() !== this.#settingsStamp || !existsSync(this.#temporary)
  }

  /** `kept` is further paths that must stay unwritten. `stop` ends the command. */
  start(cwd: string, kept: readonly string[], stop: () => void): Running {
    const { hidden } = this.folders
    const wanted = [...this.#access.unmakeable(), ...this.#expected()]
    const held = wanted.map(([path]) => path)
    const made = adoptPlaceholders(hidden, held)
    const withdraw = announce(hidden, { held, made, lifted: this.#access.lifted() })
    const release = (): void => {
      withdraw()
      removePlaceholders(hidden)
    }
    try {
      for (const [path, kind] of wanted) makePlaceholder(path, kind)
      const { plan, end } = this.#start(cwd, kept, held, stop)
      return {
        plan,
        end(ok) {
          try {
            return end(ok)
          } finally {
            release()
          }
        },
      }
    } catch (error) {
      release()
      throw error
    }
  }

  /** Others often make these while a command runs. If they are there first, they are read-only and need no sweep. */
  #expected(): (readonly [string, Kind])[] {
    const { root, isJudged, protected: own } = this.terms
    if (isJudged || !own || this.#access.levelOf(root, "folder") !== "write") return []
    // What is spared is a host's notes, in a folder that it makes as it goes.
    const hosts = own.except.map((glob) => glob.replace(/\/.*/, ""))
    return [...new Set([".toolcrib", "node_modules", ...hosts])].map((name) => [join(root, name), "folder"])
  }

  #start(cwd: string, kept: readonly string[], held: readonly string[], stop: () => void): Running {
    const { root, advice, isJudged, sandbox } = this.terms
    const [access, repositories] = [this.#access, this.#repositories]
    const starts = access.starts()
    const paths = [root, ...starts.map(({ at }) => at), ...repositories.prepare()]
    const since = Date.now()
    const found = this.#survey.take(paths)
    const { places } = found
    for (const { at, written } of starts.filter(({ at, written }) => at !== written && places.has(at)))
      places.set(written, { kind: "link", level: "read", source: at })
    const linked = this.#linkedFiles()
    const waypoints = isJudged ? undefined : waypointsIn(found, access, [...linked.keys()])
    const covered = this.#cover(found)
    const behind = [...linked.values()].filter(
      (place) => below(place, root) === undefined && !access.isProtected(place),
    )
    for (const path of [...kept, ...behind]) {
      lower(places, path, "read")
      if (!existsSync(path) && levelIn(places, path) === "write")
        throw new Error(
          `it could make ${quote(path)}, which is missing and would decide what agents are granted.`,
        )
    }
    const start = below(root, cwd) === undefined ? root : cwd
    if (start !== root && levelIn(places, start) === "none")
      throw new Error(`it may not read ${quote(cwd)}, where it would start.`)
    const git = repositories.place(found, paths, covered)
    this.#placeOwn(found)

    const { outer, inner, writable, masked, guarded } = mountsFor(places, root)
    // git stash -u and git clean fail on an empty folder that they cannot remove.
    const unused = held.filter(
      (path) => (guarded.includes(path) && isEmptyFolder(path)) || isUnusedFile(path),
    )
    this.#setGit("ignore", this.#ignored + ignoring(git.top, [...masked, ...unused]))

    const sweeper =
      waypoints &&
      new Sweeper({
        root,
        access,
        since,
        before: found,
        now: () => this.#survey.take(writable, true),
        guarded,
        waypoints,
        tops: [root, ...git.folders].filter((top) => levelIn(places, top) === "write"),
        claims: () => claimsBeside(this.folders.hidden),
        isCheckedOut: git.isCheckedOut,
        stop,
      })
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
        const news = [...(sweeper?.end() ?? []), ...git.end()]
        const told = ok && news.length === 0 ? [] : [...news, ...git.notes, advice]
        return told.map((note) => `toolcrib: ${note}\n`).join("")
      },
    }
  }

  /** Takes away what no glob names. Gives the real paths that it hid, or would hide if they were there. */
  #cover({ places, barred }: Findings): string[] {
    const covered = [refusedIn(this.terms.root), ...tokenFolders()].map((path) => real(path))
    // The place that a barred link leads to is the file that the link's name stands for.
    for (const [path, { kind, level }] of [...places]) {
      if (kind === "link" && level === "none") covered.push(real(path))
      else if (kind === "link" && barred.has(path) && !this.#access.leadsToImport(path))
        lower(places, path, level)
    }
    // The user may sign in while the command runs.
    for (const folder of tokenFolders())
      if (levelIn(places, real(folder)) !== "none") makeFolder(real(folder), 0o700)
    for (const path of [...covered, ...systemSecrets(), dirname(this.folders.hidden)])
      lower(places, path, "none")
    return covered
  }

  /** Another command may be reading the file, so it is replaced whole. That is slow, and seldom needed. */
  #setGit(name: string, lines: string): void {
    const [file, next] = [join(this.#settings, name), join(this.#settings, "next")]
    if (existsSync(file) && readFileSync(file, "utf8") === lines) return
    writeFileSync(next, lines)
    renameSync(next, file)
  }

  /** Each of the policy's own files that is behind a link, and where it is. */
  #linkedFiles(): Map<string, string> {
    const { root, protected: own } = this.terms
    if (!own) return new Map()
    return new Map(
      topsOf(root, own).flatMap((top) =>
        linkedPlaces(own, top).map(([entry, place]) => [join(top, entry), place]),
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
