import * as Effect from "effect/Effect"
import { CannotRunError, type Finding, type Unplaced } from "../project/project-error.js"
import { sorted } from "../runtime/lists.js"

export const error = (message: string, hint?: string): Unplaced => ({ severity: "error", message, hint })
export const warning = (message: string, hint?: string): Unplaced => ({ severity: "warning", message, hint })

/** Puts `text` in place of `was`, which stands at an offset in the file's text, byte-order mark included. */
export interface Edit {
  readonly at: number
  readonly was: string
  readonly text: string
}

export interface LintFinding extends Finding {
  /** Carries out the hint. Present only if the hint is certain to be what the author meant. */
  readonly fix?: readonly Edit[]
}

export interface LintOptions {
  /** Where the search for a project starts. */
  readonly folder: string
  /** The folder for generated files. `generated` in each file's project, if omitted. */
  readonly out?: string | undefined
  /** The user's home, whose settings bind every project. They count only if they are among the files. */
  readonly home?: string | undefined
}

export interface LintReport {
  /** A file with a note counts as skipped. */
  readonly findings: readonly LintFinding[]
  /** Servers that files name and the project does not, such as a user's own. */
  readonly unknownServers?: Iterable<string>
  /** Servers of the project whose tools are named, but have not been synced. */
  readonly unsyncedServers?: Iterable<string>
}

/** Checks one host's hand-written files. It reads files and does nothing else. */
export interface Linter {
  /** Its files at a path that the user named, or with no path those of the nearest project. */
  filesAt(path: string | undefined, options: LintOptions): Effect.Effect<readonly string[], CannotRunError>
  check(files: readonly string[], options: LintOptions): Effect.Effect<LintReport, CannotRunError>
}

export interface LintResult {
  readonly files: readonly string[]
  /** In the order of their files and lines. */
  readonly findings: readonly LintFinding[]
  readonly skipped: readonly string[]
  readonly unknownServers: readonly string[]
  readonly unsyncedServers: readonly string[]
}

/** A file goes to the first linter that finds it. `unclaimed` says what is wrong with a path at which none finds any. */
export const lint = Effect.fnUntraced(function* (
  linters: readonly Linter[],
  paths: readonly string[],
  options: LintOptions,
  unclaimed: (path: string) => string,
): Effect.fn.Return<LintResult, CannotRunError> {
  const owners = new Map<string, Linter>()
  for (const path of paths.length > 0 ? paths : [undefined]) {
    const found = yield* Effect.forEach(linters, (linter) => linter.filesAt(path, options))
    if (path && found.flat().length === 0) return yield* Effect.fail(new CannotRunError(unclaimed(path)))
    for (const [at, linter] of linters.entries())
      for (const file of found[at] ?? []) if (!owners.has(file)) owners.set(file, linter)
  }
  const files = [...owners.keys()]
  const filesOf = (linter: Linter): string[] => files.filter((file) => owners.get(file) === linter)
  const reports = yield* Effect.forEach(linters, (linter) => linter.check(filesOf(linter), options))
  const all = reports.flatMap(({ findings }) => findings)
  return {
    files,
    findings: all.filter(({ severity }) => severity !== "note").sort(byPlace),
    skipped: all.filter(({ severity }) => severity === "note").map(({ file }) => file),
    unknownServers: sorted(reports.flatMap(({ unknownServers = [] }) => [...unknownServers])),
    unsyncedServers: sorted(reports.flatMap(({ unsyncedServers = [] }) => [...unsyncedServers])),
  }
})

export function byPlace(a: Finding, b: Finding): number {
  if (a.file !== b.file) return a.file < b.file ? -1 : 1
  return (a.line ?? 0) - (b.line ?? 0) || (a.column ?? 0) - (b.column ?? 0)
}
