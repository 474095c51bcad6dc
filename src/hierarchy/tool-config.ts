import type { LevelSpec } from "../dsl/policy.js"
import { inside } from "../runtime/problems.js"
import { atMost, flag, type Reader, strings, text } from "../runtime/readers.js"

export const MOST_NAMES = 50_000

/** One level: an organization's, a repository's, a project's or an issue's say about tools. */
export type ToolConfig = { readonly [Field in keyof LevelSpec]?: LevelSpec[Field] | undefined }

export const readNames: Reader<readonly string[]> = atMost(MOST_NAMES, strings)

export const FIELD_MEANINGS: Readonly<Record<keyof ToolConfig, string>> = {
  name: "What messages call this level.",
  enabled: "Tools to turn on, within each agent's ceiling.",
  disabled: "Tools to deny. No lower level undoes it.",
  only: "Deny every other tool. An empty list denies all.",
  includeDefaults: "Whether agents keep their roles.",
  requiredApps: "Apps that a session must be connected to.",
}
const KEYS = Object.keys(FIELD_MEANINGS)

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
