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
