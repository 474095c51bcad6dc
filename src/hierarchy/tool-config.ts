import type { LevelSpec } from "../dsl/policy.js"
import { inside } from "../runtime/problems.js"
import { atMost, flag, type Reader, strings, text } from "../runtime/readers.js"

export const MOST_NAMES = 50_000

/** One level: an organization's, a repository's, a project's or an issue's say about tools. */
export type ToolConfig = { readonly [Field in keyof LevelSpec]?: LevelSpec[Field] | undefined }

export const readNames: Reader<readonly string[]> = atMost(MOST_NAMES, strings)

const KEYS = ["name", "enabled", "disabled", "only", "includeDefaults", "requiredApps"]

/** `null` is the same as omitted. Written out, since `shape` would take a third of a small session's time. */
export const readLevel: Reader<ToolConfig> = (problems, place, value) => {
  const { name, enabled, disabled, only, includeDefaults, requiredApps } = problems.fields(place, value, KEYS)
  const read = <Value>(reader: Reader<Value>, key: string, given: unknown): Value | undefined =>
    given == null ? undefined : reader(problems, inside(place, key), given)
  return {
    name: read(text, "name", name),
    enabled: read(readNames, "enabled", enabled),
    disabled: read(readNames, "disabled", disabled),
    only: read(readNames, "only", only),
    includeDefaults: read(flag, "includeDefaults", includeDefaults),
    requiredApps: read(readNames, "requiredApps", requiredApps),
  }
}
