import { isRecord } from "../runtime/lists.js"
import { quote } from "../runtime/text.js"
import { among } from "./choice.js"
import { type Edit, editList, type Fields, fieldsOf, listOf, nonEmpty, textOf, withFields } from "./edits.js"
import { InvalidRequestError } from "./errors.js"
import type { Selection } from "./selection.js"

/** The SDK's parameters have their tools in `config`; a REST body has them at the top. */
export function gemini(request: Fields, selection: Selection): () => Fields {
  const top = editConfig(request, selection)
  if (!isRecord(request.config)) return top
  const config = editConfig(request.config, selection)
  return () => withFields(top(), { config: config() })
}

function editConfig(config: Fields, selection: Selection): () => Fields {
  const tools = editList(config.tools, "tools", (tool) => geminiTool(tool, selection))
  const configKey = keyIn(config, "toolConfig")
  const toolConfig = fieldsOf(config[configKey])
  const callingKey = keyIn(toolConfig, "functionCallingConfig")
  const calling = functionCalling(toolConfig[callingKey], selection)

  return () => {
    const changes: Fields = {}
    const kept = tools?.()
    if (kept) changes.tools = nonEmpty(kept)
    const choice = calling()
    const noFunctions = kept && !kept.some(hasFunctions)
    if (noFunctions && requiresCall(choice) && listOf(config.tools, "tools")?.some(hasFunctions))
      selection.refuseUnmetChoice(callingKey)
    if (toolConfig[callingKey] != null) {
      changes[configKey] = orNothing(
        withFields(toolConfig, { [callingKey]: noFunctions ? undefined : choice }),
      )
    }
    return withFields(config, changes)
  }
}

/** One entry may hold functions and several of Gemini's own tools, each under its key. */
export function geminiTool(tool: Fields, selection: Selection): Edit {
  if (typeof tool.callTool === "function") {
    const why =
      "the SDK runs its calls unchecked. Pass `await callable.tool()` instead, and ask grant.decide before callTool."
    return selection.unrestrictable(tool, "CallableTool", why)
  }
  const edits = Object.entries(tool)
    .filter(([, value]) => value != null)
    .map(([key, value]) => [key, editKey(key, value, selection)] as const)
  return () => {
    const kept = edits.map(([key, edit]) => [key, edit()]).filter(([, value]) => value !== undefined)
    return orNothing(Object.fromEntries(kept))
  }
}

function editKey(key: string, value: unknown, selection: Selection): Edit<unknown> {
  const kind = camelCase(key)
  if (kind === "mcpServers")
    return selection.unrestrictable(value, key, "Gemini takes no allowlist for an MCP server.")
  if (kind !== "functionDeclarations")
    return selection.builtIn(value, selection.directory.find(kind) ? kind : key, kind !== "computerUse")
  const declarations = editList(value, key, (declaration) =>
    selection.described(
      declaration,
      declaration.parameters ? "parameters" : keyIn(declaration, "parametersJsonSchema"),
    ),
  )
  return () => nonEmpty(declarations?.())
}

function functionCalling(given: unknown, selection: Selection): Edit<unknown> {
  const calling = fieldsOf(given)
  const field = keyIn(calling, "allowedFunctionNames")
  const names = nonEmpty(listOf(calling[field], field))
  if (!names) return () => given
  const left = among(names, field, requiresCall(calling), (name) => selection.mention({ name: textOf(name) }))
  return () => {
    const kept = left()
    // Without names, the model could call every function.
    return withFields(calling, { [field]: kept, mode: kept ? calling.mode : "NONE" })
  }
}

function hasFunctions(tool: unknown): boolean {
  const fields = fieldsOf(tool)
  return fields[keyIn(fields, "functionDeclarations")] != null
}

function requiresCall(calling: unknown): boolean {
  return textOf(fieldsOf(calling).mode).toUpperCase() === "ANY"
}

function camelCase(key: string): string {
  return key.replace(/_([a-z])/g, (_, letter: string) => letter.toUpperCase())
}

const SNAKE_CASE = {
  allowedFunctionNames: "allowed_function_names",
  functionCallingConfig: "function_calling_config",
  functionDeclarations: "function_declarations",
  parametersJsonSchema: "parameters_json_schema",
  toolConfig: "tool_config",
}

/** How `owner` spells a field. A REST body is protobuf's JSON, which takes snake case too. */
function keyIn(owner: Fields, field: keyof typeof SNAKE_CASE): string {
  const snake = SNAKE_CASE[field]
  if (owner[snake] == null) return field
  if (owner[field] != null) throw new InvalidRequestError(field, `only ${quote(field)}`, snake)
  return snake
}

function orNothing(fields: Fields): Fields | undefined {
  return Object.keys(fields).length > 0 ? fields : undefined
}
