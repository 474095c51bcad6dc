import { existsSync } from "node:fs"
import { dirname, join, sep } from "node:path"
import { reachable } from "../runtime/lists.js"
import type { ProtectedFiles } from "../runtime/policy-data.js"
import { quote } from "../runtime/text.js"
import { below, fold, onPath, type ResolvedPath, realPath } from "./real-path.js"
import type { ValueCheck } from "./value-check.js"

/** An import of roles.ts or roles/index.ts would find a new roles.js first. */
const MODULE_ENDING = /(\/index)?\.([cm]?[jt]sx?|json)$/
/** The package itself, which may be a link to a folder elsewhere. */
const LINKED = ["node_modules/toolcrib/dist", "node_modules/toolcrib/package.json"]

/** Refuses a write to what decides the grants, unless `lifts` says that the policy names that entry for this path. */
export function protectedCheck(
  files: ProtectedFiles,
  lifts: (entry: string, resolved: ResolvedPath) => boolean = () => false,
): ValueCheck {
  return onPath((resolved) => {
    const entry = entriesAt(files, resolved).find((each) => !lifts(each, resolved))
    return entry && `${quote(entry)} decides what agents are granted`
  })
}

/** Does the glob spell out the name of this protected file or folder? */
export function names(glob: string, entry: string): boolean {
  const parts = entry.split("/")
  const own = parts.filter((part, at) => at === parts.length - 1 || /^(generated|node_modules)$/.test(part))
  return glob.split("/").some((part) => own.includes(part))
}

/** The entries that the path is, lies in, or holds. */
function entriesAt({ anywhere, project }: ProtectedFiles, { root, tidy, targets }: ResolvedPath): string[] {
  const paths = [...new Set([tidy, ...targets])]
  const folders = new Set(
    [root, ...paths].flatMap((path) => [...reachable(path, (at) => [dirname(at)]).keys()]),
  )
  const tops = [...folders].filter((folder) => folder === root || existsSync(join(folder, project[0] ?? "")))
  // The application chose the working directory, which may itself lie in a worktree under a settings folder.
  const tails = paths.map((path) => plain(`/${below(root, path) ?? path}`))
  const wholes = paths.map(plain)

  const atAnyDepth = (entry: string): boolean =>
    tails.some((tail) =>
      [...tail.matchAll(/\//g)].some(({ index }) => overlaps(tail.slice(index + 1), fold(entry))),
    )
  const fromTop = (entry: string): boolean =>
    tops.some((top) => {
      const places = [join(top, entry), realPath(top, entry)].filter(
        (place) => below(place, root) === undefined,
      )
      return places.some((place) => wholes.some((whole) => overlaps(whole, plain(place))))
    })
  return [...anywhere.filter(atAnyDepth), ...[...project, ...anywhere, ...LINKED].filter(fromTop)]
}

function plain(path: string): string {
  return fold(path).replaceAll(sep, "/")
}

/** A folder that holds the entry counts too, since a tool may move it. */
function overlaps(path: string, entry: string): boolean {
  if (`${path}/`.startsWith(`${entry}/`) || entry.startsWith(`${path}/`)) return true
  const stem = entry.replace(MODULE_ENDING, "")
  return stem !== entry && path.replace(MODULE_ENDING, "") === stem
}
