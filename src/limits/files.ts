import { isAbsolute, resolve, sep } from "node:path"
import { expand } from "brace-expansion"
import type { CatalogTool } from "../runtime/catalog.js"
import type { Files, ProtectedFiles } from "../runtime/policy-data.js"
import { shape } from "../runtime/readers.js"
import {
  type CallContext,
  type Check,
  lazily,
  type Restriction,
  type RestrictionKind,
  type Widening,
  wideningsOf,
} from "../runtime/restriction.js"
import { quote } from "../runtime/text.js"
import { kindAt } from "./fs/folder.js"
import { comparePaths } from "./fs/glob-cover.js"
import { againstMoves, describePaths, type Paths, pathsCheck, WITH_CONTENTS } from "./fs/paths-check.js"
import { anchored, readExceptions, readGlobs } from "./fs/read-globs.js"
import { absoluteFor } from "./fs/real-path.js"
import { splitGlob, splitList } from "./fs/split-glob.js"
import { liftingGlobs, liftingWidenings, protectionsOn } from "./protected.js"
import { firstRefusal, onEach } from "./value-check.js"

const LONGEST_PATTERN = 4096
const MOST_BRACES = 64
const MOST_PATTERNS = 256
const MOST_FOLDERS = 8
const ACCESSES = ["reads", "searches", "writes"] as const
type Access = (typeof ACCESSES)[number]

interface Bounds extends Paths {
  readonly access: Access
  /** The globs that name one of the policy's own files. */
  readonly lifting: readonly string[]
}

const readFiles = shape<Files>({ read: readGlobs, write: readGlobs, except: readExceptions })
const allowedBy = ({ read = [], write = [] }: Files): readonly string[] => [...read, ...write]

/** `files` binds each argument that a tool reads, searches or writes. */
export const filesKind: RestrictionKind = {
  key: "files",
  read(problems, place, value) {
    const files = readFiles(problems, place, value)
    return anchored(problems, place, files, allowedBy(files))
  },
  on(tool, { data: { files }, policy: { data: policy } }) {
    if (!files) return []
    const naming = (path: string, call: CallContext): readonly string[] =>
      splitList(files.write)
        .plain.filter((glob) => !pathsCheck({ paths: [glob] }, "path")(path, call))
        .map((glob) => splitGlob(glob).base)
    return [
      ...ACCESSES.flatMap((access) =>
        (tool.does[access] ?? []).map((argument) =>
          restriction(tool, argument, access, files, policy.protected),
        ),
      ),
      ...protectionsOn(tool, policy.protected, naming),
    ]
  },
}

function restriction(
  tool: CatalogTool,
  argument: string,
  access: Access,
  files: Files,
  own?: ProtectedFiles,
): Restriction<Bounds> {
  const { read = ["**"], write = ["**"], except = [] } = files
  const paths = access === "writes" ? write : read
  const lifting = access === "writes" ? liftingGlobs(paths, own) : []
  const bounds = { access, paths, except, lifting }
  const advice =
    access === "searches"
      ? `Set ${argument} to a folder within ${describePaths(wholeFolders(bounds))}.`
      : `It may ${access === "writes" ? "write" : "read"} ${describePaths(bounds)}.`
  const check = lazily(() =>
    access === "reads"
      ? onEach(pathsCheck(bounds, "path"))
      : access === "writes"
        ? writeCheck(tool, bounds, read)
        : searchCheck(tool, bounds),
  )
  // A search with no folder is of the working directory.
  const orDefault = (value: unknown): unknown => (access === "searches" ? value || "." : value)
  // A tool may take one path or a list, in two arguments. With neither, or nowhere to write, it would choose for itself.
  const missing = ({ input }: CallContext): string | undefined =>
    access === "reads" && tool.does.reads?.some((other) => input[other] != null) ? undefined : "it is missing"
  const absolute = absoluteFor(tool)
  const moves = access === "writes" && (tool.does.writes ?? []).length > 1
  const globs = (access === "searches" && tool.does.globs) || []
  return {
    field: "files",
    code: "files",
    argument,
    data: bounds,
    description: `files within ${describePaths(bounds)}`,
    safeguards: [
      ...(access === "reads" || tool.source.builtIn ? [] : [WITH_CONTENTS]),
      ...(access === "writes" ? againstMoves(bounds, tool.does.writes ?? []) : []),
      ...(moves ? splitList(read).negated : []).map(
        (glob) => `kept from moving ${quote(glob)} to where it may be read`,
      ),
      ...(access === "reads" && tool.does.reads?.length === 1 ? ["needed in every call"] : []),
      ...globs.map((pattern) => `checked with the pattern in ${quote(pattern)}`),
    ],
    check(value, call) {
      const path = orDefault(value)
      const refusal = path == null ? missing(call) : check(path, call)
      return refusal && `${argument} is refused, as ${refusal}. ${advice}`
    },
    rewrite: absolute && ((value, call) => absolute(orDefault(value), call)),
    widenedBy: (wide) => (wide.access === access ? widenings(bounds, wide, allowedBy(files)) : undefined),
    // With no `files`, what keeps a file tool in is the host's confinement to the working directory.
    beyondDefault: () => widenings({ access, paths: ["**"], lifting: [] }, bounds, []),
  }
}

function widenings(narrow: Bounds, wide: Bounds, allowed: readonly string[]): readonly Widening[] {
  return [
    ...wideningsOf("files", comparePaths(narrow, wide, allowed)),
    ...liftingWidenings(narrow.lifting, wide.lifting),
  ]
}

/** A search gets at all that is below a folder, so all of that must be allowed. */
function wholeFolders(bounds: Paths): Paths {
  return {
    ...bounds,
    paths: bounds.paths.filter((glob) => glob.startsWith("!") || splitGlob(glob).pattern === "**"),
  }
}

function writeCheck({ does, source }: CatalogTool, bounds: Paths, read: readonly string[]): Check {
  if (source.builtIn) return pathsCheck(bounds, "path")
  const writes = does.writes ?? []
  const writable = pathsCheck(bounds, "contents", writes.length > 1 ? writes : [])
  const unreadable = pathsCheck({ paths: read }, "contents")
  return onEach((path, call) => {
    const refusal = writable(path, call)
    if (refusal !== undefined || writes.length < 2 || !unreadable(path, call)) return refusal
    // What is in a folder could land on a readable path wherever the folder goes.
    const kind = kindAt(resolve(call.cwd ?? "", path as string))
    const all = writes.flatMap((argument) => call.input[argument])
    return kind === "folder" || (kind && all.some((other) => !unreadable(other, call)))
      ? "a file that it may not read could be moved to where it may"
      : undefined
  })
}

function searchCheck({ does, source }: CatalogTool, bounds: Paths): Check {
  const file = pathsCheck(bounds, "path")
  const [filtered, unfiltered] = [
    pathsCheck(wholeFolders(bounds), "path"),
    pathsCheck(wholeFolders(bounds), "contents"),
  ]
  return onEach((path, call) => {
    const folder = source.builtIn && call.onOwnHost ? filtered : unfiltered
    if (!does.globs)
      return file(path, call) === undefined && kindAt(resolve(call.cwd ?? "", path as string)) === "file"
        ? undefined
        : folder(path, call)
    return firstRefusal(does.globs, (argument) => {
      const bases = basesOf(call.input[argument] ?? "")
      if (typeof bases === "string") return bases
      // A relative pattern may match at any depth below the path. A host reads an absolute one in place of the path.
      const folders = new Set([...bases.map((base) => base ?? path), ...(source.builtIn ? [] : [path])])
      return folders.size > MOST_FOLDERS
        ? "the pattern names too many folders"
        : firstRefusal(folders, (each) => folder(each, call))
    })
  })
}

/** The folder that each alternative of a search's pattern starts from, if it is absolute. Or why the pattern is refused. */
function basesOf(pattern: unknown): readonly (string | undefined)[] | string {
  if (typeof pattern !== "string") return "the pattern is not text"
  // Within these bounds, `expand` leaves nothing out unnoticed.
  const isSmall = pattern.length <= LONGEST_PATTERN && pattern.split(/[{}]/).length <= MOST_BRACES
  // Braces can put together a ".." between slashes, or an absolute path.
  const alternatives = isSmall ? expand(pattern, { max: MOST_PATTERNS }) : []
  if (!isSmall || alternatives.length >= MOST_PATTERNS) return "the pattern is too large"
  // A tool may or may not trim a pattern, drop its quotes and escapes, and read "[.]" as a plain dot.
  const plainly = (text: string): string =>
    text
      .replace(/\\(?=\W)|["']/g, "")
      .replace(/\[(\W)\]/g, "$1")
      .trim()
  const readings = [pattern, ...alternatives].flatMap((each) => [each, plainly(each)])
  if (readings.some((each) => /(?<!\.)\.\.(?![\w.])|^~/.test(each))) return "the pattern leaves its folder"
  return readings.map((each) => {
    const { base } = splitGlob(each.replaceAll(sep, "/"))
    // Alternatives that name files start from one folder.
    return isAbsolute(each) ? (alternatives.length > 1 ? base.replace(/[^/]*$/, "") : base) : undefined
  })
}
