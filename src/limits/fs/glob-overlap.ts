import { fold } from "./real-path.js"
import { leavesFolder, NO_NAME } from "./split-glob.js"

/** `false` only if the two provably match no path in common, in any letter case. */
export function mayOverlap(one: string, other: string): boolean {
  const [these = [], those = []] = [one, other].map((glob) => fold(glob).replace(/^\.\//, "").split("/"))
  const differ = (a: readonly string[], b: readonly string[]): boolean => {
    for (const [at, name] of a.entries()) {
      const twin = b[at]
      if (twin === undefined || [name, twin].some((each) => each.includes("**") || NO_NAME.test(each))) break
      if (namesDiffer(name, twin)) return true
    }
    return false
  }
  const sameStart = !leavesFolder(one) && !leavesFolder(other)
  return !(sameStart && differ(these, those)) && !differ(these.reverse(), those.reverse())
}

/** By the text around their wildcards. */
function namesDiffer(one: string, other: string): boolean {
  const [a = [], b = []] = [one, other].map((name) => name.split(/[[{].*[\]}]|[*?[{]/))
  if (a.length === 1 && b.length === 1) return one !== other
  const lacks = (name: string, pieces: readonly string[]): boolean =>
    !name.startsWith(pieces[0] ?? "") ||
    !name.endsWith(pieces.at(-1) ?? "") ||
    pieces.some((piece) => !name.includes(piece))
  if (a.length === 1) return lacks(one, b)
  if (b.length === 1) return lacks(other, a)
  const clash = (x = "", y = "", has: "startsWith" | "endsWith"): boolean => !x[has](y) && !y[has](x)
  return clash(a[0], b[0], "startsWith") || clash(a.at(-1), b.at(-1), "endsWith")
}
