import { InvalidRegistryError, throwIfAny } from "../runtime/errors.js"
import { dictionary, isRecord, sorted } from "../runtime/lists.js"
import { inside, type Place, Problems } from "../runtime/problems.js"
import { quote } from "../runtime/text.js"
import type {
  Literal,
  NamesOf,
  SourceDefinition,
  SourceOf,
  SourceOptions,
  ToolList,
  ToolSource,
  ToolSpec,
} from "./source-types.js"

const OPTIONS = ["app", "builtIn", "aliases", "retired"]

/**
 * Declares tools with bare ids: a host's built-ins, or functions in your own process.
 *
 * @example
 * ```ts
 * import { toolset } from "toolcrib"
 *
 * const local = toolset({ weather: { tags: ["read"], args: ["city"] }, sendMail: {} })
 * ```
 */
export function toolset<const Tools extends ToolList>(
  tools: Tools & Literal<NamesOf<Tools>>,
  options?: SourceOptions<NamesOf<Tools>>,
): SourceOf<undefined, Tools> {
  // The types are read off the same arguments that `declare` checks.
  return declare(new Problems(), undefined, tools, options) as SourceOf<undefined, Tools>
}

/**
 * Declares tools with ids `name.tool`. `name` is the server's key in `mcpServers`.
 *
 * @example
 * ```ts
 * import { mcpServer } from "toolcrib"
 *
 * const github = mcpServer("github", ["createIssue", "deleteRepo"], { app: "GitHub" })
 * ```
 */
export function mcpServer<Server extends string, const Tools extends ToolList>(
  name: Server & Literal<Server>,
  tools: Tools & Literal<NamesOf<Tools>>,
  options?: SourceOptions<NamesOf<Tools>>,
): SourceOf<Server, Tools> {
  const problems = new Problems()
  checkName(problems, { path: [], where: "mcpServer" }, name)
  throwIfAny(problems, InvalidRegistryError)
  // As in `toolset`.
  return declare(problems, name, tools, options) as SourceOf<Server, Tools>
}

export function isSource(value: unknown): value is ToolSource {
  return isRecord(value) && typeof value.with === "function" && isRecord(value.tools)
}

function placeOf(server: string | undefined): Place {
  return { path: [], where: server === undefined ? "a toolset" : `server ${quote(server)}` }
}

function declare(
  problems: Problems,
  server: string | undefined,
  list: unknown,
  options: unknown = {},
): unknown {
  const place = placeOf(server)
  const entries: [string, unknown][] = Array.isArray(list)
    ? problems.strings(place, list).map((name) => [name, {}])
    : Object.entries(problems.fields(place, list))
  const tools = new Map<string, ToolSpec>()
  for (const [name, spec] of entries) {
    checkName(problems, place, name)
    if (tools.has(name)) problems.add(place, `tool ${quote(name)} is listed twice`, { value: name })
    tools.set(name, readSpec(problems, inside(place, name), spec))
  }
  const bare = { server, tools: dictionary(tools), app: undefined, builtIn: false, aliases: {}, retired: [] }
  return annotate(problems, bare, problems.fields(place, options, OPTIONS))
}

function readSpec(problems: Problems, place: Place, spec: unknown): ToolSpec {
  const { tags, args, digest } = problems.fields(place, spec, ["tags", "args", "digest"])
  if (digest !== undefined) checkName(problems, inside(place, "digest"), digest)
  return Object.freeze({
    ...(tags !== undefined && { tags: sorted(problems.strings(inside(place, "tags"), tags)) }),
    ...(args !== undefined && { args: sorted(problems.strings(inside(place, "args"), args)) }),
    ...(typeof digest === "string" && { digest }),
  })
}

function annotate(problems: Problems, base: SourceDefinition, notes: Record<string, unknown>): unknown {
  const place = placeOf(base.server)
  const { app = base.app, builtIn = base.builtIn, aliases = {}, retired = [], tags = {} } = notes
  const tools = new Map(Object.entries(base.tools))
  const specOf = (at: Place, name: unknown): ToolSpec | undefined => {
    const spec = tools.get(name as string)
    if (!spec) problems.unknown(at, "tool", name, tools.keys())
    return spec
  }

  if (app !== undefined) checkName(problems, inside(place, "app"), app)
  for (const [tag, names] of Object.entries(problems.fields(inside(place, "tags"), tags))) {
    const at = inside(place, "tags", tag)
    for (const name of problems.strings(at, names)) {
      const spec = specOf(at, name)
      if (spec) tools.set(name, Object.freeze({ ...spec, tags: sorted([...(spec.tags ?? []), tag]) }))
    }
  }
  const moreAliases = Object.entries(problems.fields(inside(place, "aliases"), aliases)) as [string, string][]
  for (const [alias, name] of moreAliases) {
    checkName(problems, inside(place, "aliases"), alias)
    specOf(inside(place, "aliases", alias), name)
  }
  const allAliases = dictionary([...Object.entries(base.aliases), ...moreAliases])
  // Giving a retired name an alias says what became of it.
  const stillRetired = base.retired.filter((name) => !(name in allAliases))
  const moreRetired = problems.strings(inside(place, "retired"), retired)
  for (const name of moreRetired) checkName(problems, inside(place, "retired"), name)
  throwIfAny(problems, InvalidRegistryError)

  const definition: SourceDefinition = {
    server: base.server,
    tools: dictionary(tools),
    app: app as string | undefined,
    builtIn: builtIn === true,
    aliases: allAliases,
    retired: sorted([...stillRetired, ...moreRetired]),
  }
  return Object.freeze({
    ...definition,
    with(more: unknown): unknown {
      const found = new Problems()
      return annotate(found, definition, found.fields(place, more, [...OPTIONS, "tags"]))
    },
  })
}

function checkName(problems: Problems, place: Place, name: unknown): void {
  // In data, "*" stands for a whole server.
  if (typeof name !== "string" || name === "" || name === "*") problems.expected(place, "a name", name)
}
