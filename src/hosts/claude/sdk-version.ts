import { readFileSync } from "node:fs"
import { createRequire } from "node:module"
import { dirname, join } from "node:path"

export const SDK = "@anthropic-ai/claude-agent-sdk"
/** Older ones pass over options that the grant depends on, without a word. */
export const OLDEST_SDK = "0.3.358"

let installed: { readonly version?: string } | undefined

/** The version of the SDK installed beside toolcrib, if it is too old. A bundle has none to find. */
export function outdatedSdk(): string | undefined {
  try {
    installed ??= JSON.parse(
      readFileSync(join(dirname(createRequire(import.meta.url).resolve(SDK)), "package.json"), "utf8"),
    )
  } catch {
    installed = {}
  }
  const { version = OLDEST_SDK } = installed ?? {}
  const parts = (text: string): number =>
    text.split(".", 3).reduce((sum, part) => sum * 1e5 + Number.parseInt(part, 10), 0)
  return parts(version) < parts(OLDEST_SDK) ? version : undefined
}
