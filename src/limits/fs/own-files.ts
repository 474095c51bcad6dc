import { existsSync } from "node:fs"
import { join, sep } from "node:path"
import type { ProtectedFiles } from "../../runtime/policy-data.js"
import { below, fold, type ResolvedPath, realPath } from "./real-path.js"

/** The ending of a file that can be imported. */
export const MODULE_ENDING: RegExp = /\.([cm]?[jt]sx?|json)$/
/** The package itself, which may be a link to a folder elsewhere. */
const LINKED = ["node_modules/toolcrib/dist", "node_modules/toolcrib/package.json"]
/**
 * Finding a project's links takes dozens of system calls, so what was found stands this long. File tools make no link, and
 * the sandbox lets none stand under a protected name or on the way to one.
 */
const FRESH_MS = 1000

/** Gives the protected entry that a path is or lies in. With `moves`, also one that it holds. */
type Finder = (resolved: ResolvedPath, moves: boolean) => string | undefined

const finders = new WeakMap<ProtectedFiles, Finder>()

export function finderFor(own: ProtectedFiles): Finder {
  if (!finders.has(own)) finders.set(own, finder(own, true))
  return finders.get(own) as Finder
}

/** Where the entries of the project at `top` lead, for those that are behind a link. */
export function linkedPlaces(
  { anywhere, project }: ProtectedFiles,
  top: string,
): (readonly [entry: string, place: string])[] {
  return [...project, ...anywhere, ...LINKED].flatMap((entry) => {
    try {
      const place = realPath(top, entry)
      return place === join(top, entry) ? [] : [[entry, place] as const]
    } catch {
      // It leads nowhere, as a loop of links does.
      return []
    }
  })
}

/** Unless `isLive`, it follows no link and keeps to the projects that it first saw, so nothing that is written sways it. */
export function finder(own: ProtectedFiles, isLive: boolean): Finder {
  const { anywhere, project, except } = own
  const atAnyDepth = matcher(
    anywhere.map((entry) => [entry, `/${entry}`]),
    "",
  )
  const excepted = new RegExp(
    except.map((glob) => `/${escaped(glob).replaceAll("\\*", "[^/]*")}$`).join("|") || "$.",
  )
  let known = new Map<string, readonly Matcher[] | undefined>()
  let since = 0

  /** For each top of a project at or above `folder`, its entries. `undefined` if there is no such folder. */
  function projectsAt(folder: string, root: string): readonly Matcher[] | undefined {
    const key = `${root}\0${folder}`
    if (known.has(key)) return known.get(key)
    const isTop = folder === root || existsSync(join(folder, project[0] ?? ""))
    const places = (isTop ? [...project, ...anywhere, ...LINKED] : [])
      .map((entry): readonly [string, string] => [entry, join(folder, entry)])
      .concat(isTop && isLive ? linkedPlaces(own, folder) : [])
      // The application chose the working directory, which may itself lie in a worktree under a settings folder.
      .filter(([, place]) => below(place, root) === undefined)
    known.set(key, places.length > 0 ? [matcher(places, "^")] : existsSync(folder) ? [] : undefined)
    return known.get(key)
  }

  function projectsAbove(path: string, root: string): readonly Matcher[] {
    const found: Matcher[] = []
    for (let end = path.indexOf(sep); end >= 0; end = path.indexOf(sep, end + 1)) {
      const here = projectsAt(path.slice(0, end) || sep, root)
      if (!here) break
      found.push(...here)
    }
    return found
  }

  return ({ root, tidy, targets }, moves) => {
    if (isLive && Date.now() - since > FRESH_MS) [known, since] = [new Map(), Date.now()]
    for (const path of new Set([tidy, ...targets])) {
      const [whole, rest] = [plain(path), below(root, path)]
      if (excepted.test(whole)) continue
      const projects = [...projectsAbove(path, root), ...(rest ? [] : projectsAbove(root + sep, root))]
      const entry =
        atAnyDepth(rest === undefined ? whole : plain(`/${rest}`), moves) ??
        projects.map((match) => match(whole, moves)).find(Boolean)
      if (entry) return entry
    }
    return undefined
  }
}

type Matcher = (path: string, moves: boolean) => string | undefined

/** One expression for all the places, and one for each to tell which it was. */
function matcher(places: readonly (readonly [entry: string, place: string])[], anchor: "^" | ""): Matcher {
  const sources = places.map(([, written]) => {
    const place = plain(written)
    const stem = place.replace(/(\/index)?\.[cm]?[jt]sx?$/, "")
    // An import of roles.ts or roles/index.ts would find a new roles.js first.
    const modules = stem === place ? "" : `|${escaped(stem)}(?:(?:/index)?\\.(?:[cm]?[jt]sx?|json))?$`
    const parents = [...place.matchAll(/(?<=.)\//g)].map(({ index }) => `|${escaped(place.slice(0, index))}$`)
    const within = `${escaped(place)}(?:/|$)${modules}`
    return [within, within + parents.join("")]
  })
  const expressionOf = (source: string | undefined): RegExp => new RegExp(`${anchor}(?:${source})`)
  const all = [0, 1].map((moves) => expressionOf(sources.map((source) => source[moves]).join("|")))
  return (path, moves) =>
    all[+moves]?.test(path)
      ? places[sources.findIndex((source) => expressionOf(source[+moves]).test(path))]?.[0]
      : undefined
}

function plain(path: string): string {
  return fold(path).replaceAll(sep, "/")
}

function escaped(text: string): string {
  return text.replace(/[^\w/]/g, "\\$&")
}
