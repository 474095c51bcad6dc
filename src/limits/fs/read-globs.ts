import { expand } from "brace-expansion"
import { sorted } from "../../runtime/lists.js"
import { inside, type Place, type Problems } from "../../runtime/problems.js"
import { type Reader, standardised } from "../../runtime/readers.js"
import { quote } from "../../runtime/text.js"
import { globCovers } from "./glob-cover.js"
import { mayOverlap } from "./glob-overlap.js"
import { leavesFolder, outsideFolders, splitList } from "./split-glob.js"

type Globs = readonly string[]

const readEntries = (areExceptions: boolean): Reader<Globs> =>
  standardised('a glob such as "src/**" or "!src/vendor", with no "~", "@(a|b)" or backslash,', (text) => {
    const sign = text.startsWith("!") ? "!" : ""
    const written = text.slice(sign.length)
    if (written === "" || /[\\\p{Cc}]|[@+?*!]\(/u.test(text)) return false
    // picomatch negates a class with "^" only.
    const globs = expand(written.replaceAll("[!", "[^"))
    // In braces a "!" is no negation. Only a bare name among exceptions is safe to take as it is written.
    const unclear = areExceptions && !sign ? /^~|^!.*\/./ : /^[!~]/
    if (globs.some((glob) => unclear.test(glob))) return false
    return globs.map((glob) => {
      // As in .gitignore, an exception or a "!" entry with no slash before its end holds at any depth.
      const anyDepth = (areExceptions || sign) && /^(?!\.\.?\/?$)[^/]+\/?$/.test(glob)
      const tidy = `${anyDepth ? "**/" : ""}${glob}`
        .replace(/^(\.\/)+/, "")
        .replace(/^\.?$/, "**")
        .replace(/\/$/, "/**")
      return sign + unambiguous(tidy)
    })
  })

/** A name that starts with "!" or "~" would be read as something else the next time. */
function unambiguous(glob: string): string {
  return glob.replace(/^[!~]/, "./$&")
}

/** A compiled list has no order, so one is refused where .gitignore would give its order a meaning. */
function listReader(areExceptions: boolean): Reader<Globs> {
  const read = readEntries(areExceptions)
  // A "!" entry takes out all that is below it, but spares nothing in an excepted folder.
  const undoes = (plain: string, negated: string): boolean =>
    areExceptions
      ? mayOverlap(plain.replace(/(?<!\*)\/\*\*$/, ""), negated)
      : mayOverlap(plain, `${negated}/**`)
  return (problems, place, value) => {
    const all: string[] = []
    const earlier: { readonly text: string; readonly negated: Globs }[] = []
    for (const text of problems.strings(place, value)) {
      // A host has been seen to read such a class as its opposite when it leaves files out of a search.
      if ((areExceptions || text.startsWith("!")) && /\[[!^]/.test(text))
        problems.expected(place, 'an exception with no "[!" or "[^"', text)
      if (areExceptions && text.startsWith("!") && expand(text).some((glob) => glob.endsWith("/")))
        problems.add(place, `${quote(text)} names a folder, but only files can be spared`, {
          hint: `For the files in it, write ${quote(`${text.replace(/\/$/, "")}/**`)}.`,
        })
      const globs = read(problems, place, [text])
      const { plain, negated } = splitList(globs)
      const undone = earlier.find((each) => each.negated.some((not) => plain.some((it) => undoes(it, not))))
      if (undone)
        problems.add(place, `${quote(text)} may put back what ${quote(undone.text)} takes out`, {
          hint: `A "!" entry always wins. Write ${quote(undone.text)} last, and make it narrower if it takes out too much.`,
        })
      if (negated.length > 0) earlier.push({ text, negated })
      all.push(...globs)
    }
    if (earlier[0] && splitList(all).plain.length === 0)
      problems.add(place, `expected a glob for ${quote(earlier[0].text)} to take paths out of`, {
        hint: `Write one before it, such as ${areExceptions ? '".env*" before "!.env.example"' : '"**"'}.`,
      })
    const { plain, negated } = splitList(all)
    return joined(plain, areExceptions ? negated : spelledOut(negated, outsideFolders(plain)))
  }
}

export const readGlobs: Reader<Globs> = listReader(false)
export const readExceptions: Reader<Globs> = listReader(true)

/** The "!" entries come last, so that the list reads back the same. "!(" would be read as an extglob. */
function joined(plain: Globs, negated: Globs): Globs {
  return Object.freeze([...sorted(plain), ...sorted(negated.map((glob) => `!${glob.replace(/^\(/, "./(")}`))])
}

/** Adds the other places where an exception or a "!" entry holds. A second pass adds nothing. */
function spelledOut(globs: Globs, outside: Globs): Globs {
  return (
    globs
      .flatMap((glob) => {
        // In .gitignore "/.env" is at the top. Unless it lies in an allowed folder, it may mean that.
        const atTop = glob.startsWith("/") && !outside.some((folder) => glob.startsWith(folder))
        const rest = atTop ? glob.slice(1) : glob
        return [
          glob,
          rest,
          ...(atTop || rest.startsWith("**/") ? outside.map((folder) => folder + rest) : []),
        ]
      })
      // The "./" keeps a top-level name from being read as one at any depth the next time.
      .map((glob) => (glob.includes("/") ? unambiguous(glob) : `./${glob}`))
  )
}

/** Makes the exceptions hold in each folder that is `allowed`. */
export function anchored<Limit extends { readonly except?: Globs }>(
  problems: Problems,
  place: Place,
  limit: Limit,
  allowed: Globs,
): Limit {
  if (!limit.except) return limit
  const outside = outsideFolders(splitList(allowed).plain)
  const { plain, negated } = splitList(limit.except)
  const [excepted, spared] = [spelledOut(plain, outside), spelledOut(negated, outside)]
  for (const glob of sorted(spared.filter((each) => !leavesFolder(each)))) {
    const folder = excepted.find((each) => globCovers(each, glob.replace(/\/[^/]*$/, ""), "deny"))
    if (folder)
      problems.add(inside(place, "except"), `${quote(`!${glob}`)} spares nothing below ${quote(folder)}`, {
        hint: 'Except the files and not their folder, as in ["secrets/*", "!secrets/README.md"].',
      })
  }
  return { ...limit, except: joined(excepted, spared) }
}
