import type { Directory } from "../../advertise/directory.js"
import { InvalidToolConfigError } from "../../runtime/errors.js"
import { groupBy } from "../../runtime/lists.js"
import { idOf } from "../../runtime/names.js"
import { quote } from "../../runtime/text.js"
import { type GivenTool, givenTool } from "../frameworks/given-tools.js"

/** Takes off what `@langchain/mcp-adapters` puts before the names of a server's tools. */
export function withoutPrefixes<Tool>(
  given: readonly GivenTool<Tool>[],
  directory: Directory,
): GivenTool<Tool>[] {
  return [...groupBy(given, ({ server }) => server)].flatMap(([server, own]) => {
    if (server === undefined) return own
    const prefix = prefixOf(
      server,
      own.map(({ name }) => name),
      directory,
    )
    return own.map(({ tool, name }) => givenTool(tool, server, name.slice(prefix.length)))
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
