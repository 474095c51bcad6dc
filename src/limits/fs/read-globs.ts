import { expand } from "brace-expansion"
import { sorted } from "../../runtime/lists.js"
import { type Reader, standardised } from "../../runtime/readers.js"
import { outsideFolders } from "./split-glob.js"

export const readGlobs: Reader<readonly string[]> = standardised(
  'a glob such as "src/**", with no "!", "~", "@(a|b)" or backslash,',
  (text) =>
    !/^$|^[!~]|[\\\p{Cc}]|[@+?*!]\(/u.test(text) &&
    // picomatch negates a class with "^" only.
    expand(text.replaceAll("[!", "[^")).map((glob) =>
      glob
        .replace(/^(\.\/)+/, "")
        .replace(/^\.?$/, "**")
        .replace(/\/$/, "/**"),
    ),
)

/** As in .gitignore, an exception with no slash before its end holds at any depth. */
export const readExceptions: Reader<readonly string[]> = (problems, place, value) => {
  const anyDepth = (glob: string): string =>
    /^(?!\.\.?\/?$)[^/!~][^/]*\/?$/.test(glob) ? `**/${glob}` : glob
  const globs = problems.strings(place, value)
  // A host has been seen to read such a class as its opposite when it leaves files out of a search.
  for (const glob of globs)
    if (/\[[!^]/.test(glob)) problems.expected(place, 'an exception with no "[!" or "[^"', glob)
  return readGlobs(problems, place, globs.map(anyDepth))
}

/** Spells out the other places where an exception holds. A second pass adds nothing. */
export function anchored<Globs extends { readonly except?: readonly string[] }>(
  globs: Globs,
  allowed: readonly string[],
): Globs {
  if (!globs.except) return globs
  const outside = outsideFolders(allowed)
  const except = globs.except.flatMap((glob) => {
    // In .gitignore "/.env" is at the top. Unless it lies in an allowed folder, it may mean that.
    const atTop = glob.startsWith("/") && !outside.some((folder) => glob.startsWith(folder))
    const rest = atTop ? glob.slice(1) : glob
    return [glob, rest, ...(atTop || rest.startsWith("**/") ? outside.map((folder) => folder + rest) : [])]
  })
  // The "./" keeps a top-level name from being read as one at any depth the next time.
  return { ...globs, except: sorted(except.map((glob) => (glob.includes("/") ? glob : `./${glob}`))) }
}
