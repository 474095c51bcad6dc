import { sep } from "node:path"
import picomatch from "picomatch"
import { splitGlob } from "./split-glob.js"

export interface Glob {
  readonly base: string
  /** Does the pattern match `path`, with `base` standing at the absolute `at`? */
  matches(at: string, path: string): boolean
}

/** A denial also covers what is below a match, and other letter cases, which some file systems take for one. */
export function compileGlob(glob: string, use: "allow" | "deny"): Glob {
  const { base, pattern: written } = splitGlob(glob)
  const deny = use === "deny"
  const fold = (text: string): string => (deny ? text.normalize().toLowerCase() : text)
  // Parentheses and the like are common in folder names, and picomatch would read them as a regex.
  const pattern = fold(written).replace(/[()|"]/g, "\\$&")
  // Brackets are a class, and also the name of a folder such as [...slug].
  const readings = [pattern, pattern.replace(/[[\]]/g, "\\$&")]
  const patterns = !deny
    ? readings
    : pattern === ""
      ? ["**"]
      : readings.flatMap((each) => [each, `${each}/**`])
  const below = picomatch([...new Set(patterns)].filter(Boolean), {
    dot: true,
    noextglob: true,
    nonegate: true,
  })
  return {
    base,
    matches(at, path) {
      const [folder, file] = [fold(at), fold(path)]
      if (folder === file) return pattern === "" || pattern === "**"
      const prefix = folder.endsWith(sep) ? folder : folder + sep
      return file.startsWith(prefix) && below(file.slice(prefix.length).replaceAll(sep, "/"))
    },
  }
}
