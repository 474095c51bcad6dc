import { expand } from "brace-expansion"
import { splitGlob } from "../limits/split-glob.js"
import { sorted } from "../runtime/lists.js"
import type { Files, Limit } from "../runtime/policy-data.js"
import type { Place } from "../runtime/problems.js"
import type { Reading } from "./reading.js"

export function readFiles(this: Reading, place: Place, value: unknown): Files {
  const files = this.shape<Files>(place, value, { read: readGlobs, write: readGlobs, except: readExceptions })
  return anchored(files, [...(files.read ?? []), ...(files.write ?? [])])
}

export function readPaths(reading: Reading, place: Place, value: unknown): Limit {
  const readers = { paths: readGlobs, except: readExceptions }
  const limit = reading.shape<Extract<Limit, { paths: unknown }>>(place, value, readers, ["paths"])
  return anchored(limit, limit.paths)
}

function readGlobs(this: Reading, place: Place, value: unknown): readonly string[] {
  return this.each(
    place,
    value,
    'a glob such as "src/**", with no "!", "~", "@(a|b)" or backslash,',
    (text) => {
      if (/^$|^[!~]|[\\\p{Cc}]|[@+?*!]\(/u.test(text)) return false
      // picomatch negates a class with "^" only.
      return expand(text.replaceAll("[!", "[^")).map((glob) =>
        glob
          .replace(/^(\.\/)+/, "")
          .replace(/^\.?$/, "**")
          .replace(/\/$/, "/**"),
      )
    },
  )
}

/** As in .gitignore, an exception with no slash before its end holds at any depth. */
function readExceptions(this: Reading, place: Place, value: unknown): readonly string[] {
  const anyDepth = (glob: string): string =>
    /^(?!\.\.?\/?$)[^/!~][^/]*\/?$/.test(glob) ? `**/${glob}` : glob
  const globs = this.strings(place, value)
  // Claude Code 2.1.358 reads such a class as its opposite when it leaves files out of a search.
  for (const glob of globs)
    if (/\[[!^]/.test(glob)) this.expected(place, 'an exception with no "[!" or "[^"', glob)
  return readGlobs.call(this, place, globs.map(anyDepth))
}

/** Spells out the other places where an exception holds. A second pass adds nothing. */
function anchored<Globs extends Pick<Files, "except">>(globs: Globs, allowed: readonly string[]): Globs {
  if (!globs.except) return globs
  const outside = allowed
    .filter((glob) => /^\/|(^|\/)\.\.\//.test(glob))
    .map((glob) => splitGlob(glob).base.replace(/[^/]*$/, ""))
  const except = globs.except.flatMap((glob) => {
    // In .gitignore "/.env" is at the top. Unless it lies in an allowed folder, it may mean that.
    const atTop = glob.startsWith("/") && !outside.some((folder) => glob.startsWith(folder))
    const rest = atTop ? glob.slice(1) : glob
    return [glob, rest, ...(atTop || rest.startsWith("**/") ? outside.map((folder) => folder + rest) : [])]
  })
  // The "./" keeps a top-level name from being read as one at any depth the next time.
  return Object.freeze({
    ...globs,
    except: sorted(except.map((glob) => (glob.includes("/") ? glob : `./${glob}`))),
  })
}
