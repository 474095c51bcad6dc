import { homedir } from "node:os"
import type { CatalogTool } from "../runtime/catalog.js"
import { without } from "../runtime/lists.js"
import { suggests } from "../runtime/names.js"
import { ANY_PATH, type ProtectedFiles } from "../runtime/policy-data.js"
import { shape, strings } from "../runtime/readers.js"
import type { CallContext, Check, Restriction, RestrictionKind, Widening } from "../runtime/restriction.js"
import { quote, quoteAll } from "../runtime/text.js"
import { finderFor } from "./fs/own-files.js"
import { absoluteFor, fold, onPath, resolvePath } from "./fs/real-path.js"
import { splitGlob, splitList } from "./fs/split-glob.js"
import { firstRefusal, onEach } from "./value-check.js"

const DECIDES = "decides what agents are granted"
const DEEPEST = 8

/** Keeps every tool that writes off the policy's own files. For an agent with `files`, that kind does it. */
export const protectedKind: RestrictionKind = {
  key: "protected",
  readShared: () =>
    shape<ProtectedFiles>({ anywhere: strings, project: strings, except: strings }, [
      "anywhere",
      "project",
      "except",
    ]),
  on: (tool, { data, policy }) => (data.files ? [] : protectionsOn(tool, policy.data.protected, () => [])),
}

/** Gives the plain start of each glob of `files.write` that matches a path. One that is protected lifts. */
type Naming = (path: string, call: CallContext) => readonly string[]

export function protectionsOn(
  tool: CatalogTool,
  own: ProtectedFiles | undefined,
  naming: Naming,
): readonly Restriction[] {
  const { writes = [], mayWrite = [] } = tool.does
  if (!own) return []
  return [...writes, ...mayWrite].map((argument) =>
    protection(tool, argument, writes.includes(argument), own, naming),
  )
}

function protection(
  tool: CatalogTool,
  argument: string,
  isDeclared: boolean,
  own: ProtectedFiles,
  naming: Naming,
): Restriction {
  const onePath = onPath((resolved, call) => {
    const entryAt = finderFor(own)
    const entry = entryAt(resolved, isDeclared)
    const lifts = (base: string): boolean => entryAt(resolvePath(resolved.root, base), false) !== undefined
    return entry && !naming(resolved.path, call).some(lifts) ? `${quote(entry)} ${DECIDES}` : undefined
  })
  // An argument that only looks like a path may be anything else, so it is refused only for what it would name.
  const guessed: Check = (value, call) =>
    firstRefusal(pathsIn(value, true, DEEPEST), (path) => {
      const refusal = onePath(
        path
          .replace(/^[\s"']+|(?<![\s"'])[\s"']+$/g, "")
          .replace(/^file:(\/\/)?/, "")
          .replace(/^~/, homedir),
        call,
      )
      return refusal?.endsWith(DECIDES) ? refusal : undefined
    })
  const check = isDeclared ? onEach(onePath) : guessed
  return {
    field: "protected",
    code: "protected",
    argument,
    data: isDeclared,
    description: `${quote(argument)} is none of the policy's own files`,
    standard: true,
    // A missing path passes here, so one that the input inherits must count too.
    check(_, call) {
      const [name, given] = argument === ANY_PATH ? ["a path", call.input] : [argument, call.input[argument]]
      const refusal = given == null ? undefined : check(given, call)
      return refusal && `${name} is refused, as ${refusal}. Ask a person to make this change.`
    },
    rewrite: isDeclared ? absoluteFor(tool) : undefined,
    widenedBy: (wide) => (isDeclared && !wide ? undefined : []),
  }
}

/** The text in a value that stands, alone or in a list, under a key that is named like a path. */
function pathsIn(value: unknown, isPath: boolean, depth: number): readonly string[] {
  if (typeof value === "string") return isPath ? [value] : []
  if (typeof value !== "object" || value === null || depth === 0) return []
  return Object.entries(value).flatMap(([key, inner]) =>
    pathsIn(
      inner,
      Array.isArray(value) ? isPath : suggests("path", key) || suggests("place", key),
      depth - 1,
    ),
  )
}

/** Could a glob with this plain start name a protected entry, from some working directory? */
export function mayName(base: string, { anywhere, project }: ProtectedFiles): boolean {
  const stem = (name: string): string => fold(name).replace(/(?<=.)\.\w+$/, "")
  const names = new Set(base.split("/").map(stem))
  return [...anywhere, ...project].some((entry) => names.has(stem(entry.split("/").at(-1) ?? "")))
}

/** Those of the globs for writing that may name one of the policy's own files. */
export function liftingGlobs(globs: readonly string[], own: ProtectedFiles | undefined): readonly string[] {
  return own ? splitList(globs).plain.filter((glob) => mayName(splitGlob(glob).base, own)) : []
}

/** Compares two lists of such globs. */
export function liftingWidenings(narrow: readonly string[], wide: readonly string[]): readonly Widening[] {
  const lifted = quoteAll(without(wide, narrow))
  const what = `write ${lifted}, which ${DECIDES}`
  return lifted ? [{ gain: `may now ${what}`, loss: `may no longer ${what}` }] : []
}
