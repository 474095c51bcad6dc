import type { Directory } from "../../advertise/directory.js"
import { InvalidToolConfigError, throwIfAny } from "../../runtime/errors.js"
import { groupBy } from "../../runtime/lists.js"
import { idOf } from "../../runtime/names.js"
import { type Place, Problems } from "../../runtime/problems.js"
import { listOf, recordOf, satisfying } from "../../runtime/readers.js"
import { quote } from "../../runtime/text.js"
import { LONGEST, shownName } from "./tool-names.js"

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

const readTool = satisfying<{ readonly name?: unknown }>(
  "a tool",
  (value) => typeof value === "object" && value !== null,
  {},
)

export function givenTool<Tool>(tool: Tool, server: string | undefined, name: string): GivenTool<Tool> {
  return { tool, server, name, id: idOf(server, name), spelling: shownName(server, name) }
}

export function givenTools<Tool>(
  options: { readonly tools?: unknown; readonly servers?: unknown },
  shapes: { readonly tools: Shape; readonly servers: Shape },
  { catalog }: Directory,
): GivenTool<Tool>[] {
  const problems = new Problems()
  const read = (server: string | undefined, value: unknown, shape: Shape): GivenTool<Tool>[] => {
    const entries =
      shape === "record"
        ? Object.entries(recordOf(readTool)(problems, placeOf(server), value))
        : listOf(readTool)(problems, placeOf(server), value).map((tool) => [tool.name ?? "", tool] as const)
    return entries.map(([name, tool]) => givenTool(tool as Tool, server, String(name)))
  }
  const servers = problems.fields({ path: ["servers"], where: "servers" }, options.servers ?? {})
  const given = [
    ...(options.tools === undefined ? [] : read(undefined, options.tools, shapes.tools)),
    ...Object.entries(servers).flatMap(([server, tools]) => {
      if (!catalog.openSourceOf(idOf(server, "*"))) return read(server, tools, shapes.servers)
      return tools == null ? [] : read(server, tools, shapes.servers)
    }),
  ]
  throwIfAny(problems, InvalidToolConfigError)
  // A tenant's server chooses its names, so two that cannot be told apart are left out, and stop no session.
  const alike = groupBy(given, ({ spelling }) => spelling)
  return given.filter(({ id, spelling }) => alike.get(spelling)?.length === 1 || !catalog.openSourceOf(id))
}

/** A call names its tool and nothing else, so of two with one name the wrong one could run. */
export function duplicateName(value: string): InvalidToolConfigError {
  const hint = "Pass a server's tools in `servers`, which gives them names of their own."
  return new InvalidToolConfigError([
    { path: ["tools"], message: `two tools are named ${quote(value)}`, hint, value },
  ])
}

/** Checks the names that a model would call tools by. */
export function checkNames(names: readonly string[]): void {
  const seen = new Set<string>()
  for (const value of names) {
    if (seen.has(value)) throw duplicateName(value)
    seen.add(value)
    // A namespace counts apart from its tool.
    if (value.length - value.lastIndexOf(".") - 1 <= LONGEST) continue
    // A local tool is not shortened, since the application's settings go by its name, those for approval too.
    const message = `the name ${quote(value)} has more than ${LONGEST} characters, which OpenAI rejects`
    const hint = "Rename it. If it is a server's tool, pass it in `servers`, which shortens its name."
    throw new InvalidToolConfigError([{ path: ["tools"], message, hint, value }])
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
