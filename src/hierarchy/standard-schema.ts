import { type Path, Problems } from "../runtime/problems.js"
import { type ToolConfig as Config, FIELD_MEANINGS, MOST_NAMES, readLevel } from "./tool-config.js"

/** One level: an organization's, a repository's, a project's or an issue's say about tools. */
export type ToolConfig = Config

type Converter = (options: { readonly target: string }) => Record<string, unknown>

/** A Standard Schema that is a Standard JSON Schema too. */
export interface LevelSchema {
  readonly "~standard": {
    readonly version: 1
    readonly vendor: string
    readonly types?: { readonly input: Config; readonly output: Config } | undefined
    readonly validate: (
      value: unknown,
    ) =>
      | { readonly value: Config; readonly issues?: undefined }
      | { readonly issues: readonly { readonly message: string; readonly path: Path }[] }
    readonly jsonSchema: { readonly input: Converter; readonly output: Converter }
  }
}

const NAMES = { type: "array", items: { type: "string" }, maxItems: MOST_NAMES }
const TYPES: Readonly<Record<string, object>> = {
  name: { type: "string" },
  includeDefaults: { type: "boolean" },
}

/** It reads the same in every draft. */
const toJsonSchema: Converter = () => ({
  type: "object",
  properties: Object.fromEntries(
    Object.entries(FIELD_MEANINGS).map(([key, description]) => [
      key,
      { anyOf: [{ ...structuredClone(TYPES[key] ?? NAMES), description }, { type: "null" }] },
    ]),
  ),
  additionalProperties: false,
})

/**
 * The shape of a level, as a Standard Schema and a Standard JSON Schema. It knows no registry: `parseToolConfig` checks
 * the tool names too.
 *
 * @example
 * ```ts
 * import { ToolConfig } from "toolcrib/hierarchy"
 *
 * const forEditors = ToolConfig["~standard"].jsonSchema.input({ target: "draft-2020-12" })
 * ```
 */
export const ToolConfig: LevelSchema = {
  "~standard": {
    version: 1,
    vendor: "toolcrib",
    validate(value) {
      const problems = new Problems()
      readLevel(problems, { path: [], where: "the level" }, value)
      return problems.found.length > 0 ? { issues: problems.found } : { value: value as Config }
    },
    jsonSchema: { input: toJsonSchema, output: toJsonSchema },
  },
}
