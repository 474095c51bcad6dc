// A glob for ripgrep that leaves the exceptions out of a search. It is made of the policy's own globs, which tell a model
// nothing new. ripgrep reads them in its own way, so each is tried on what the folder holds now.

import { expand } from "brace-expansion"
import type { InTheWay } from "../../limits/fs/folder.js"
import { compileGlob } from "../../limits/fs/glob.js"
import type { Paths } from "../../limits/fs/paths-check.js"
import { splitList } from "../../limits/fs/split-glob.js"

/** What ripgrep and picomatch read alike, and no host splits. */
const PLAIN = /^(?!.*\*\*)[\p{L}\d_.*@-]+(\/[\p{L}\d_.*@-]+)*$/u
const MOST_PATTERNS = 64

interface Candidate {
  readonly text: string
  /** It holds at any depth only here, because hosts differ in where a pattern starts. */
  readonly isWidened: boolean
  matches(top: string, path: string): boolean
  isNeeded?: true
  hidesTooMuch?: true
}

export class NegatedGlob {
  readonly #candidates: readonly Candidate[]

  /** `start` is the real folder of the search. */
  constructor(
    bounds: readonly Paths[],
    private readonly root: string,
    private readonly start: string,
    private readonly isReadable: (path: string) => boolean,
  ) {
    const denied = bounds.flatMap(({ paths, except = [] }) => [
      ...splitList(except).plain,
      ...splitList(paths).negated,
    ])
    this.#candidates = denied
      .flatMap((glob) => expand(glob, { max: MOST_PATTERNS }))
      .flatMap((glob) => {
        const name = glob.replace(/^(\*\*)?\/|\/(\*\*)?$/g, "")
        const readings = [`**/${name}`, `**/${name}/**`].map((each) => compileGlob(each, "allow"))
        const matches = (top: string, path: string): boolean =>
          readings.some((each) => each.matches(top, path))
        return PLAIN.test(name) ? { text: `**/${name}`, isWidened: !glob.startsWith("**/"), matches } : []
      })
  }

  /** Is `pattern` one that it could have made? A model repeats those. */
  resembles(pattern: unknown): boolean {
    const texts = /^!\{(.+)\}$/.exec(String(pattern))?.[1]?.split(",")
    return texts?.every((text) => this.#candidates.some((each) => each.text === text)) === true
  }

  /** Tell it each entry of the folder. An excepted one that it cannot leave out is in the way. */
  readonly isInTheWay: InTheWay = (path, isExcepted) => {
    if (isExcepted()) {
      const covering = this.#candidates.find(({ matches }) => matches(this.start, path))
      if (covering) covering.isNeeded = true
      return !covering
    }
    for (const each of this.#candidates)
      if (
        each.isWidened &&
        (each.matches(this.root, path) || each.matches(this.start, path)) &&
        this.isReadable(path)
      )
        each.hidesTooMuch = true
    return false
  }

  /** After the last entry. Empty if nothing is to be left out, and none if it would hide a namesake of an exception. */
  text(): string | undefined {
    const needed = this.#candidates.filter(({ isNeeded }) => isNeeded)
    if (needed.some(({ hidesTooMuch }) => hidesTooMuch)) return undefined
    return needed.length > 0 ? `!{${needed.map(({ text }) => text).join(",")}}` : ""
  }
}
