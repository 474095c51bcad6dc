import { realpathSync } from "node:fs"
import { dirname, sep } from "node:path"
import { fileURLToPath } from "node:url"
import * as Effect from "effect/Effect"
import { createJiti } from "jiti"
import type { SyncedServer } from "../../codegen/server-module.js"
import { literal } from "../../codegen/write-value.js"
import { compileData } from "../../hierarchy/compile.js"
import { checkPolicy } from "../../hierarchy/grants.js"
import { loadedAlready, type Project } from "../../project/config.js"
import { configFailure } from "../../project/config-failure.js"
import { filesBehind, tsconfigBehind } from "../../project/imports.js"
import type { ProjectError } from "../../project/project-error.js"

export type Preview = Pick<Project, "policy" | "data">

/** What a config would compile to if these existing files declared these servers. Writes nothing. */
export function previewPolicy(
  config: string,
  modules: ReadonlyMap<string, SyncedServer>,
): Effect.Effect<Preview, ProjectError> {
  return Effect.tryPromise({
    async try() {
      const sources = new Map([...modules].map(([file, server]) => [realpathSync(file), sourceOf(server)]))
      const usual = createJiti(config)
      const jiti = createJiti(config, {
        interopDefault: false,
        tsconfigPaths: tsconfigBehind(config),
        // Both caches would answer for the file as it is on disk.
        moduleCache: false,
        fsCache: false,
        virtualModules: { toolcrib: loadedAlready(config).toolcrib ?? (await usual.import("toolcrib")) },
        transform(options) {
          const source = sources.get(realpathSync(options.filename as string)) ?? options.source
          return { code: usual.transform({ ...options, source }) }
        },
      })
      // jiti's import hands JavaScript to Node, which may go on to read the modules from disk. Its
      // require transforms every file, but cannot run a top-level await.
      const ours = dirname(fileURLToPath(usual.esmResolve("toolcrib"))) + sep
      if (filesBehind(config).some((file) => /\.m?js$/.test(file) && !file.startsWith(ours))) {
        try {
          return jiti(config).default as unknown
        } catch (error) {
          if (!(error instanceof SyntaxError)) throw error
        }
      }
      return (await jiti.import<{ default?: unknown }>(config)).default
    },
    catch: (error) => error,
  }).pipe(
    Effect.flatMap(checkPolicy),
    Effect.flatMap((policy) => Effect.map(compileData(policy), (data) => ({ policy, data }))),
    Effect.mapError((error) => configFailure(config, error)),
  )
}

/** The same server as the emitted module, but quick to compile, and made without ts-morph. */
function sourceOf({ server, tools, retired }: SyncedServer): string {
  const specs = Object.fromEntries(tools.map(({ name, description: _, ...spec }) => [name, spec]))
  const call = literal(JSON.stringify([server, specs, { retired }]))
  return `import { mcpServer } from "toolcrib"; export default mcpServer(...JSON.parse(${call}))`
}
