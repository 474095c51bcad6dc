import type { Directory } from "../advertise/directory.js"
import { InvalidToolConfigError, throwIfAny } from "../runtime/errors.js"
import { idOf } from "../runtime/names.js"
import { type Place, Problems } from "../runtime/problems.js"
import { quote } from "../runtime/text.js"
import { shownName } from "./tool-names.js"

/** A tool that was handed to an adapter. */
export interface GivenTool<Tool> {
  readonly tool: Tool
  readonly server: string | undefined
  /** Without the server. */
  readonly name: string
  readonly id: string
  /** What the model calls it. */
  readonly spelling: string
}

/** How a framework holds tools: in a record by name, or in a list of tools that have a `name`. */
type Shape = "record" | "list"

export function givenTools<Tool>(
  options: { readonly tools?: unknown; readonly servers?: unknown },
  shapes: { readonly tools: Shape; readonly servers: Shape },
): GivenTool<Tool>[] {
  const problems = new Problems()
  const read = (server: string | undefined, value: unknown, shape: Shape): GivenTool<Tool>[] => {
    const place = placeOf(server)
    let entries: [unknown, unknown][] = []
    if (shape === "record") entries = Object.entries(problems.fields(place, value))
    else if (Array.isArray(value)) entries = value.map((tool) => [tool?.name ?? "", tool])
    else problems.expected(place, "a list of tools", value)
    return entries.map(([key, tool]) => {
      if (typeof tool !== "object" || tool === null) problems.expected(place, "a tool", tool)
      const name = String(key)
      return { tool: tool as Tool, server, name, id: idOf(server, name), spelling: shownName(server, name) }
    })
  }
  const servers = problems.fields({ path: ["servers"], where: "servers" }, options.servers ?? {})
  const given = [
    ...(options.tools === undefined ? [] : read(undefined, options.tools, shapes.tools)),
    ...Object.entries(servers).flatMap(([server, tools]) => read(server, tools, shapes.servers)),
  ]
  throwIfAny(problems, InvalidToolConfigError)
  return given
}

/** A call names its tool and nothing else, so of two with one name the wrong one could run. */
export function refuseNamesakes(names: readonly string[]): void {
  const seen = new Set<string>()
  for (const name of names) {
    if (seen.has(name)) {
      const hint = "Pass a server's tools in `servers`, which gives them names of their own."
      throw new InvalidToolConfigError([
        { path: ["tools"], message: `two tools are named ${quote(name)}`, hint, value: name },
      ])
    }
    seen.add(name)
  }
}

/** The grant is asked about a tool's key, so under another's key a registered tool would be shown and run. */
export function refuseWrongKeys<Tool>(
  given: readonly GivenTool<Tool>[],
  directory: Directory,
  ownId: (entry: GivenTool<Tool>) => string | undefined,
): void {
  const problems = new Problems()
  for (const entry of given) {
    const own = ownId(entry)
    if (own === undefined || own === directory.find(entry.id)) continue
    const hint = `Pass it in \`tools\` under the key ${quote(own)}.`
    problems.add(placeOf(entry.server), `the tool ${quote(own)} is given as ${quote(entry.id)}`, {
      hint,
      value: own,
    })
  }
  throwIfAny(problems, InvalidToolConfigError)
}

function placeOf(server: string | undefined): Place {
  return server === undefined
    ? { path: ["tools"], where: "tools" }
    : { path: ["servers", server], where: `server ${quote(server)}` }
}
