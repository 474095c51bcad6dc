import { isRecord } from "../runtime/lists.js"
import { idOf } from "../runtime/names.js"
import { forced } from "./choice.js"
import {
  type Edit,
  editInside,
  editList,
  editListIn,
  type Fields,
  fieldsOf,
  listOf,
  nonEmpty,
  REMOVE,
  textOf,
  undated,
  withFields,
} from "./edits.js"
import type { Definition, Selection } from "./selection.js"

/** Anthropic defines these and the application runs them. A type that is not known counts as provider-run. */
const APPLICATION_RUN = new Set([
  "bash",
  "browser_toolset",
  "computer",
  "computer_toolset",
  "memory",
  "text_editor",
])

export function anthropic(request: Fields, selection: Selection): () => Fields {
  const tools = editList(request.tools, "tools", (tool) => anthropicTool(tool, selection))
  const messages = editList(request.messages, "messages", (message) => editMessage(message, selection))
  const servers = editList(request.mcp_servers, "mcp_servers", (server) => mcpServer(server, selection))
  const given = fieldsOf(request.tool_choice)
  const choice =
    given.type === "tool"
      ? forced(given, "tool_choice", selection.mention({ name: textOf(given.name) }))
      : undefined

  return () => {
    choice?.()
    const changes: Fields = {}
    if (messages) changes.messages = messages()
    if (servers) changes.mcp_servers = nonEmpty(servers())
    // A thread that is continued without a list keeps the tools that it had.
    if (tools) changes.tools = fieldsOf(request.thread).type === "continue" ? tools() : nonEmpty(tools())
    if (selection.emptied) changes.tool_choice = undefined
    return withFields(request, changes)
  }
}

/** A message batch holds whole requests, each with tools and a tool choice of its own. */
export function anthropicBatch(batch: Fields, advertise: (params: unknown) => Fields): Fields {
  const requests = editList(batch.requests, "requests", (entry) =>
    editInside(entry, "params", () => advertise(entry.params)),
  )
  return requests ? withFields(batch, { requests: requests() }) : batch
}

export function anthropicTool(tool: Fields, selection: Selection): Edit {
  return selection.withDependencies(tool, () => defineTool(tool, selection))
}

function defineTool(tool: Fields, selection: Selection): Edit {
  if (tool.type == null || tool.type === "custom") return selection.described(tool, "input_schema")
  if (tool.type === "mcp_toolset") return mcpToolset(tool, selection)
  const type = undated(tool.type)
  const kept = selection.builtIn(tool, textOf(tool.name) || type, !APPLICATION_RUN.has(type))
  const sources = tool.url_sources
  return isRecord(sources)
    ? () => kept() && withFields(tool, { url_sources: urlSources(sources, selection) })
    : kept
}

/** web_fetch may only name tools of the request. An exception that cannot be named any more shuts its source. */
function urlSources(sources: Fields, selection: Selection): Fields {
  const narrowed = Object.entries(sources).map(([key, source]) => {
    const { type, tools } = fieldsOf(source)
    if (!Array.isArray(tools)) return [key, source]
    const kept = tools.filter((tool) => selection.survived(textOf(fieldsOf(tool).name)) !== false)
    if (kept.length === tools.length) return [key, source]
    return [key, type === "only" && kept.length > 0 ? { type, tools: kept } : { type: "none" }]
  })
  return Object.fromEntries(narrowed)
}

function mcpToolset(toolset: Fields, selection: Selection): Edit {
  const server = textOf(toolset.mcp_server_name)
  const configs = fieldsOf(toolset.configs)
  const defaults = fieldsOf(toolset.default_config)
  const known = listOf(toolset.tools, "tools")?.map((tool) => textOf(fieldsOf(tool).name)) ?? [
    ...selection.directory.toolsOf(server),
    ...Object.keys(configs),
  ]
  const enabled = known.filter((name) => fieldsOf(configs[name]).enabled ?? defaults.enabled ?? true)
  const pinned = editList(toolset.tools, "tools", (tool) => selection.described(tool, "input_schema", server))
  const whole = (): Fields => withFields(toolset, { tools: pinned?.() ?? toolset.tools })
  return selection.hosted(server, enabled, true, whole, (names) =>
    withFields(whole(), {
      default_config: { ...defaults, enabled: false },
      configs: Object.fromEntries(names.map((name) => [name, { ...fieldsOf(configs[name]), enabled: true }])),
    }),
  )
}

function mcpServer(entry: Fields, selection: Selection): Edit {
  const server = textOf(entry.name)
  if (selection.hosts(server) && entry.tool_configuration == null)
    return () => (selection.survived(idOf(server, "*")) ? entry : undefined)
  // The older form, in which the server's own entry has the allowlist.
  const configuration = fieldsOf(entry.tool_configuration)
  const listed = configuration.enabled === false ? [] : listOf(configuration.allowed_tools, "allowed_tools")
  return selection.hosted(
    server,
    listed,
    true,
    () => entry,
    (names) => withFields(entry, { tool_configuration: { ...configuration, allowed_tools: names } }),
  )
}

function editMessage(message: Fields, selection: Selection): Edit | undefined {
  if (!Array.isArray(message.content)) return undefined
  const edit = editListIn(message, "content", "remove", (block) => editBlock(block, selection))
  if (!edit || message.output_config == null) return edit
  return () => edit() ?? withFields(message, { content: undefined })
}

function editBlock(block: Fields, selection: Selection): Edit | undefined {
  switch (block.type) {
    case "tool_addition":
    case "tool_removal":
      return toolChange(block, selection)
    case "compaction":
      return editListIn(block, "tool_changes", "keep", (change) => toolChange(change, selection))
    case "mcp_tool_listing":
      return editListIn(block, "tools", "remove", (tool) =>
        selection.described(tool, "input_schema", textOf(block.mcp_server_name)),
      )
    case "tool_result":
      if (!Array.isArray(block.content)) return undefined
      return editListIn(block, "content", "keep", (part) => toolReference(part, selection))
    case "tool_search_tool_result": {
      const found = editListIn(fieldsOf(block.content), "tool_references", "keep", (part) =>
        toolReference(part, selection),
      )
      return found && editInside(block, "content", found)
    }
    default:
      return undefined
  }
}

function toolReference(part: Fields, selection: Selection): Edit | undefined {
  if (part.type !== "tool_reference") return undefined
  const chosen = selection.mention({ name: textOf(part.tool_name) })
  return () => (chosen.shown ? part : undefined)
}

function toolChange(change: Fields, selection: Selection): Edit {
  const tool = fieldsOf(change.tool)
  const named = target(tool)
  // What the provider holds from earlier turns must still be removed; what this request lost cannot be named.
  if (change.type === "tool_removal")
    return () => (selection.survived(idOf(named.server, named.name)) === false ? undefined : change)
  if (change.type !== "tool_addition") return REMOVE
  if (tool.type === "tool_definition") {
    const definition = anthropicTool(fieldsOf(tool.definition), selection)
    return editInside(change, "tool", editInside(tool, "definition", definition))
  }
  const chosen = selection.mention(named)
  return () => (chosen.shown ? change : undefined)
}

function target({ type, name, server_name }: Fields): Definition {
  if (type === "tool_reference") return { name: textOf(name) }
  return {
    server: textOf(server_name),
    name: type === "mcp_tool_reference" ? textOf(name) : "*",
    providerRun: true,
  }
}
