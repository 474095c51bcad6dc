import { execFile } from "node:child_process"
import { readlink } from "node:fs/promises"
import { dirname, isAbsolute, join, parse, relative, sep } from "node:path"
import * as Effect from "effect/Effect"
import { readAgentsModule } from "../codegen/agents-module.js"
import type { Project } from "../project/config.js"
import { Io } from "../project/io.js"
import { CannotRunError } from "../project/project-error.js"
import type { PolicyData } from "../runtime/policy-data.js"
import { quote } from "../runtime/text.js"

const LARGEST_OUTPUT = 64 * 1024 * 1024
const MOST_LINKS = 40
const [LINK, SUBMODULE] = ["120000", "160000"]

/** What a project granted at one commit. */
export interface Committed {
  readonly commit: string
  /** The generated module, from the config's folder. */
  readonly file: string
  /** `undefined` if the commit has no such file. */
  readonly data: PolicyData | undefined
}

/** Reads the generated module out of git's objects. Nothing of that commit runs, and the work tree is left alone. */
export const readCommitted: (project: Project, ref: string) => Effect.Effect<Committed, CannotRunError> =
  Effect.fnUntraced(function* ({ config, agentsModule }, ref) {
    const cwd = dirname(config)
    const file = relative(cwd, agentsModule)
    const unknown = `git has no commit ${quote(ref)}. Check the name; in a shallow clone, fetch it first.`
    const resolve = ["rev-parse", "--verify", "--quiet", "--end-of-options", `${ref}^{commit}`]
    const commit = (yield* git(cwd, resolve, unknown)).trim()
    // rev-parse also verifies "^name", which stands for what a commit lacks.
    if (!/^[\da-f]+$/.test(commit)) return yield* Effect.fail(new CannotRunError(unknown))

    const cannotTell = (why: string): CannotRunError =>
      new CannotRunError(`${file} at ${quote(ref)} ${why}, so what it granted is unknown.`)
    const blob = yield* blobAt(cwd, commit, agentsModule, cannotTell)
    if (blob === undefined) return { commit, file, data: undefined }
    const data = readAgentsModule(yield* git(cwd, ["cat-file", "blob", blob]))
    if (data) return { commit, file, data }
    const why = "was changed by hand, is damaged, or is from a later toolcrib"
    return yield* Effect.fail(new CannotRunError(`${cannotTell(why).message} Name another commit.`))
  })

/**
 * The file that the absolute `path` led to at `commit`. Links are followed as they were then; only one that git does
 * not track is read from the disk. `git cat-file --follow-symlinks` would follow neither those nor absolute ones.
 */
const blobAt = Effect.fnUntraced(function* (
  cwd: string,
  commit: string,
  path: string,
  cannotTell: (why: string) => CannotRunError,
) {
  const top = (yield* git(cwd, ["rev-parse", "--show-toplevel"])).replace(/\n$/, "")
  const list = (...args: string[]): Effect.Effect<string, CannotRunError> =>
    git(top, ["--literal-pathspecs", ...args])
  const inRepository = (place: string): string | undefined => {
    const name = relative(top, place)
    return name === "" || name.split(sep)[0] === ".." || isAbsolute(name) ? undefined : name
  }
  const steps: string[] = []
  let place = ""
  const follow = (target: string, from: string): void => {
    const { root } = parse(target)
    place = root || from
    steps.unshift(...target.slice(root.length).split(sep === "/" ? sep : /[\\/]/))
  }
  let blob: string | undefined
  follow(path, cwd)
  for (let links = 0; steps.length > 0; ) {
    place = join(place, steps.shift() as string)
    const name = inRepository(place)
    const [mode, type, id = ""] = name ? (yield* list("ls-tree", commit, "--", name)).split(/\s/) : []
    if (mode === SUBMODULE) return yield* Effect.fail(cannotTell("lies in a submodule"))
    blob = type === "blob" ? id : undefined
    const untracked = !mode && !(name && (yield* list("ls-files", "--", name)))
    const target =
      mode === LINK
        ? yield* git(top, ["cat-file", "blob", id])
        : untracked && (yield* Effect.promise(() => readlink(place).catch(() => undefined)))
    if (!target) continue
    if (++links > MOST_LINKS) return yield* Effect.fail(cannotTell("lies behind a loop of links"))
    follow(target, dirname(place))
  }
  return inRepository(place) ? blob : yield* Effect.fail(cannotTell("lies outside the repository"))
})

/** `silent` is the message for a failure that git does not explain. */
function git(cwd: string, args: string[], silent?: string): Effect.Effect<string, CannotRunError> {
  return Io.use((io) =>
    Effect.callback<string, CannotRunError>((resume, signal) => {
      // A git hook may set these, and git would then take `cwd` for the top of the work tree.
      const env = { ...io.env, GIT_DIR: undefined, GIT_WORK_TREE: undefined }
      execFile("git", args, { cwd, env, signal, maxBuffer: LARGEST_OUTPUT }, (cause, stdout, stderr) => {
        if (!cause) return resume(Effect.succeed(stdout))
        const said = stderr.trim()
        const failed = said || !silent ? `git failed: ${said || cause.message}` : silent
        const message = cause.code === "ENOENT" ? "diff needs git, which is not on the PATH." : failed
        resume(Effect.fail(new CannotRunError(message, { cause })))
      })
    }),
  )
}
