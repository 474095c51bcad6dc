import type { Schema, Tool } from "ai"
import * as ai from "ai"
import manifest from "ai/package.json" with { type: "json" }
import type { RefusedCallError } from "../frameworks/refused-call.js"

/** Can `checkedWhenCalled` be used? An earlier version reads a schema in one way for both. */
export const TELLS_CALLS_FROM_CHATS = manifest.version.localeCompare("7.1.14", "en", { numeric: true }) >= 0

/** Gives the input to go on with, or the reason to make the call invalid. */
type Check = (input: unknown) => Promise<{ readonly value: unknown } | { readonly refusal: RefusedCallError }>

/** The tool's own validation, and then `check`. The model is told `shown`, if a step has rewritten the schema. */
export function checkedSchema(tool: Tool, shown: object | undefined, check?: Check): Schema {
  const own = ai.asSchema(tool.inputSchema)
  return ai.jsonSchema(() => shown ?? own.jsonSchema, {
    validate: async (value) => {
      const result = (await own.validate?.(value)) ?? { success: true, value }
      if (!result.success || !check) return result
      const checked = await check(result.value)
      if ("value" in checked) return { success: true, value: checked.value }
      // The SDK would put "Type validation failed" before the message of any other error.
      const error = new ai.TypeValidationError({ value, cause: checked.refusal })
      return { success: false, error: Object.assign(error, { message: checked.refusal.message }) }
    },
  })
}

/**
 * The same, but not for the calls of a stored chat, which must still open when today's grant denies them. This is both
 * a Standard Schema, which checks, and a lazy one, which does not. The SDK reads a call's schema with `asSchema`, which
 * takes any `~standard`; `validateUIMessages` takes only one that is an object. Either way `execute` asks the guard.
 */
export function checkedWhenCalled(tool: Tool, shown: object | undefined, check: Check): Tool["inputSchema"] {
  const checked = checkedSchema(tool, shown, check)
  const standard = Object.assign(() => {}, {
    version: 1,
    vendor: "toolcrib",
    // The SDK writes `additionalProperties: false` all through a JSON Schema that is no promise.
    jsonSchema: { input: async () => checked.jsonSchema },
    validate: async (value: unknown) => {
      const result = await checked.validate?.(value)
      if (!result?.success) throw result?.error
      return { value: result.value }
    },
  })
  return Object.assign(() => ai.asSchema(tool.inputSchema), { "~standard": standard })
}
