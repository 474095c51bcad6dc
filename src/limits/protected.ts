import { existsSync } from "node:fs"
import { dirname, join, sep } from "node:path"
import { reachable } from "../runtime/lists.js"
import type { ProtectedFiles } from "../runtime/policy-data.js"
import { quote } from "../runtime/text.js"
import { below, fold, onPath, type ResolvedPath, realPath, resolvePath } from "./real-path.js"
import type { ValueCheck } from "./value-check.js"

/** An import of roles.ts or roles/index.ts would find a new roles.js first. */
const MODULE_ENDING = /(\/index)?\.[cm]?[jt]sx?$/
/** The package itself, which may be a link to a folder elsewhere. */
const LINKED = ["node_modules/toolcrib/dist", "node_modules/toolcrib/package.json"]

/** Refuses a write to what decides the grants, but for a path that one of the `naming` globs names and matches. */
export function protectedCheck(
  files: ProtectedFiles,
  naming: (resolved: ResolvedPath) => readonly string[],
): ValueCheck {
  return onPath((resolved) => {
    const [entry] = entriesAt(files, resolved, true)
    const named = (base: string): boolean =>
      entriesAt(files, resolvePath(resolved.root, base), false).length > 0
    return entry && !naming(resolved).some(named)
      ? `${quote(entry)} decides what agents are granted`
      : undefined
  })
}

/** Could a glob with this plain start name a protected entry, from some working directory? */
export function mayName(base: string, { anywhere, project }: ProtectedFiles): boolean {
  const stem = (name: string): string => fold(name).replace(/(?<=.)\.\w+$/, "")
  const names = new Set(base.split("/").map(stem))
  return [...anywhere, ...project].some((entry) => names.has(stem(entry.split("/").at(-1) ?? "")))
}

/** The entries that the path is or lies in. With `moves`, also those that it holds. */
function entriesAt(
  { anywhere, project, except }: ProtectedFiles,
  { root, tidy, targets }: ResolvedPath,
  moves: boolean,
): string[] {
  const paths = [...new Set([tidy, ...targets])].filter((path) => !except.some((glob) => endsIn(path, glob)))
  const folders = new Set(
    [root, ...paths].flatMap((path) => [...reachable(path, (at) => [dirname(at)]).keys()]),
  )
  const tops = [...folders].filter((folder) => folder === root || existsSync(join(folder, project[0] ?? "")))
  // The application chose the working directory, which may itself lie in a worktree under a settings folder.
  const tails = paths.map((path) => plain(`/${below(root, path) ?? path}`))
  const wholes = paths.map(plain)

  const atAnyDepth = (entry: string): boolean =>
    tails.some((tail) =>
      [...tail.matchAll(/\//g)].some(({ index }) => overlaps(tail.slice(index + 1), fold(entry), moves)),
    )
  const fromTop = (entry: string): boolean =>
    tops.some((top) => {
      const places = [join(top, entry), realPath(top, entry)].filter(
        (place) => below(place, root) === undefined,
      )
      return places.some((place) => wholes.some((whole) => overlaps(whole, plain(place), moves)))
    })
  return [...anywhere.filter(atAnyDepth), ...[...project, ...anywhere, ...LINKED].filter(fromTop)]
}

/** `glob` has no wildcard but a `*` at the start of a name. */
function endsIn(path: string, glob: string): boolean {
  const names = path.split(sep).reverse()
  return glob
    .split("/")
    .reverse()
    .every((part, at) => (part.startsWith("*") ? names[at]?.endsWith(part.slice(1)) : names[at] === part))
}

function plain(path: string): string {
  return fold(path).replaceAll(sep, "/")
}

function overlaps(path: string, entry: string, moves: boolean): boolean {
  if (`${path}/`.startsWith(`${entry}/`) || (moves && entry.startsWith(`${path}/`))) return true
  const stem = entry.replace(MODULE_ENDING, "")
  return stem !== entry && path.replace(MODULE_ENDING, "").replace(/\.json$/, "") === stem
}
