// When git moves HEAD and cannot write a file, it prints an error and goes on. The file then looks like a change that
// undoes the other branch's work, and the next `git add -A` commits it.

import { lstatSync, rmSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { quote, quoteSome } from "../runtime/text.js"
import { attempt } from "./attempt.js"
import { readPlain } from "./blobs.js"
import { type Change, type Repository, stampOf } from "./repository.js"

/** In the git folder, so that it holds for the commands of any process. */
const RECORD = "toolcrib-left-behind"

/** Watches one command that may write a repository, by what it adds to the reflogs. */
export class LeftBehind {
  readonly #record: string
  readonly #moves: Reflog
  readonly #stashes: Reflog
  readonly #since = Date.now()

  constructor(
    private readonly repository: Repository,
    private readonly isWritable: (path: string) => boolean,
  ) {
    this.#record = join(repository.folder, RECORD)
    this.#moves = new Reflog(join(repository.folder, "logs/HEAD"))
    this.#stashes = new Reflog(join(repository.common, "logs/refs/stash"))
  }

  /** Why nothing may be committed, while files that an earlier command left behind are untouched and HEAD stays. */
  standing(): string | undefined {
    const text = readPlain(this.#record).toString()
    if (!text) return undefined
    const names = attempt(() => {
      const { head, stamps } = JSON.parse(text)
      const isUntouched = (name: string): boolean => stamps[name] === this.#stamp(name)
      return head === this.#moves.size() ? Object.keys(stamps).filter(isUntouched) : []
    }, [])
    if (names.length > 0) return this.#warning(names)
    rmSync(this.#record, { force: true })
    return undefined
  }

  /** Says what this command left behind. */
  end(): string[] {
    // A commit writes no file, and a reset writes all or fails.
    const moves = this.#moves
      .added()
      .filter(({ from, to, why }) => from !== to && !/^(commit|reset)/.test(why))
    const names = this.#unwritten(
      moves.filter(({ from }) => !isMissing(from)).map(({ from, to }) => `${to} ${from}`),
    )
    const stashes = this.#stashes.added().map(({ to }) => to)
    const stashed = this.#unwritten(stashes.map((id) => `${id} ${this.repository.idOf(`${id}^`)}`))
    if (names.length > 0) {
      const stamps = Object.fromEntries(names.map((name) => [name, this.#stamp(name)]))
      rmSync(this.#record, { force: true })
      writeFileSync(this.#record, JSON.stringify({ head: this.#moves.size(), stamps }), { flag: "wx" })
    }
    const halfway = `git stash stopped halfway, as it cannot write ${quoteSome(stashed)}, which is as it was. Get your own files back with git restore --source=stash -- <paths>, and next time use git stash push -- <paths>.`
    return [...(names.length > 0 ? [this.#warning(names)] : []), ...(stashed.length > 0 ? [halfway] : [])]
  }

  /** The files that differ over these pairs of commits, and that nobody has written meanwhile. */
  #unwritten(pairs: readonly string[]): string[] {
    const net = new Map<string, Change>()
    for (const change of pairs.length > 0 ? this.repository.changes(pairs) : [])
      net.set(change.name, { ...change, from: net.get(change.name)?.from ?? change.from })
    return [...net.values()].flatMap(({ name, from, to }) => {
      const path = join(this.repository.top, name)
      const stats = attempt(() => lstatSync(path), undefined)
      const isUntouched = stats ? !stats.isDirectory() && stats.ctimeMs < this.#since : !isMissing(to)
      return from !== to && isUntouched && !this.isWritable(path) ? name : []
    })
  }

  #stamp(name: string): string {
    return attempt(() => stampOf([join(this.repository.top, name)]), "")
  }

  #warning(names: readonly string[]): string {
    return `Git moved HEAD but could not write ${quoteSome(names)}. A commit of all files undoes the changes to those, so check any made since. Git is read-only until a person updates them, as with git restore, or removes ${quote(this.#record)}.`
  }
}

function isMissing(id: string): boolean {
  return /^0+$/.test(id)
}

class Reflog {
  readonly #start: number

  constructor(private readonly path: string) {
    this.#start = this.size()
  }

  size(): number {
    return attempt(() => lstatSync(this.path).size, 0)
  }

  added(): { readonly from: string; readonly to: string; readonly why: string }[] {
    const text = this.size() > this.#start ? readPlain(this.path).subarray(this.#start).toString() : ""
    const lines = text.matchAll(/^([\da-f]{40,64}) ([\da-f]{40,64}) [^\t\n]*\t?(.*)/gm)
    return [...lines].map(([, from = "", to = "", why = ""]) => ({ from, to, why }))
  }
}
