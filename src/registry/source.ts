import { InvalidRegistryError, throwIfAny } from "../runtime/errors.js"
import { dictionary, isRecord, sorted } from "../runtime/lists.js"
import type { ArgumentType } from "../runtime/policy-data.js"
import { inside, type Place, Problems } from "../runtime/problems.js"
import { flag, listOf, type Reader, recordOf, satisfying, shape, strings } from "../runtime/readers.js"
import { quote } from "../runtime/text.js"
import { foreignSignature, isForeign } from "./foreign-tool.js"
import type {
  CheckedDoes,
  Does,
  Literal,
  LiteralNames,
  NamesOf,
  OpenServerOptions,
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
const SCALARS: readonly unknown[] = ["string", "number", "boolean", "unknown"]
const readType: Reader<ArgumentType> = (problems, place, value) => {
  if (SCALARS.includes(value)) return value as ArgumentType
  if (isRecord(value) && Object.keys(value).length === 1)
    return readNested(problems, place, value) as ArgumentType
  problems.expected(place, '"string", "number", "boolean", "unknown", { list } or { fields }', value)
  return "unknown"
}
const readTypes = recordOf(readType)
const readNested = shape<{ list?: unknown; fields?: unknown }>({ list: readType, fields: readTypes })
const readSpec = shape<ToolSpec>({
  tags: readSet,
  args: readSet,
  types: readTypes,
  optional: readSet,
  does: readDoes,
  digest: readName,
})

interface Notes extends SourceOptions {
  readonly tags?: Readonly<Record<string, readonly string[]>>
  readonly does?: Readonly<Record<string, Does>>
}

const BARE = { app: undefined, builtIn: false, local: true, aliases: {}, retired: [] }

const OPTIONS = {
  app: readName,
  builtIn: flag,
  local: flag,
  aliases: recordOf(readName),
  retired: listOf(readName),
}
const readOptions = shape<SourceOptions>(OPTIONS)
const readOpenOptions = shape<OpenServerOptions>({ app: readName, local: flag, tags: readSet, args: readSet })
const readPattern = satisfying(
  'letters, digits, _ or - and then one *, as in "tenant_*",',
  (pattern) => typeof pattern === "string" && /^[\w-]+\*$/.test(pattern),
  "",
)
const readNotes = shape<Notes>({ ...OPTIONS, tags: recordOf(strings), does: recordOf(readDoes) })

/**
 * Declares tools with bare ids: a host's built-ins, or functions in your own process. `tools` is a list of
 * names, a record of what is known of each, or a framework's own tools, whose schemas give their arguments.
 *
 * @example
 * ```ts
 * import { toolset } from "toolcrib"
 *
 * const local = toolset({ weather: { tags: ["read"], args: ["city"] }, sendMail: {} })
 * ```
 */
export function toolset<const Tools extends ToolList>(
  tools: Tools & LiteralNames<Tools> & NoInfer<CheckedDoes<Tools>>,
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
  tools: Tools & LiteralNames<Tools> & NoInfer<CheckedDoes<Tools>>,
  options?: SourceOptions<NamesOf<Tools>>,
): SourceOf<Server, Tools> {
  const problems = new Problems()
  readName(problems, { path: [], where: "mcpServer" }, name)
  throwIfAny(problems, InvalidRegistryError)
  // As in `toolset`.
  return declare(problems, name, tools, options) as SourceOf<Server, Tools>
}

/**
 * Declares the servers whose names start alike, and whose tools are known only at run time. To a policy they are
 * one tool, `tenant_*.*`.
 *
 * @example
 * ```ts
 * import { openServer, registry } from "toolcrib"
 *
 * const tools = registry([openServer("tenant_*", { tags: ["untrusted"], local: false })])
 * const connected = tools.server("tenant_*")
 * ```
 */
export function openServer<
  Pattern extends `${string}*`,
  Tag extends string = never,
  Argument extends string = string,
>(
  pattern: Pattern & Literal<Pattern>,
  options?: OpenServerOptions<Tag, Argument>,
): ToolSource<
  Pattern,
  "*",
  { [Each in Tag]: "*" },
  { "*": string extends Argument ? unknown : { readonly [Each in Argument]?: unknown } }
> {
  const problems = new Problems()
  readPattern(problems, { path: [], where: "openServer" }, pattern)
  throwIfAny(problems, InvalidRegistryError)
  const { app, local, ...spec } = readOpenOptions(problems, placeOf(pattern), options ?? {})
  const tools = dictionary([["*", Object.freeze(spec)]])
  // As in `toolset`.
  return annotate(problems, { ...BARE, server: pattern, tools, open: true }, { app, local }) as never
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
  const tools = new Map<string, ToolSpec>()
  for (const [name, spec] of entriesOf(problems, place, list)) {
    readName(problems, place, name)
    if (tools.has(name)) problems.add(place, `tool ${quote(name)} is listed twice`, { value: name })
    const read = Object.freeze(readTool(problems, inside(place, name), spec))
    tools.set(name, checkDoes(problems, inside(inside(place, name), "does"), read))
  }
  return annotate(
    problems,
    { ...BARE, server, tools: dictionary(tools) },
    readOptions(problems, place, options),
  )
}

function entriesOf(problems: Problems, place: Place, list: unknown): readonly (readonly [string, unknown])[] {
  if (!Array.isArray(list)) return Object.entries(problems.fields(place, list))
  if (!list.some(isForeign)) return problems.strings(place, list).map((name) => [name, {}])
  return list.flatMap((tool, at) => {
    if (isForeign(tool) && typeof tool.name === "string") return [[tool.name, tool] as const]
    const hint = "Give a record by name: { refund, sendEmail }."
    problems.add(inside(place, at), `item ${at + 1} is no tool with a name`, { hint })
    return []
  })
}

function readTool(problems: Problems, place: Place, value: unknown): ToolSpec {
  if (isForeign(value)) {
    // The tags of a LangChain tool label its traces.
    for (const key of "invoke" in value ? ["does"] : ["does", "tags"]) {
      if (!(key in value)) continue
      const hint = `Give it to .with({ ${key} }).`
      problems.add(inside(place, key), `${key} is not read from a tool with a schema`, { hint })
    }
    return foreignSignature(value)
  }
  const spec = readSpec(problems, place, value)
  const args = spec.args ?? (spec.types && sorted(Object.keys(spec.types)))
  checkArguments(problems, inside(place, "types"), Object.keys(spec.types ?? {}), args)
  checkArguments(problems, inside(place, "optional"), spec.optional ?? [], args)
  return args ? { ...spec, args } : spec
}

/** Reports each name that is not among a tool's `args`, if those are known. */
export function checkArguments(
  problems: Problems,
  place: Place,
  names: readonly unknown[],
  args: ToolSpec["args"],
): void {
  for (const name of names) {
    if (args && typeof name === "string" && !args.includes(name))
      problems.unknown(place, "argument", name, args, `It takes ${args.join(", ") || "none"}.`)
  }
}

/** A misspelt argument would leave the real one unbound. */
function checkDoes(problems: Problems, place: Place, spec: ToolSpec): ToolSpec {
  const { args, does } = spec
  if (does) checkArguments(problems, place, Object.values(does).flat(), args)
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
  if (base.open && (notes.aliases || notes.retired || builtIn))
    problems.add(place, "aliases, retired and builtIn are not for an open server")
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
    ...(base.open && { open: true }),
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
