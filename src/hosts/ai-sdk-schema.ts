import type { Schema, Tool } from "ai"
import * as ai from "ai"
import manifest from "ai/package.json" with { type: "json" }

/** Gives the input to go on with, or throws. */
type Check = (input: unknown) => unknown

/** The tool's own validation, and then `check`. The model is told `shown`, if a step has rewritten the schema. */
export function checkedSchema(tool: Tool, shown: object | undefined, check: Check): Schema {
  const own = ai.asSchema(tool.inputSchema)
  return ai.jsonSchema(() => shown ?? own.jsonSchema, {
    validate: async (value) => {
      const result = (await own.validate?.(value)) ?? { success: true, value }
      return result.success ? { ...result, value: await check(result.value) } : result
    },
  })
}

/**
 * The same, but not for the calls of a stored chat, which must still open when today's grant denies them. Validation is
 * not told which it has. ai 7.1 reads a schema's mark twice in the tick before a new call, and once before a
 * stored one. Nothing runs on the strength of this: `execute` checks again.
 */
export function checkedWhenNew(tool: Tool, shown: object | undefined, check: Check): Tool["inputSchema"] {
  // Before 7.1 an approved call that has become invalid may end the run.
  if (/^(6|7\.0)\./.test(manifest.version))
    return shown ? checkedSchema(tool, shown, (input) => input) : tool.inputSchema
  const checked = checkedSchema(tool, shown, check)
  let reads = 0
  const reset = (): void => {
    reads = 0
  }
  const schema = ai.jsonSchema(() => checked.jsonSchema, {
    validate: async (value) => {
      const { validate } = reads > 1 ? checked : ai.asSchema(tool.inputSchema)
      reset()
      return (await validate?.(value)) ?? { success: true, value }
    },
  })
  return Object.defineProperty(schema, Symbol.for("vercel.ai.schema"), {
    get: () => {
      if (reads++ === 0) queueMicrotask(reset)
      return true
    },
  })
}
