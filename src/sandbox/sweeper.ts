import { type FSWatcher, watch } from "node:fs"
import { join } from "node:path"
import type { Access } from "./access.js"
import { putBack, setAside } from "./set-aside.js"
import type { Findings } from "./survey.js"

const SWEEP_MS = 1000

type Barred = Findings["barred"]

/**
 * No mount can keep a name from being used, or a link from being replaced. So what is barred, and was not there when a
 * command started, is set aside. Git and coding agents may read their settings at any time, so the policy's own files do
 * not wait for the command's end: they go at once from the folders in `tops`, and soon from any other.
 */
export class Sweeper {
  readonly #done = new Set<string>()
  readonly #watchers: readonly FSWatcher[]
  readonly #timer: NodeJS.Timeout

  constructor(
    access: Access,
    private readonly before: Barred,
    private readonly barredNow: () => Barred,
    tops: readonly string[],
    private readonly keptIn: string,
  ) {
    const sweep = (): void => this.#sweep((path) => access.isProtected(path))
    this.#watchers = tops.map((top) =>
      watch(top, (_, name) => {
        const path = join(top, name ?? "")
        if (access.isProtected(path) && access.levelOf(path, "file") !== "write") sweep()
      }).on("error", sweep),
    )
    this.#timer = setInterval(sweep, SWEEP_MS)
  }

  /** Says what was done. */
  end(): readonly string[] {
    clearInterval(this.#timer)
    for (const watcher of this.#watchers) watcher.close()
    this.#sweep(() => true)
    return [...this.#done]
  }

  #sweep(isDue: (path: string) => boolean): void {
    const [before, after] = [this.before, this.barredNow()]
    const differs = (path: string): boolean =>
      (before.has(path) !== after.has(path) || before.get(path)?.source !== after.get(path)?.source) &&
      isDue(path)
    const notes = [
      ...[...after.keys()].filter(differs).map((path) => setAside(path, this.keptIn)),
      ...[...before].flatMap(([path, { source }]) => (source && differs(path) ? putBack(path, source) : [])),
    ]
    for (const note of notes.filter((each) => !this.#done.has(each))) {
      this.#done.add(note)
      // A person whose file it was must hear of it too.
      console.error(`toolcrib: ${note}`)
    }
  }
}
