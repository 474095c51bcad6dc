import { isRecord } from "../runtime/lists.js"
import { allowedTools, type Chosen, forced } from "./choice.js"
import {
  type Edit,
  editInside,
  editList,
  type Fields,
  fieldsOf,
  nonEmpty,
  textOf,
  undated,
  withFields,
} from "./edits.js"
import type { Selection } from "./selection.js"

export function openaiChat(request: Fields, selection: Selection): () => Fields {
  const tools = editList(request.tools, "tools", (tool) => chatTool(tool, selection))
  const functions = editList(request.functions, "functions", (entry) =>
    selection.described(entry, "parameters"),
  )
  const { web_search_options: searchOptions, function_call: call } = request
  const search = searchOptions == null ? undefined : selection.builtIn(searchOptions, "web_search", true)
  const choice = chatChoice(request.tool_choice, selection)
  const legacyChoice = isRecord(call)
    ? forced(call, "function_call", selection.mention({ name: textOf(call.name) }))
    : () => call

  return () => {
    const changes: Fields = { tool_choice: choice(), function_call: legacyChoice() }
    if (search) changes.web_search_options = search()
    if (tools) changes.tools = nonEmpty(tools())
    if (tools && !changes.tools) {
      if (changes.tool_choice === "required") selection.refuseUnmetChoice("tool_choice")
      changes.tool_choice = changes.parallel_tool_calls = undefined
    }
    if (functions) changes.functions = nonEmpty(functions())
    if (functions && !changes.functions) changes.function_call = undefined
    return withFields(request, changes)
  }
}

export function chatTool(tool: Fields, selection: Selection): Edit {
  const { type = "function" } = tool
  if (type !== "function" && type !== "custom") return selection.builtIn(tool, undated(type), true)
  const schemaField = type === "function" ? "parameters" : undefined
  return editInside(tool, type, selection.described(fieldsOf(tool[type]), schemaField))
}

export function chatChoice(choice: unknown, selection: Selection): Edit<unknown> {
  if (!isRecord(choice)) return () => choice
  const choose = (entry: Fields): Chosen => {
    const { type = "function" } = entry
    const name = type === "function" || type === "custom" ? textOf(fieldsOf(entry[type]).name) : undated(type)
    return selection.mention({ name })
  }
  if (choice.type !== "allowed_tools") return forced(choice, "tool_choice", choose(choice))
  const allowed = editInside(choice, "allowed_tools", allowedTools(fieldsOf(choice.allowed_tools), choose))
  return () => allowed() ?? "none"
}
