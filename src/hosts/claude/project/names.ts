import type { KnownServer } from "../../../codegen/known-servers.js"
import { claudeCode } from "../../../registry/claude-code.js"
import type { SourceDefinition } from "../../../registry/source-types.js"
import { didYouMean, likelyTypo } from "../../../review/likely-typo.js"
import { serverSpelling, spellingOf } from "../../../runtime/names.js"
import { quote } from "../../../runtime/text.js"
import { splitMcpName } from "./rule.js"

interface IndexedServer {
  readonly name: string
  /** `tools` maps Claude's spelling to the server's own. */
  readonly synced?: { readonly source: SourceDefinition; readonly tools: ReadonlyMap<string, string> }
}

/** What Claude makes of a name in a hand-written file. */
export type Meaning =
  | { readonly kind: "builtIn"; readonly id: string }
  /** Without `tool`, the whole server. Without `known`, a server that the project does not name. */
  | { readonly kind: "mcp"; readonly server: string; readonly tool?: string; readonly known: boolean }
  | { readonly kind: "pattern"; readonly server?: string }
  | Nothing

export interface Nothing {
  readonly kind: "nothing"
  readonly message: string
  readonly hint: string
  /** A server that looks like a typo, but may be real and configured elsewhere. */
  readonly suspect?: string
  /** The name that was meant, where that is beyond doubt. */
  readonly meant?: string
  /** It is like no tool's name. */
  readonly foreign?: boolean
  /** Why it may be a tool all the same: it is spelt as a built-in is, and is no typo for one. */
  readonly doubt?: string
  /** A built-in that is gone, and the one that does its work, if any. */
  readonly retired?: { readonly successor: string | undefined }
}

const MCP = serverSpelling("")
const BUILT_INS = Object.keys(claudeCode.tools)
const FORMER_NAMES = [...Object.keys(claudeCode.aliases), ...claudeCode.retired]

/** Claude accepts these in a rule, though no registry lists them. */
const UNLISTED = ["StructuredOutput", "Cd"]

const SUCCESSORS: Readonly<Record<string, string>> = {
  LS: "Glob",
  MultiEdit: "Edit",
  NotebookRead: "Read",
  SlashCommand: "Skill",
}

/** The shortest name in which one wrong letter is taken for a typo, as in "Bsh". */
const SHORTEST = 3

const nothing = (message: string, hint: string): Nothing => ({ kind: "nothing", message, hint })

/** Claude's built-ins and a project's servers, by the names that Claude knows them by. */
export class ClaudeNames {
  /** By Claude's spelling. */
  readonly #servers = new Map<string, IndexedServer>()
  readonly #meanings = new Map<string, Meaning>()

  constructor(readonly servers: readonly KnownServer[]) {
    for (const { name, synced } of servers) {
      const spelt = Object.keys(synced?.source.tools ?? {}).map(
        (tool) => [spellingOf(name, tool), tool] as const,
      )
      this.#servers.set(serverSpelling(name), {
        name,
        synced: synced && { ...synced, tools: new Map(spelt) },
      })
    }
  }

  /** With further servers, such as those that one agent brings along. */
  with(names: readonly string[]): ClaudeNames {
    const more = names.filter((name) => !this.#servers.has(serverSpelling(name)))
    return more.length > 0 ? new ClaudeNames([...this.servers, ...more.map((name) => ({ name }))]) : this
  }

  isSynced(server: string): boolean {
    return this.#servers.get(serverSpelling(server))?.synced !== undefined
  }

  /** The project's server for which this name is a typo. */
  serverMeantBy(name: string): string | undefined {
    if (this.#servers.has(serverSpelling(name))) return undefined
    const names = this.servers.map((server) => server.name)
    return likelyTypo(name, names)
  }

  meaningOf(name: string): Meaning {
    const meaning = this.#meanings.get(name) ?? this.#mcpMeaning(name) ?? this.#builtInMeaning(name)
    this.#meanings.set(name, meaning)
    return meaning
  }

  #builtInMeaning(name: string): Meaning {
    const id = claudeCode.aliases[name] ?? name
    if (id in claudeCode.tools || UNLISTED.includes(id)) return { kind: "builtIn", id }
    if (claudeCode.retired.includes(name)) {
      const successor = SUCCESSORS[name]
      const hint = successor ? `Remove it. ${successor} does its work now.` : "Remove it."
      return { ...nothing(`retired tool ${quote(name)}`, hint), retired: { successor } }
    }
    const [stem = ""] = name.split("*", 1)
    if (stem !== name && [...BUILT_INS, MCP].some((each) => each.startsWith(stem))) return { kind: "pattern" }

    const cased = [...BUILT_INS, ...Object.keys(claudeCode.aliases)].find(
      (each) => each.toLowerCase() === name.toLowerCase(),
    )
    if (cased) {
      const meant = claudeCode.aliases[cased] ?? cased
      return { ...nothing(`wrong case in ${quote(name)}`, didYouMean(meant)), meant }
    }
    const near = this.#unprefixed(name) ?? likelyTypo(name, BUILT_INS, SHORTEST)
    const hint = "Remove it. A command is run by Bash, and an MCP tool is written mcp__server__tool."
    const mayBeNewer = !near && /^[A-Z][A-Za-z\d]*$/.test(name) && !likelyTypo(name, FORMER_NAMES)
    return {
      ...nothing(`unknown tool ${quote(name)}`, near ? didYouMean(near) : hint),
      foreign: !near,
      ...(mayBeNewer && { doubt: "a built-in that is newer than toolcrib's list, or no tool at all" }),
    }
  }

  /** Claude's spelling of an MCP tool that was written by its id, or without its server. */
  #unprefixed(written: string): string | undefined {
    for (const [spelling, { name, synced }] of this.#servers) {
      if (written === name || written === `${name}.*`) return spelling
      const tool = written.startsWith(name)
        ? /^(?:[./:]|__)(.+)/.exec(written.slice(name.length))?.[1]
        : undefined
      if (tool || synced?.tools.has(spellingOf(name, written))) return spellingOf(name, tool ?? written)
    }
    return undefined
  }

  #mcpMeaning(name: string): Meaning | undefined {
    const parts = splitMcpName(name)
    if (!parts) return undefined
    // The wildcards of a Bash rule and of a regular expression, where Claude wants "*" or nothing.
    const spelt = name
      .replace(/(?<=_):\*$|\.\*/g, "*")
      .replace(/:\*$/, "")
      .split("*")
      .map((part) => serverSpelling(part).slice(MCP.length))
      .join("*")
    if (spelt !== name) {
      const why = /[.:]\*/.test(name)
        ? 'The only wildcard in a name is "*".'
        : 'Claude has "_" for anything but letters, digits and "-".'
      // Other punctuation may be a list or a pattern, and "get:*" may mean "get" or "get*".
      const certain = /^[\w./-]+(__[.:]?\*)?$/.test(name)
      return {
        ...nothing(`unknown tool ${quote(name)}`, `${why} ${didYouMean(spelt)}`),
        ...(certain && { meant: spelt }),
      }
    }
    if (parts.server.includes("*")) return { kind: "pattern" }

    // A server's own name may hold "__" too.
    const spelling = this.#servers.has(parts.server)
      ? parts.server
      : ([...this.#servers.keys()].find((each) => `${name}__`.startsWith(`${each}__`)) ?? parts.server)
    const known = this.#servers.get(spelling)
    const server = known?.name ?? spelling.slice(MCP.length)
    const meant = this.serverMeantBy(server)
    if (meant) {
      const message = `unknown server ${quote(server)} in ${quote(name)}`
      const hint = didYouMean(serverSpelling(meant).slice(MCP.length))
      return { kind: "nothing", message, hint, suspect: server }
    }

    const tool = name === spelling ? "*" : name.slice(spelling.length + 2)
    if (tool === "*") return { kind: "mcp", server, known: known !== undefined }
    if (tool === "") return nothing(`unknown tool ${quote(name)}`, didYouMean(spelling))
    const { tools, source } = known?.synced ?? {}
    const [stem = ""] = name.split("*", 1)
    const matches =
      stem === name ? tools?.has(name) : [...(tools?.keys() ?? [])].some((each) => each.startsWith(stem))
    if (source && !matches) return this.#lacking(server, source, tool, name)
    if (stem !== name) return { kind: "pattern", server }
    return { kind: "mcp", server, tool: tools?.get(name) ?? tool, known: known !== undefined }
  }

  #lacking(server: string, { tools, retired }: SourceDefinition, tool: string, name: string): Meaning {
    if (retired.some((each) => spellingOf(server, each) === name))
      return nothing(`retired tool ${quote(name)}`, `Remove it. Server ${quote(server)} no longer has it.`)
    const near = likelyTypo(tool, Object.keys(tools), SHORTEST)
    const hint = near ? didYouMean(spellingOf(server, near)) : "Remove it, or run toolcrib sync if it is new."
    return nothing(`server ${quote(server)} has no tool ${quote(tool)}`, hint)
  }
}
