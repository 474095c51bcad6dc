// Most hosts cannot leave excepted files out of a search, and a project's top folder usually holds one. Such a search
// may still run if a pattern keeps it from all of them.

import { readdirSync } from "node:fs"
import { resolve, sep } from "node:path"
import { expand } from "brace-expansion"
import { kindAt } from "../../limits/fs/folder.js"
import { type Paths, pathsCheck, type Reach } from "../../limits/fs/paths-check.js"
import { realPath } from "../../limits/fs/real-path.js"
import type { CompiledGrant } from "../../runtime/compiled-grant.js"
import { ownValue } from "../../runtime/lists.js"
import { quoteAll } from "../../runtime/text.js"
import { NegatedGlob } from "./negated-glob.js"

type Input = Readonly<Record<string, unknown>>

/** The argument that picks a search's files. */
const PICKING: Readonly<Record<string, string>> = { Glob: "pattern", Grep: "glob" }
const EVERY_FILE: readonly unknown[] = [undefined, "*", "**", "**/*"]
/** What ripgrep, git and the glob libraries read alike, once its braces are expanded. */
const PLAIN = /^(?!\/|.*\.\.)[\w.*?/-]+$/
const LONGEST_PATTERN = 256
const MOST_PATTERNS = 64
const MOST_NAMES = 60

/** A call of the built-in Glob or Grep, under the `files` of every agent that binds it. */
export class Search {
  private constructor(
    private readonly grants: readonly CompiledGrant[],
    private readonly tool: string,
    private readonly folder: string,
    readonly pattern: unknown,
    private readonly root: string,
  ) {}

  /** None for another tool, or if no `files` binds it. */
  static of(grants: readonly CompiledGrant[], tool: string, input: Input, root: string): Search | undefined {
    const [picking, folder] = [ownValue(PICKING, tool), input.path || "."]
    const isBound = picking && grants.some((grant) => boundsOf(grant, tool).length > 0)
    return isBound && typeof folder === "string" && grants[0]?.catalog.toolAt(tool).source.builtIn
      ? new Search(grants, tool, folder, input[picking], root)
      : undefined
  }

  /** Where its folder really is. */
  get start(): string {
    return realPath(this.root, this.folder)
  }

  /** Some hosts apply ".." before a link and some after it, so both must lead to one place. */
  isReadableFolder(): boolean {
    const isSure =
      this.allows("path")(this.folder) && realPath(this.root, resolve(this.root, this.folder)) === this.start
    return isSure && kindAt(this.start) === "folder"
  }

  /** The changes to its arguments with which it finds no excepted file, if there are any that do that. */
  narrowed(negates: boolean): Input | undefined {
    if (!this.isReadableFolder()) return undefined
    const bounds = this.grants.flatMap((grant) => boundsOf(grant, this.tool))
    const negated =
      negates && this.tool === "Grep" && new NegatedGlob(bounds, this.root, this.start, this.allows("path"))
    if (negated && (EVERY_FILE.includes(this.pattern) || negated.resembles(this.pattern))) {
      const glob = this.allows(negated.isInTheWay)(this.folder) ? negated.text() : undefined
      return glob === undefined ? undefined : { ...(glob && glob !== this.pattern && { glob }) }
    }
    const mayMatch = this.matcher()
    const isClear = mayMatch && this.allows((path, isExcepted) => mayMatch(path) && isExcepted())(this.folder)
    return isClear ? {} : undefined
  }

  /** Passes each path that its pattern could match. None for a pattern that is not plain. */
  matcher(): ((path: string) => boolean) | undefined {
    return matcherOf(this.pattern ?? "*", resolve(this.root, this.folder), this.start)
  }

  /** How to go on, where only what the folder holds was in the way. It is also all that a listing of it can get. */
  advice(): string {
    if (!this.isReadableFolder()) return ""
    const [isReadable, folder] = [this.allows("path"), resolve(this.root, this.folder)]
    const names = readdirSync(folder, { withFileTypes: true })
      .sort((one, other) => Number(other.isDirectory()) - Number(one.isDirectory()))
      .slice(0, MOST_NAMES)
      .filter(({ name }) => isReadable(resolve(folder, name)))
      .map((entry) => entry.name + (entry.isDirectory() ? "/" : ""))
    const held = names.length > 0 ? ` These are in this folder: ${quoteAll(names)}.` : ""
    return ` Or give a pattern of files that fits no excepted one, such as "**/*.md".${held}`
  }

  /** Tests a path as the folder of this search. */
  allows(reach: Reach): (path: string) => boolean {
    const checks = this.grants.flatMap((grant) =>
      boundsOf(grant, this.tool).map((bounds) => {
        const [check, call] = [pathsCheck(bounds, reach), grant.callOf({}, { cwd: this.root })]
        return (path: string) => check(path, call) === undefined
      }),
    )
    return (path) => checks.every((passes) => passes(path))
  }
}

function boundsOf(grant: CompiledGrant, tool: string): Paths[] {
  return grant.restrictionsOn(tool).flatMap(({ field, data }) => (field === "files" ? (data as Paths) : []))
}

/**
 * Hosts differ in where a pattern starts, whether "*" crosses a slash, whether a matching folder brings its files, and in
 * letter case. In every reading, a match has each piece of plain text in its path, and a name below `start` ends in the last.
 */
function matcherOf(pattern: unknown, folder: string, start: string): ((path: string) => boolean) | undefined {
  // Only some hosts read an escape, or a range in braces.
  if (typeof pattern !== "string" || pattern.length > LONGEST_PATTERN || /\\|\.\./.test(pattern))
    return undefined
  const alternatives = expand(pattern, { max: MOST_PATTERNS })
  const isPlain = alternatives.every((each) => PLAIN.test(each))
  if (!isPlain || alternatives.length === 0 || alternatives.length >= MOST_PATTERNS) return undefined

  const spelt = (path: string): string => `${path.replaceAll(sep, "/").toLowerCase()}/`
  const needs = alternatives.map((each) => {
    const pieces = each
      .toLowerCase()
      .split(/[*?/]/)
      .map((piece) => (piece === "." ? "" : piece))
    const end = `${pieces.pop()}/`
    // The folder may be a link, whose name is in no real path.
    return { end, pieces: pieces.filter((piece) => !spelt(folder).includes(piece)) }
  })
  return (path) => {
    const rest = spelt(path.slice(start.length))
    // To git and grep, braces are part of a name.
    return (
      rest.includes("{") ||
      needs.some(
        ({ end, pieces }) => rest.includes(end) && pieces.every((piece) => spelt(path).includes(piece)),
      )
    )
  }
}
