import { existsSync } from "node:fs"
import { homedir } from "node:os"
import { dirname, join, sep } from "node:path"
import type { CatalogTool } from "../runtime/catalog.js"
import { reachable } from "../runtime/lists.js"
import type { ProtectedFiles } from "../runtime/policy-data.js"
import type { CallContext, Check, Restriction, RestrictionKind } from "../runtime/restriction.js"
import { quote } from "../runtime/text.js"
import { absoluteFor, below, fold, onPath, type ResolvedPath, realPath, resolvePath } from "./fs/real-path.js"
import { firstRefusal, onEach } from "./value-check.js"

/** An import of roles.ts or roles/index.ts would find a new roles.js first. */
const MODULE_ENDING = /(\/index)?\.[cm]?[jt]sx?$/
/** The package itself, which may be a link to a folder elsewhere. */
const LINKED = ["node_modules/toolcrib/dist", "node_modules/toolcrib/package.json"]

const DECIDES = "decides what agents are granted"

/** Keeps every tool that writes off the policy's own files. For an agent with `files`, that kind does it. */
export const protectedKind: RestrictionKind = {
  key: "protected",
  on: (tool, { files }, policy) => (files ? [] : protectionsOn(tool, policy.protected, () => [])),
}

/** `naming` gives the plain start of each glob of `files.write` that matches a path. One that is protected lifts. */
export function protectionsOn(
  tool: CatalogTool,
  own: ProtectedFiles | undefined,
  naming: (path: string, call: CallContext) => readonly string[],
): readonly Restriction[] {
  const { writes, mayWrite } = tool.does
  const bound = writes ?? mayWrite
  if (!own || !bound) return []
  const onePath = onPath((resolved, call) => {
    const [entry] = entriesAt(own, resolved, Boolean(writes))
    const lifts = (base: string): boolean =>
      entriesAt(own, resolvePath(resolved.root, base), false).length > 0
    return entry && !naming(resolved.path, call).some(lifts) ? `${quote(entry)} ${DECIDES}` : undefined
  })
  // An argument that only looks like a path may be anything else, so it is refused only for what it would name.
  const guessed: Check = (value, call) =>
    firstRefusal([value].flat(), (item) => {
      if (typeof item !== "string") return undefined
      const refusal = onePath(
        item.replace(/^[\s"']+|[\s"']$|^file:(\/\/)?/g, "").replace(/^~/, homedir),
        call,
      )
      return refusal?.endsWith(DECIDES) ? refusal : undefined
    })
  const check = writes ? onEach(onePath) : guessed
  return bound.map((argument) => ({
    field: "protected",
    code: "protected",
    argument,
    data: Boolean(writes),
    description: `${quote(argument)} is no file that ${DECIDES}`,
    standard: true,
    check(value, call) {
      const refusal = value === undefined ? undefined : check(value, call)
      return refusal && `${argument} is refused, as ${refusal}. Ask a person to make this change.`
    },
    rewrite: writes && absoluteFor(tool),
    widenedBy: (isDeclared) => (writes && !isDeclared ? undefined : []),
  }))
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
