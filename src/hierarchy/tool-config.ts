import type { LevelSpec } from "../dsl/policy.js"
import { atMost, flag, nullable, type Reader, shape, strings, text } from "../runtime/readers.js"

export const MOST_NAMES = 50_000

/** One level: an organization's, a repository's, a project's or an issue's say about tools. */
export type ToolConfig = { readonly [Field in keyof LevelSpec]?: LevelSpec[Field] | undefined }

export const readNames: Reader<readonly string[]> = atMost(MOST_NAMES, strings)

export const readLevel: Reader<ToolConfig> = shape<ToolConfig>({
  name: nullable(text),
  enabled: nullable(readNames),
  disabled: nullable(readNames),
  only: nullable(readNames),
  includeDefaults: nullable(flag),
  requiredApps: nullable(readNames),
})
