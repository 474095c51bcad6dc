/** What stands between two slashes and names no entry. */
export const NO_NAME: RegExp = /^\.{0,2}$/

/** A glob, or its pattern, that takes in whole folders. */
export const WHOLE: RegExp = /(^|\/)\*\*$/

/** A glob cut where its first wildcard is: a plain folder or file, and a pattern for what is below. */
export function splitGlob(glob: string): { readonly base: string; readonly pattern: string } {
  const wildcard = glob.search(/[*?[{]/)
  const cut = wildcard < 0 ? glob.length : glob.lastIndexOf("/", wildcard) + 1
  return { base: glob.slice(0, cut), pattern: glob.slice(cut) }
}

/** Is it absolute, or does it have a ".." in it? */
export function leavesFolder(glob: string): boolean {
  return /^(\w:)?\/|(^|\/)\.\.(\/|$)/.test(glob)
}

/** The folders that the globs name outside the working directory. */
export function outsideFolders(globs: readonly string[]): readonly string[] {
  return globs.filter(leavesFolder).map((glob) => splitGlob(glob).base.replace(/[^/]*$/, ""))
}

/** The plain entries of a list, and its "!" entries without the "!". */
export function splitList(globs: readonly string[] = []): Record<"plain" | "negated", readonly string[]> {
  return {
    plain: globs.filter((glob) => !glob.startsWith("!")),
    negated: globs.filter((glob) => glob.startsWith("!")).map((glob) => glob.slice(1)),
  }
}
