import type { Directory } from "../advertise/directory.js"
import { InvalidToolConfigError } from "../runtime/errors.js"
import { idOf } from "../runtime/names.js"
import { quote } from "../runtime/text.js"
import type { GivenTool } from "./given-tools.js"
import { shownName } from "./tool-names.js"

/** Takes off what `@langchain/mcp-adapters` puts before the names of a server's tools. */
export function withoutPrefixes<Tool>(
  given: readonly GivenTool<Tool>[],
  directory: Directory,
): GivenTool<Tool>[] {
  const prefixes = new Map<string, string>()
  return given.map((one) => {
    const { server } = one
    if (server === undefined) return one
    const prefix =
      prefixes.get(server) ??
      prefixOf(
        server,
        given.filter((other) => other.server === server).map(({ name }) => name),
        directory,
      )
    prefixes.set(server, prefix)
    const name = one.name.slice(prefix.length)
    return { ...one, name, id: idOf(server, name), spelling: shownName(server, name) }
  })
}

/** A list is read one way as a whole: name by name, a prefixed `x` could pass for the server's own `memory_x`. */
function prefixOf(server: string, names: readonly string[], directory: Directory): string {
  const readings = ["", `${server}_`, `${server}__`, `mcp__${server}_`, `mcp__${server}__`]
    .filter((prefix) => names.every((name) => name.startsWith(prefix)))
    .flatMap((prefix) => {
      const id = names.map((name) => idOf(server, name.slice(prefix.length))).find((id) => directory.find(id))
      return id === undefined ? [] : [{ prefix, id }]
    })
  if (readings.length <= 1) return readings[0]?.prefix ?? ""
  throw new InvalidToolConfigError([
    {
      path: ["servers", server],
      message: `the names of server ${quote(server)} fit the registry with and without a prefix: ${readings.map(({ id }) => quote(id)).join(", ")}`,
      hint: "Load its tools with `prefixToolNameWithServerName: false`, and pass all of them.",
      value: server,
    },
  ])
}
