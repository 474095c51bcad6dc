import { readFileSync, realpathSync } from "node:fs"
import { createRequire } from "node:module"
import { dirname, join } from "node:path"
import { pathToFileURL } from "node:url"
import * as Effect from "effect/Effect"
import type { probeClaude } from "../hosts/probe/index.js"
import { probeWith, type Sdk } from "../hosts/probe/probe.js"
import { CannotRunError } from "../project/project-error.js"

const SDK = "@anthropic-ai/claude-agent-sdk"

export interface InstalledSdk {
  readonly version: string
  /** The built-ins that it names. It does not offer all of them to everyone. */
  readonly builtIns: readonly string[]
  readonly probe: typeof probeClaude
}

/** The Claude Agent SDK that a module beside `config` would import, or else one in the working directory. */
export function installedSdk(config: string, cwd: string): Effect.Effect<InstalledSdk, CannotRunError> {
  const locate = Effect.try({
    try: () => createRequire(config).resolve(SDK, { paths: [dirname(realpathSync(config)), cwd] }),
    catch: (cause) =>
      new CannotRunError(`verify needs ${SDK}, which this project lacks. Run npm install ${SDK}.`, { cause }),
  })
  return Effect.flatMap(locate, (entry) =>
    Effect.tryPromise({
      try: () => load(entry),
      catch: (cause) => new CannotRunError(`cannot load ${entry}: ${(cause as Error).message}`, { cause }),
    }),
  )
}

async function load(entry: string): Promise<InstalledSdk> {
  // A toolcrib that is linked, global or hoisted would itself import another copy of the SDK, or none.
  const sdk: Sdk & { readonly BUILTIN_TOOL_NAMES?: readonly string[] } = await import(
    pathToFileURL(entry).href
  )
  const { version } = JSON.parse(readFileSync(join(dirname(entry), "package.json"), "utf8"))
  return {
    version,
    builtIns: sdk.BUILTIN_TOOL_NAMES ?? [],
    probe: (options, script) => probeWith(sdk, options, script),
  }
}
