import type { HostedTool } from "@openai/agents"
import * as sdk from "@openai/agents"
import type { Directory } from "../../advertise/directory.js"
import { textOf } from "../../advertise/edits.js"
import { InvalidToolConfigError, throwIfAny } from "../../runtime/errors.js"
import { groupBy } from "../../runtime/lists.js"
import { idOf } from "../../runtime/names.js"
import { Problems } from "../../runtime/problems.js"
import type { Adapter } from "../frameworks/adapter.js"
import {
  duplicateName,
  type GivenTool,
  givenTool,
  givenTools,
  refuseWrongKeys,
} from "../frameworks/given-tools.js"
import type { AnyTool } from "./guarded-tools.js"

/** The tools that the adapter was given, each under the id that the grant is asked about. */
export function identifiedTools(
  options: { readonly tools?: unknown; readonly servers?: unknown },
  { directory, observes }: Adapter,
): GivenTool<AnyTool>[] {
  const isList = Array.isArray(options.tools)
  const read = givenTools<AnyTool>(options, { tools: isList ? "list" : "record", servers: "list" }, directory)
  const given = withServerNames(isList ? withOwnNames(read, directory, observes) : read, directory)
  // A server's function is known by its server and its own name, whatever local tool has that name too.
  refuseWrongKeys(given, directory, ({ tool, server }) =>
    server !== undefined && tool.type === "function" ? undefined : ownId(tool, directory),
  )
  return given
}

export function isHostedMcp(tool: AnyTool): tool is HostedTool & { providerData: { type: "mcp" } } {
  return tool.type === "hosted_tool" && tool.providerData?.type === "mcp"
}

/** With its namespace, if it is in one. */
export function ownName(tool: AnyTool): string {
  return sdk.getToolSearchRuntimeToolKey(tool) ?? tool.name
}

/** The registered tool that this one is, going by the tool alone. */
function ownId(tool: AnyTool, directory: Directory): string | undefined {
  if (isHostedMcp(tool)) return undefined
  if (tool.type === "function") {
    const namespace = ownName(tool).slice(0, -tool.name.length - 1)
    return namespace ? directory.findIn(namespace, tool.name) : directory.find(tool.name)
  }
  // The provider goes by the type of such a tool, whatever name it was given.
  const type = tool.type === "hosted_tool" ? textOf(tool.providerData?.type) : tool.type
  return directory.find(type) ?? directory.find(tool.name)
}

/** tsc cannot check the names in a list, so a wrong one is an error here. */
function withOwnNames(
  given: readonly GivenTool<AnyTool>[],
  directory: Directory,
  observes: boolean,
): GivenTool<AnyTool>[] {
  const problems = new Problems()
  const named = given.map((entry) => {
    if (entry.server !== undefined || isHostedMcp(entry.tool)) return entry
    const id = ownId(entry.tool, directory)
    if (id !== undefined) return { ...entry, name: id, id }
    if (!observes)
      problems.unknown(
        { path: ["tools"], where: "tools" },
        "tool",
        ownName(entry.tool),
        directory.catalog.ids,
      )
    return entry
  })
  throwIfAny(problems, InvalidToolConfigError)
  return named
}

/** The SDK turns every other character than a letter or digit into `_`, which only the registry can undo. */
function withServerNames(given: readonly GivenTool<AnyTool>[], directory: Directory): GivenTool<AnyTool>[] {
  const servers = [...new Set(given.flatMap(({ server }) => server ?? []))]
  const registered = groupBy(
    servers.flatMap((server) => directory.toolsOf(server).map((name) => ({ server, name }))),
    ({ server, name }) => idOf(server, name.replace(/[^a-zA-Z0-9]/g, "_")),
  )
  return given.flatMap((entry) => {
    const [found, other] = (entry.server !== undefined && registered.get(entry.id)) || []
    if (other && directory.catalog.openSourceOf(entry.id)) return []
    if (other) throw duplicateName(entry.id)
    return found ? givenTool(entry.tool, found.server, found.name) : entry
  })
}
