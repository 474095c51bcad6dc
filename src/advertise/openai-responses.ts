import { isRecord } from "../runtime/lists.js"
import { idOf } from "../runtime/names.js"
import { allowedTools, forced } from "./choice.js"
import {
  type Edit,
  editInside,
  editList,
  editListIn,
  type Fields,
  fieldsOf,
  listOf,
  nonEmpty,
  textOf,
  undated,
  withFields,
} from "./edits.js"
import type { Definition, Selection } from "./selection.js"

/** OpenAI defines these and the application runs them. A type that is not known counts as provider-run. */
const APPLICATION_RUN = new Set(["apply_patch", "computer", "computer_use_preview", "local_shell"])

export function openaiResponses(request: Fields, selection: Selection): () => Fields {
  const tools = editList(request.tools, "tools", (tool) => responsesTool(tool, selection))
  const items = typeof request.input === "string" ? undefined : request.input
  const input = editList(items, "input", (item) => inputItem(item, selection))
  const choice = toolChoice(request.tool_choice, selection)

  return () => {
    const changes: Fields = { tool_choice: choice() }
    if (input) changes.input = input()
    // A stored prompt brings its own tools unless the request has a list, even an empty one.
    if (tools) changes.tools = request.prompt ? tools() : nonEmpty(tools())
    if (selection.emptied) changes.tool_choice = changes.parallel_tool_calls = undefined
    return withFields(request, changes)
  }
}

/** `answersApprovals`: the caller sees each request for approval, and so can ask `grant.decide`. */
export function responsesTool(tool: Fields, selection: Selection, answersApprovals = true): Edit {
  return selection.withDependencies(tool, () => defineTool(tool, selection, answersApprovals))
}

function defineTool(tool: Fields, selection: Selection, answersApprovals: boolean): Edit {
  const { type } = tool
  if (type === "function" || type === "custom") return callable(tool, selection)
  if (type === "namespace") {
    const namespace = textOf(tool.name)
    return (
      editListIn(tool, "tools", "remove", (member) =>
        selection.withDependencies(member, () => callable(member, selection, namespace)),
      ) ?? selection.unrestrictable(tool, idOf(namespace, "*"), "it has no tools.")
    )
  }
  if (type === "mcp")
    return hostedMcp(tool, selection, answersApprovals && tool.require_approval === "always")
  const applicationRun =
    APPLICATION_RUN.has(textOf(type)) ||
    (type === "shell" && (fieldsOf(tool.environment).type ?? "local") === "local") ||
    (type === "tool_search" && tool.execution === "client")
  return selection.builtIn(tool, textOf(tool.name) || undated(type), !applicationRun)
}

function callable(tool: Fields, selection: Selection, namespace?: string): Edit {
  if (tool.type === "custom") return selection.described(tool, undefined, namespace)
  if (tool.type === "function") return selection.described(tool, "parameters", namespace)
  return selection.unrestrictable(
    tool,
    idOf(namespace, textOf(tool.name)),
    "it is no function or custom tool.",
  )
}

const MCP_KEYS = { label: "server_label", allowed: "allowed_tools", names: "tool_names" }

/** `keys` is for a framework that has the same fields under other names. */
export function hostedMcp(tool: Fields, selection: Selection, asksFirst: boolean, keys = MCP_KEYS): Edit {
  const filter = tool[keys.allowed]
  const listed = listOf(isRecord(filter) ? filter[keys.names] : filter, keys.allowed)
  return selection.hosted(
    textOf(tool[keys.label]),
    listed,
    !asksFirst,
    () => tool,
    (names) =>
      withFields(tool, { [keys.allowed]: isRecord(filter) ? { ...filter, [keys.names]: names } : names }),
  )
}

function inputItem(item: Fields, selection: Selection): Edit | undefined {
  switch (item.type) {
    case "additional_tools":
      return editListIn(item, "tools", "remove", (tool) => responsesTool(tool, selection))
    // It answers a call, so it stays even when it is empty.
    case "tool_search_output":
      return editListIn(item, "tools", "keep", (tool) => responsesTool(tool, selection))
    case "mcp_list_tools":
      return editListIn(item, "tools", "remove", (tool) =>
        selection.described(tool, "input_schema", textOf(item.server_label)),
      )
    case "configuration_update":
      return item.tools == null ? undefined : toolUpdate(item, selection)
    default:
      return undefined
  }
}

function toolUpdate(item: Fields, selection: Selection): Edit {
  const update = fieldsOf(item.tools)
  const enable = (entry: Fields): Edit => {
    if (entry.definition)
      return editInside(entry, "definition", responsesTool(fieldsOf(entry.definition), selection))
    const chosen = selection.mention(target(fieldsOf(entry.reference)))
    return () => (chosen.shown ? entry : undefined)
  }
  // To name a server alone selects all of it, so its tools are named one by one.
  const byMethod = (entry: unknown): unknown[] => {
    const reference = fieldsOf(fieldsOf(entry).reference)
    if (reference.type !== "mcp" || reference.name) return [entry]
    const names = selection.directory.toolsOf(textOf(reference.server_label))
    return names.map((name) => ({ ...fieldsOf(entry), reference: { ...reference, name } }))
  }
  const add = editList(listOf(update.add, "add")?.flatMap(byMethod), "add", enable)
  const replace = editList(listOf(update.replace, "replace")?.flatMap(byMethod), "replace", enable)
  // What the provider holds from earlier turns must still be removed; what this request lost cannot be named.
  const remove = editList(update.remove, "remove", (reference) => () => {
    const { server, name } = target(reference)
    return selection.survived(idOf(server, name)) === false ? undefined : reference
  })
  return () => {
    const tools = withFields(update, {
      add: nonEmpty(add?.()),
      remove: nonEmpty(remove?.()),
      replace: update.replace == null ? undefined : (replace?.() ?? []),
    })
    if (Object.keys(tools).length > 0) return withFields(item, { tools })
    const rest = withFields(item, { tools: undefined })
    return Object.keys(rest).some((key) => key !== "type" && key !== "id") ? rest : undefined
  }
}

function toolChoice(choice: unknown, selection: Selection): Edit<unknown> {
  if (!isRecord(choice)) return () => choice
  if (choice.type !== "allowed_tools") return forced(choice, "tool_choice", selection.mention(target(choice)))
  const allowed = allowedTools(choice, (reference) => selection.mention(target(reference)))
  return () => allowed() ?? "none"
}

function target({ type, name, namespace, server_label }: Fields): Definition {
  if (type === "mcp") return { server: textOf(server_label), name: textOf(name) || "*", providerRun: true }
  if (type === "namespace") return { server: textOf(name), name: "*" }
  if (type === "function" || type === "custom")
    return { server: textOf(namespace) || undefined, name: textOf(name) }
  return { name: undated(type), providerRun: !APPLICATION_RUN.has(textOf(type)) }
}
