import { sep } from "node:path"
import { kindAt } from "../../../limits/fs/folder.js"
import { globCovers } from "../../../limits/fs/glob-cover.js"
import { pathsCheck } from "../../../limits/fs/paths-check.js"
import { below, onPath } from "../../../limits/fs/real-path.js"
import { splitGlob, splitList } from "../../../limits/fs/split-glob.js"
import type { Check } from "../../../runtime/restriction.js"
import { type Entry, entriesOf, FULL, OWN_FILE } from "./draft.js"
import { type Crowding, type Prefix, PrefixTree } from "./prefix-tree.js"
import type { Site } from "./site.js"

/** A name that a glob would read as something else. */
const NOT_PLAIN = /[*?{}\\\p{C}]|[@+!]\(|^[!~]|^\s|\s$/u

/** A route's folder, such as "[id]". Read as a class, it adds only names of one character. */
const ROUTE = /^\[(\.{3})?\w+\]$/

const UNSPELT = "no narrow glob matches its name"

/** Two files of a folder, or four entries of any kind, stand for all of it. */
const isCrowded: Crowding = (children) =>
  children.size >= 4 || [...children.values()].filter(({ isEntry, isOpen }) => isEntry && !isOpen).length >= 2

function globOf({ parts, isOpen }: Prefix): string {
  // Brackets are a class too, so "[.]env" would allow ".env".
  const names = parts.map((name) => (ROUTE.test(name) ? name : name.replaceAll("[", "[[]")))
  return (isOpen ? [...names, "**"] : names).join("/")
}

/** From the project's folder, or else from the top, whose name is empty. */
function partsOf(root: string, target: string): string[] {
  return target === root
    ? []
    : (below(root, target) ?? target).split(sep).filter((name, at) => name || at === 0)
}

/** The paths that one tool read or wrote, as globs. */
export class PathDraft {
  readonly #passed = new PrefixTree(isCrowded)
  readonly #refused = new PrefixTree(isCrowded)
  /** Present globs that stay as they are. */
  readonly #kept = new Set<string>()
  readonly #present: readonly { readonly glob: string; readonly check: Check }[]
  readonly #exceptions: Check | undefined

  constructor(
    private readonly site: Site,
    private readonly writes: boolean,
    present: readonly string[],
    except: readonly string[],
  ) {
    const { plain, negated } = splitList(present)
    this.#present = plain.map((glob) => ({ glob, check: pathsCheck({ paths: [glob] }, "path") }))
    const paths = ["/**", ...negated.map((glob) => `!${glob}`)]
    if (negated.length + except.length > 0) this.#exceptions = pathsCheck({ paths, except }, "path")
  }

  /** Gives the reason, if the path is left out. `mayBeFolder`: the tool takes in all that is below it. */
  add(path: unknown, refused: boolean, mayBeFolder: boolean): string | undefined {
    const call = this.site.call()
    return onPath(({ path: given, root, targets }) => {
      const isCovered = (target: string): boolean =>
        this.#passed.covers({ parts: partsOf(root, target), isOpen: true })
      if (!refused && targets.every(isCovered)) return undefined
      if (this.writes && this.site.isOwnFile(given)) return OWN_FILE
      if (this.#exceptions?.(given, call)) return "the config excepts it"
      const matching = this.#present.filter(({ check }) => check(given, call) === undefined)
      const reasons = targets.map((target) => {
        const kind = kindAt(target)
        const isOpen = kind === "folder" || (mayBeFolder && kind !== "file")
        const globs = matching.map(({ glob }) => glob)
        return this.#place(
          { parts: partsOf(root, target), isOpen },
          below(root, target) !== undefined,
          globs,
          refused,
        )
      })
      return reasons.find(Boolean)
    })(path, call)
  }

  #place(
    prefix: Prefix,
    isInside: boolean,
    matching: readonly string[],
    refused: boolean,
  ): string | undefined {
    const { parts } = prefix
    // No entry grows to the whole project, to a folder outside it, or to one that would lift a protection.
    let floor = isInside ? 1 : parts.length
    while (
      this.writes &&
      floor <= parts.length &&
      this.site.isOwnFile(parts.slice(0, floor).join("/") || "/")
    )
      floor++
    if (this.writes && floor > 1 && isInside) floor = parts.length
    const isSpelt = !parts.some((name) => NOT_PLAIN.test(name))

    const usable = prefix.isOpen ? matching.filter((glob) => splitGlob(glob).pattern === "**") : matching
    if (refused || usable.length === 0) {
      if (!isSpelt) return UNSPELT
      return this.#refused.add(prefix, floor) ? undefined : FULL
    }
    // A present glob stays for such a name, unless that would keep a whole folder for one file.
    if (!isSpelt && usable.every((glob) => splitGlob(glob).pattern === "**")) return UNSPELT
    const within = usable.find(
      (glob) => isSpelt && splitGlob(glob).pattern === "**" && globCovers(glob, globOf(prefix), "allow"),
    )
    const depth = (within ?? "").split("/").length - 1
    if (within && this.#passed.add(prefix, Math.max(floor, depth))) return undefined
    this.#kept.add(within ?? usable.find((glob) => splitGlob(glob).pattern !== "**") ?? (usable[0] as string))
    return within ? `${FULL}, so ${within} stays` : undefined
  }

  /** One list for several tools. With `keeps`, every present glob stays. */
  static merge(drafts: readonly PathDraft[], present: readonly string[], keeps: boolean): Entry[] {
    const { plain, negated } = splitList(present)
    const globs = (tree: PrefixTree): string[] => Array.from(tree.entries(), globOf)
    const entries = entriesOf(
      keeps ? plain : drafts.flatMap((draft) => [...draft.#kept, ...globs(draft.#passed)]),
      drafts.flatMap((draft) => globs(draft.#refused)),
      (wide, narrow) => globCovers(wide, narrow, "allow"),
    )
    const taken = entries.length > 0 ? negated.map((glob) => ({ value: `!${glob}`, refused: false })) : []
    return [...entries, ...taken]
  }
}
