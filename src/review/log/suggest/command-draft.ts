import { ASSIGNMENT, matcher, readEntries } from "../../../limits/shell/entries.js"
import { refuseLine } from "../../../limits/shell/line.js"
import { Problems } from "../../../runtime/problems.js"
import { type Entry, entriesOf, FULL, OWN_FILE } from "./draft.js"
import { type Crowding, LONGEST_PART, type Prefix, PrefixTree } from "./prefix-tree.js"
import type { Site } from "./site.js"

const MOST_WORDS = 16
/** A subcommand or an option, which says what is done. Any other word says what it is done to. */
const KEYWORD = /^-*[a-z][\w:-]*$/i

const isCrowded: Crowding = (children) =>
  children.size >= 25 || [...children.keys()].filter((word) => !KEYWORD.test(word)).length >= 4

function entryOf({ parts, isOpen }: Prefix): string {
  return (isOpen ? [...parts, "*"] : parts).join(" ")
}

function isPlain(word: string): boolean {
  if (word.length > LONGEST_PART || /\s/.test(word)) return false
  return readEntries(new Problems(), { path: [], where: "" }, [word]).length > 0
}

/** The command lines of one argument, as entries of `commands`. */
export class CommandDraft {
  readonly #passed = new PrefixTree(isCrowded)
  readonly #refused = new PrefixTree(isCrowded)
  readonly #kept = new Set<string>()
  readonly #entries: readonly {
    readonly entry: string
    readonly allows: (words: readonly string[]) => boolean
  }[]

  /** `present` is the list that limits it today, if any does. */
  constructor(
    private readonly site: Site,
    private readonly present: readonly string[] | undefined,
  ) {
    this.#entries = (present ?? []).map((entry) => ({ entry, allows: matcher([entry]) }))
  }

  /** Gives the reason, if the line is left out. */
  add(line: unknown, refused: boolean): string | undefined {
    if (typeof line !== "string") return "it is not text"
    const isWrapper = ([name, first]: readonly string[]): boolean =>
      name === "timeout" || (name === "git" && first === "-C")
    const listed = (words: readonly string[]): boolean => this.#entries.some(({ allows }) => allows(words))
    const commands = this.#commandsOf(line, (words) => listed(words) || !isWrapper(words))
    const found = typeof commands === "string" ? this.#commandsOf(line, () => true) : commands
    if (typeof found === "string") return `no list allows it, as ${found}`
    const fresh = found.filter((parts) => !this.#passed.covers({ parts, isOpen: false }))
    if (fresh.some((words) => words.slice(1).some((word) => this.site.namesOwnFile(word)))) return OWN_FILE
    return fresh.map((words) => this.#place(words, refused)).find(Boolean)
  }

  entries(keeps: boolean): Entry[] {
    const written = (tree: PrefixTree): string[] => Array.from(tree.entries(), entryOf)
    return entriesOf(
      keeps ? (this.present ?? []) : [...this.#kept, ...written(this.#passed)],
      written(this.#refused),
      (wide, narrow) =>
        wide === narrow || (wide.endsWith(" *") && `${narrow} `.startsWith(wide.slice(0, -1))),
    )
  }

  /** The words of each command that a list must allow, as the limit itself reads the line. Or why none can. */
  #commandsOf(line: string, takes: (words: readonly string[]) => boolean): (readonly string[])[] | string {
    const found: (readonly string[])[] = []
    const allows = (words: readonly string[]): boolean => takes(words) && found.push(words) > 0
    return refuseLine(line, { allows, unlisted: (command) => command }, this.site.root) ?? found
  }

  #place(words: readonly string[], refused: boolean): string | undefined {
    const odd = words.findIndex((word, at) => at >= MOST_WORDS || !isPlain(word))
    const prefix = { parts: odd < 0 ? words : words.slice(0, odd), isOpen: odd >= 0 }
    const floor = words.findIndex((word) => !ASSIGNMENT.test(word)) + 1
    if (prefix.parts.length < floor) return "its program is no plain word"
    const entry = this.#entries.find(({ allows }) => allows(words))?.entry
    if (refused || (this.present && entry === undefined))
      return this.#refused.add(prefix, floor) ? undefined : FULL

    const fixed = entry?.replace(/ \*$/, "").split(" ").length ?? 0
    if (entry !== undefined && (!entry.endsWith(" *") || fixed > prefix.parts.length)) this.#kept.add(entry)
    else if (!this.#passed.add(prefix, Math.max(floor, fixed))) {
      if (entry === undefined) return FULL
      this.#kept.add(entry)
      return `${FULL}, so ${entry} stays`
    }
    return undefined
  }
}
