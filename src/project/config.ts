import { existsSync } from "node:fs"
import { dirname, join, resolve } from "node:path"
import { fileURLToPath } from "node:url"
import * as Effect from "effect/Effect"
import { up } from "empathic/find"
import { createJiti } from "jiti"
import type { Policy } from "../dsl/policy.js"
import { compileData } from "../hierarchy/compile.js"
import { checkPolicy } from "../hierarchy/grants.js"
import * as toolcrib from "../index.js"
import KINDS from "../limits/all.js"
import { fromFormat1 } from "../registry/format-1.js"
import { CONFIG_NAME } from "../registry/protected-files.js"
import { CompiledPolicy } from "../runtime/compiled-policy.js"
import type { PolicyData } from "../runtime/policy-data.js"
import { configFailure, OWN_CODE } from "./config-failure.js"
import { tsconfigBehind } from "./imports.js"
import { Io } from "./io.js"
import { ownFiles } from "./own-files.js"
import { CannotRunError, ProjectError } from "./project-error.js"

/** A config that loaded, and what it compiles to. */
export interface Project {
  readonly config: string
  readonly policy: Policy
  readonly data: PolicyData
  /** The folder for generated files. */
  readonly out: string
  /** The generated module of grants. */
  readonly agentsModule: string
}

/** The config that was named, or else the nearest one from `cwd` upward, if there is any. */
export function findConfig(named: string | undefined, cwd: string): string | undefined {
  return named === undefined ? up(CONFIG_NAME, { cwd }) : resolve(cwd, named)
}

export function requireConfig(named: string | undefined): Effect.Effect<string, CannotRunError> {
  return Io.use(({ cwd }) => {
    const config = findConfig(named, cwd)
    if (config !== undefined && existsSync(config)) return Effect.succeed(config)
    const lacking = named ?? `${CONFIG_NAME} here or in a folder above`
    return Effect.fail(
      new CannotRunError(`found no ${lacking}. Run toolcrib init, or name one with --config.`),
    )
  })
}

/** The command holds all of `toolcrib`. A config that would import this very installation need not load it again. */
export function loadedAlready(config: string): { readonly toolcrib?: object } {
  const url = createJiti(config).esmResolve("toolcrib", { try: true })
  return url && fileURLToPath(url).startsWith(OWN_CODE) ? { toolcrib } : {}
}

/** Runs a TypeScript module of the project with no build step, and gives its default export. */
function importDefault(file: string): Effect.Effect<unknown, ProjectError> {
  return Effect.tryPromise({
    try: async () => {
      const jiti = createJiti(file, {
        interopDefault: false,
        virtualModules: loadedAlready(file),
        tsconfigPaths: tsconfigBehind(file),
      })
      return (await jiti.import<{ default?: unknown }>(file)).default
    },
    catch: (error) => configFailure(file, error),
  })
}

export const loadProject = Effect.fnUntraced(function* (
  named: string | undefined,
): Effect.fn.Return<Project, ProjectError | CannotRunError> {
  const config = yield* requireConfig(named)
  const exported = yield* importDefault(config)
  if (exported === undefined) {
    const hint = "End it with export default definePolicy({ ... })."
    return yield* Effect.fail(new ProjectError([{ file: config, message: "it has no default export", hint }]))
  }
  const policy = yield* Effect.mapError(checkPolicy(exported), (error) => configFailure(config, error))
  const data = yield* Effect.mapError(
    compileData(policy, () => ownFiles(config, policy)),
    (error) => configFailure(config, error),
  )
  const out = resolve(dirname(config), policy.out)
  return { config, policy, data, out, agentsModule: join(out, "agents.ts") }
})

/** The grants of a policy's data, with every kind of restriction at hand. */
export function compiled(data: PolicyData): CompiledPolicy {
  const policy = compiledOnce.get(data) ?? new CompiledPolicy(fromFormat1(data, KINDS), KINDS)
  compiledOnce.set(data, policy)
  return policy
}

/** Hosts ask for it agent by agent. */
const compiledOnce = new WeakMap<PolicyData, CompiledPolicy>()
