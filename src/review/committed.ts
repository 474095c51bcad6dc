import { execFile } from "node:child_process"
import { dirname, relative } from "node:path"
import { promisify } from "node:util"
import * as Effect from "effect/Effect"
import { readAgentsModule } from "../codegen/agents-module.js"
import type { Project } from "../project/config.js"
import { CannotRunError } from "../project/project-error.js"
import type { PolicyData } from "../runtime/policy-data.js"
import { quote } from "../runtime/text.js"
import { isPolicyData } from "./policy-schema.js"

const LARGEST_OUTPUT = 64 * 1024 * 1024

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
  Effect.fnUntraced(function* ({ config, agentsModule }: Project, ref: string) {
    const cwd = dirname(config)
    const file = relative(cwd, agentsModule)
    const unknown = `git has no commit ${quote(ref)}. Check the name; in a shallow clone, fetch it first.`
    const resolve = ["rev-parse", "--verify", "--quiet", "--end-of-options", `${ref}^{commit}`]
    const commit = (yield* git(cwd, resolve, unknown)).trim()
    // rev-parse also verifies "^name", which stands for what a commit lacks.
    if (!/^[\da-f]+$/.test(commit)) return yield* Effect.fail(new CannotRunError(unknown))

    const entry = yield* git(cwd, ["--literal-pathspecs", "ls-tree", commit, "--", file])
    const blob = /^\d+ blob ([\da-f]+)\t/.exec(entry)?.[1]
    if (blob === undefined) return { commit, file, data: undefined }
    const data = readAgentsModule(yield* git(cwd, ["cat-file", "blob", blob]))
    if (isPolicyData(data)) return { commit, file, data }
    const why = "was changed by hand, is damaged, or is from a later toolcrib"
    return yield* Effect.fail(
      new CannotRunError(
        `${file} at ${quote(ref)} ${why}, so what it granted is unknown. Name another commit.`,
      ),
    )
  })

/** `silent` is the message for a failure that git does not explain. */
function git(cwd: string, args: string[], silent?: string): Effect.Effect<string, CannotRunError> {
  // A git hook may set these, and git would then take `cwd` for the top of the work tree.
  const env = { ...process.env, GIT_DIR: undefined, GIT_WORK_TREE: undefined }
  return Effect.tryPromise({
    try: async () => (await promisify(execFile)("git", args, { cwd, env, maxBuffer: LARGEST_OUTPUT })).stdout,
    catch: (cause) => {
      const { code, stderr = "", message } = cause as Error & { code?: unknown; stderr?: string }
      if (code === "ENOENT") return new CannotRunError("diff needs git, which is not on the PATH.", { cause })
      const said = stderr.trim()
      return new CannotRunError(said || !silent ? `git failed: ${said || message}` : silent, { cause })
    },
  })
}
