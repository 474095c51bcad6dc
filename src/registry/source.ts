import { InvalidRegistryError, throwIfAny } from "../runtime/errors.js"
import { dictionary, isRecord, sorted } from "../runtime/lists.js"
import { inside, type Place, Problems } from "../runtime/problems.js"
import { flag, listOf, type Reader, recordOf, satisfying, shape, strings } from "../runtime/readers.js"
import { quote } from "../runtime/text.js"
import type {
  CheckedDoes,
  Does,
  Literal,
  NamesOf,
  SourceDefinition,
  SourceOf,
  SourceOptions,
  ToolList,
  ToolSource,
  ToolSpec,
} from "./source-types.js"

// In data, "*" stands for a whole server.
const readName = satisfying("a name", (name) => typeof name === "string" && name !== "" && name !== "*", "")
const readSet: Reader<readonly string[]> = (...given) => sorted(strings(...given))
const readArguments: Reader<readonly string[]> = (problems, place, value) =>
  readSet(problems, place, typeof value === "string" ? [value] : value)
const readDoes = shape<Does>({
  reads: readArguments,
  writes: readArguments,
  searches: readArguments,
  globs: readArguments,
  shell: readArguments,
  starts: readArguments,
  opaque: flag,
})
const readSpec = shape<Omit<ToolSpec, "types" | "optional">>({
  tags: readSet,
  args: readSet,
  does: readDoes,
  digest: readName,
})

interface Notes extends SourceOptions {
  readonly tags?: Readonly<Record<string, readonly string[]>>
  readonly does?: Readonly<Record<string, Does>>
}

const OPTIONS = {
  app: readName,
  builtIn: flag,
  local: flag,
  aliases: recordOf(readName),
  retired: listOf(readName),
}
const readOptions = shape<SourceOptions>(OPTIONS)
const readNotes = shape<Notes>({ ...OPTIONS, tags: recordOf(strings), does: recordOf(readDoes) })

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
  tools: Tools & Literal<NamesOf<Tools>> & NoInfer<CheckedDoes<Tools>>,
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
  tools: Tools & Literal<NamesOf<Tools>> & NoInfer<CheckedDoes<Tools>>,
  options?: SourceOptions<NamesOf<Tools>>,
): SourceOf<Server, Tools> {
  const problems = new Problems()
  readName(problems, { path: [], where: "mcpServer" }, name)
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
    readName(problems, place, name)
    if (tools.has(name)) problems.add(place, `tool ${quote(name)} is listed twice`, { value: name })
    const read = Object.freeze(readSpec(problems, inside(place, name), spec))
    tools.set(name, checkDoes(problems, inside(inside(place, name), "does"), read))
  }
  const bare = {
    server,
    tools: dictionary(tools),
    app: undefined,
    builtIn: false,
    local: true,
    aliases: {},
    retired: [],
  }
  return annotate(problems, bare, readOptions(problems, place, options))
}

/** A misspelt argument would leave the real one unbound. */
function checkDoes(problems: Problems, place: Place, spec: ToolSpec): ToolSpec {
  const { args, does } = spec
  for (const name of args && does ? Object.values(does).flat() : []) {
    if (typeof name === "string" && !args?.includes(name))
      problems.unknown(place, "argument", name, args ?? [], `It takes ${args?.join(", ") || "none"}.`)
  }
  if (does?.globs && !does.searches)
    problems.add(place, "globs needs searches, the folder that it starts from,")
  return spec
}

function merged(before: Does = {}, more: Does): Does {
  const both = Object.entries(more).map(([key, names]) => [
    key,
    key === "opaque" ? names : sorted([before[key as "reads"] ?? [], names].flat()),
  ])
  return { ...before, ...Object.fromEntries(both) }
}

function annotate(problems: Problems, base: SourceDefinition, notes: Notes): unknown {
  const place = placeOf(base.server)
  const { app = base.app, builtIn = base.builtIn, local = base.local, retired = [] } = notes
  const tools = new Map(Object.entries(base.tools))
  const each = <Value>(field: keyof Notes, record: Readonly<Record<string, Value>> = {}) =>
    Object.entries(record).map(([key, value]) => ({ key, value, at: inside(inside(place, field), key) }))
  const change = (at: Place, name: string, changes: (spec: ToolSpec) => ToolSpec): void => {
    const spec = tools.get(name)
    if (spec) tools.set(name, Object.freeze({ ...spec, ...changes(spec) }))
    else problems.unknown(at, "tool", name, tools.keys())
  }

  for (const { key, value, at } of each("tags", notes.tags))
    for (const name of value) change(at, name, ({ tags = [] }) => ({ tags: sorted([...tags, key]) }))
  for (const { key, value, at } of each("does", notes.does))
    change(at, key, (spec) => checkDoes(problems, at, { ...spec, does: merged(spec.does, value) }))
  for (const { key, value, at } of each("aliases", notes.aliases)) {
    readName(problems, at, key)
    change(at, value, () => ({}))
  }
  for (const [name, { does }] of local ? [] : tools) {
    if (!(does?.reads ?? does?.writes ?? does?.searches ?? does?.opaque)) continue
    const hint = "Remove local: false, and give each tool that touches no file does: {}."
    problems.add(place, `tool ${quote(name)} touches files, against local: false`, { value: name, hint })
  }
  throwIfAny(problems, InvalidRegistryError)

  const aliases = dictionary(Object.entries({ ...base.aliases, ...notes.aliases }))
  // Giving a retired name an alias says what became of it.
  const stillRetired = base.retired.filter((name) => !(name in aliases))
  const definition: SourceDefinition = {
    server: base.server,
    tools: dictionary(tools),
    app,
    builtIn,
    local,
    aliases,
    retired: sorted([...stillRetired, ...retired]),
  }
  return Object.freeze({
    ...definition,
    with(more: unknown): unknown {
      const found = new Problems()
      return annotate(found, definition, readNotes(found, place, more))
    },
  })
}
