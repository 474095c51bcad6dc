import { isRecord } from "../runtime/lists.js"
import { among } from "./choice.js"
import { type Edit, editList, type Fields, fieldsOf, listOf, nonEmpty, textOf, withFields } from "./edits.js"
import type { Screening } from "./screening.js"

/** The SDK's parameters have their tools in `config`; a REST body has them at the top. */
export function gemini(request: Fields, screening: Screening): () => Fields {
  const top = editConfig(request, screening)
  if (!isRecord(request.config)) return top
  const config = editConfig(request.config, screening)
  return () => withFields(top(), { config: config() })
}

function editConfig(config: Fields, screening: Screening): () => Fields {
  const tools = editList(config.tools, "tools", (tool) => geminiTool(tool, screening))
  const toolConfig = fieldsOf(config.toolConfig)
  const calling = functionCalling(toolConfig.functionCallingConfig, screening)

  return () => {
    const changes: Fields = {}
    const kept = tools?.()
    if (kept) changes.tools = nonEmpty(kept)
    const choice = calling()
    const noFunctions = kept?.every((tool) => !fieldsOf(tool).functionDeclarations)
    if (toolConfig.functionCallingConfig != null) {
      changes.toolConfig = orNothing(
        withFields(toolConfig, { functionCallingConfig: noFunctions ? undefined : choice }),
      )
    }
    return withFields(config, changes)
  }
}

/** One entry may hold functions and several of Gemini's own tools, each under its key. */
export function geminiTool(tool: Fields, screening: Screening): Edit {
  if (typeof tool.callTool === "function") {
    const why =
      "the SDK runs its calls unchecked. Pass `await callable.tool()` instead, and ask grant.decide before callTool."
    return screening.unrestrictable("CallableTool", why)
  }
  const edits = Object.entries(tool)
    .filter(([, value]) => value != null)
    .map(([key, value]) => [key, editKey(key, value, screening)] as const)
  return () => {
    const kept = edits.map(([key, edit]) => [key, edit()]).filter(([, value]) => value !== undefined)
    return orNothing(Object.fromEntries(kept))
  }
}

function editKey(key: string, value: unknown, screening: Screening): Edit<unknown> {
  if (key === "mcpServers")
    return screening.unrestrictable(key, "Gemini takes no allowlist for an MCP server.")
  if (key !== "functionDeclarations") return screening.builtIn(value, key, key !== "computerUse")
  const declarations = editList(value, key, (declaration) =>
    screening.described(declaration, declaration.parameters ? "parameters" : "parametersJsonSchema"),
  )
  return () => nonEmpty(declarations?.())
}

function functionCalling(given: unknown, screening: Screening): Edit<unknown> {
  const calling = fieldsOf(given)
  const field = "allowedFunctionNames"
  const names = nonEmpty(listOf(calling[field], field))
  if (!names) return () => given
  const left = among(names, field, calling.mode === "ANY", (name) =>
    screening.mention({ name: textOf(name) }),
  )
  return () => {
    const kept = left()
    // Without names, the model could call every function.
    return withFields(calling, { [field]: kept, mode: kept ? calling.mode : "NONE" })
  }
}

function orNothing(fields: Fields): Fields | undefined {
  return Object.keys(fields).length > 0 ? fields : undefined
}
