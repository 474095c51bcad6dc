import { type Edit, type Fields, fieldsOf, listOf, withFields } from "./edits.js"
import { ForcedToolError } from "./errors.js"

/** A tool that a tool choice names, and whether the model will know of it. */
export interface Chosen {
  readonly name: string
  readonly shown: unknown
}

/** A choice of one tool, which stands or is an error. */
export function forced(choice: unknown, field: string, chosen: Chosen): Edit<unknown> {
  return () => {
    if (!chosen.shown) throw new ForcedToolError(field, [chosen.name])
    return choice
  }
}

/** Those of a choice's tools that are left. To be left with none is an error if a call is required. */
export function among(
  entries: readonly unknown[],
  field: string,
  required: boolean,
  choose: (entry: unknown) => Chosen,
): Edit<unknown[]> {
  const chosen = entries.map(choose)
  return () => {
    const kept = entries.filter((_, at) => chosen[at]?.shown)
    if (kept.length > 0) return kept
    const names = chosen.map(({ name }) => name)
    if (required) throw new ForcedToolError(field, names)
    return undefined
  }
}

/** OpenAI's `{ mode, tools }`. */
export function allowedTools(allowed: Fields, choose: (entry: Fields) => Chosen): Edit {
  const entries = listOf(allowed.tools, "tool_choice") ?? []
  const left = among(entries, "tool_choice", allowed.mode === "required", (entry) => choose(fieldsOf(entry)))
  return () => {
    const tools = left()
    return tools && withFields(allowed, { tools })
  }
}
