import { sep } from "node:path"
import picomatch from "picomatch"
import { below, fold } from "./real-path.js"
import { splitGlob } from "./split-glob.js"

export interface Glob {
  readonly base: string
  /** Can it match at any depth? */
  readonly isDeep: boolean
  /** Does the pattern match `path`, with `base` standing at the absolute `at`? */
  matches(at: string, path: string): boolean
  /** Does it spell out `folder` on the way to a match? A glob for any depth does not spell out `root`. */
  namesParent(at: string, folder: string, root: string): boolean
}

/** A denial also covers what is below a match, and other letter cases, which some file systems take for one. */
export function compileGlob(glob: string, use: "allow" | "deny"): Glob {
  const { base, pattern: written } = splitGlob(glob)
  const deny = use === "deny"
  const same = deny ? fold : (text: string): string => text
  const pattern = same(written)
  const names = pattern.split("/")
  const whole = matcher(!deny ? [pattern] : pattern === "" ? ["**"] : [pattern, `${pattern}/**`])
  const parents = matcher(
    names.slice(0, -1).flatMap((name, at) => (name === "**" ? [] : names.slice(0, at + 1).join("/"))),
  )
  return {
    base,
    isDeep: pattern.includes("**"),
    matches(at, path) {
      const rest = below(same(at), same(path))
      return rest === "" ? pattern === "" || pattern === "**" : rest !== undefined && whole(rest)
    },
    namesParent(at, folder, root) {
      const rest = below(same(at), same(folder))
      if (rest === undefined) return below(same(folder), same(at)) !== undefined
      return rest === "" ? at !== root || names[0] !== "**" : parents(rest)
    },
  }
}

function matcher(patterns: readonly string[]): (path: string) => boolean {
  const readings = patterns
    // Parentheses and the like are common in folder names, and picomatch would read them as a regex.
    .map((pattern) => pattern.replace(/[()|"]/g, "\\$&"))
    // Brackets are a class, and also the name of a folder such as [...slug].
    .flatMap((pattern) => [pattern, pattern.replace(/[[\]]/g, "\\$&")])
  const test = picomatch([...new Set(readings)].filter(Boolean), {
    dot: true,
    noextglob: true,
    nonegate: true,
  })
  return (path) => test(path.replaceAll(sep, "/"))
}
