// Claude ignores the scope in `tools: Bash(git:*)`. Its author meant a limit, and a policy can hold one.

import { readHosts } from "../../../limits/domains.js"
import { readGlobs } from "../../../limits/fs/read-globs.js"
import { readEntries } from "../../../limits/shell/entries.js"
import { claudeCode } from "../../../registry/claude-code.js"
import { groupBy, sorted } from "../../../runtime/lists.js"
import { Problems } from "../../../runtime/problems.js"
import type { Reader } from "../../../runtime/readers.js"
import { quote, quoteAll } from "../../../runtime/text.js"
import { judgeCommand } from "../lint/command-rules.js"
import { meansToRunAnything } from "../lint/launchers.js"
import { MEMORY_TOOLS } from "../project/agent-tools.js"
import type { Listed } from "./listed-tools.js"

/** What the scopes on one tool come to. */
export interface Bound {
  readonly tool: string
  /** A function that makes a limit on `argument`, or else the agent's field. */
  readonly kind: "commands" | "domains" | "oneOf" | "paths" | "files" | "subagents"
  readonly argument: string
  readonly values: readonly string[]
}

/** What became of one or more entries. */
export interface ScopeNote {
  readonly entries: readonly Listed[]
  readonly said: boolean
  readonly message: string
  readonly hint?: string | undefined
}

export interface ScopedAgent {
  readonly listed: readonly Listed[]
  readonly tools: readonly string[]
  readonly hasMemory: boolean
}

interface Translation extends Pick<Bound, "kind" | "argument"> {
  /** What a policy writes for a scope, if it can say it. */
  readonly values: (scope: string) => readonly string[] | undefined
  readonly takes: string
}

function ifRead(read: Reader<unknown>, value: string | undefined): readonly string[] | undefined {
  const problems = new Problems()
  read(problems, { path: [], where: "" }, [value])
  return problems.found.length === 0 ? [value as string] : undefined
}

/** As in Claude's rules, "/" starts at the project, "//" at the disk, and "*.md" holds at any depth. */
function globFor(path: string): string | undefined {
  if (/^[!~$]|[{}:,]|(^|\/)\.\.(\/|$)/.test(path)) return undefined
  const start = /^(?!\*\*$)[^/]*\*[^/]*$/.test(path) ? "**/" : ""
  const glob = start + path.replace(/^\.?\/|^\.$/, "").replace(/\/$/, "")
  // A name with no ending is a folder, or a file that the folder's glob matches too.
  return /(\*|[^/]\.[^/]+)$/.test(glob) ? glob : `${glob}${glob && "/"}**`
}

const onPaths = (argument: string): Translation => ({
  kind: "paths",
  argument,
  values: (scope) => ifRead(readGlobs, globFor(scope)),
  takes: 'a glob such as "src/**", with no "~"',
})

const TRANSLATIONS: Readonly<Record<string, Translation>> = {
  Bash: {
    kind: "commands",
    argument: "command",
    values: (scope) =>
      judgeCommand("allow", scope, scope)?.severity === "error"
        ? undefined
        : ifRead(readEntries, scope.replace(/(?<=\S):\*$/, " *")),
    takes: 'the plain words of one command, and "*" only as the last',
  },
  WebFetch: {
    kind: "domains",
    argument: "url",
    values: (scope) => ifRead(readHosts, /^domain:(.+)/.exec(scope)?.[1]),
    takes: "a domain",
  },
  Skill: {
    kind: "oneOf",
    argument: "skill",
    values: (scope) => /^([\w-]+(?::[\w-]+)*)(?: \*)?$/.exec(scope)?.slice(1),
    takes: "a skill's whole name",
  },
  Read: onPaths("file_path"),
  Edit: onPaths("file_path"),
  Write: onPaths("file_path"),
  NotebookEdit: onPaths("notebook_path"),
}

/** `governed` has the agents that `subagents` may name. */
export function boundsOf(
  agent: ScopedAgent,
  governed: ReadonlySet<string>,
): { readonly bounds: readonly Bound[]; readonly notes: readonly ScopeNote[] } {
  const bounds: Bound[] = []
  const notes: ScopeNote[] = []
  const builtIns = agent.listed.filter(({ server }) => server === undefined)
  const others = agent.listed.filter(({ server, scope }) => server !== undefined && scope !== undefined)
  const leave = (entries: readonly Listed[], effect: string, hint: string): void => {
    if (entries.length > 0)
      notes.push({ entries, said: false, message: `${texts(entries)}: ${effect}`, hint })
  }
  leave(others, "the agent keeps all of each tool", "Name the argument in limits.")

  for (const [tool = "", entries] of groupBy(builtIns, (entry) => entry.tool)) {
    const scoped = entries.filter(({ scope }) => scope !== undefined)
    if (scoped.length === 0 || !agent.tools.includes(tool)) continue
    const translation =
      scoped.length < entries.length
        ? `It also lists ${tool} with no scope.`
        : translationOf(tool, agent, governed)
    const keeps = `the agent keeps all of ${tool}`
    if (typeof translation === "string") {
      leave(scoped, keeps, translation)
      continue
    }
    const { kind, argument, takes } = translation
    const valuesOf = ({ scope }: Listed): readonly string[] => translation.values(scope as string) ?? []
    const byFate = groupBy(scoped, (entry) => valuesOf(entry).length > 0)
    const said = byFate.get(true) ?? []
    const effect = said.length > 0 ? "left out, so the agent may no longer do that" : keeps
    leave(byFate.get(false) ?? [], effect, `${kind} takes ${takes}.`)
    if (said.length === 0) continue
    const bound = { tool, kind, argument, values: sorted(said.flatMap(valuesOf)) }
    bounds.push(bound)
    const bounded = kind === "files" ? "Read and the search tools now take" : `${tool} now takes`
    const message = `${texts(said)}: ${bounded} only ${quoteAll(bound.values)}`
    notes.push({ entries: said, said: true, message, hint: gapIn(bound, agent) })
  }
  return { bounds, notes }
}

function texts(entries: readonly Listed[]): string {
  return quoteAll(entries.map(({ text }) => text))
}

/** Or why there is none. */
function translationOf(
  tool: string,
  agent: ScopedAgent,
  governed: ReadonlySet<string>,
): Translation | string {
  if (tool === "Agent")
    return {
      kind: "subagents",
      argument: "subagent_type",
      values(scope) {
        const names = scope.split(",").map((name) => name.trim())
        return names.every((name) => governed.has(name)) ? names : undefined
      },
      takes: "only agents that the policy governs",
    }
  const translation = TRANSLATIONS[tool]
  if (!translation) return `Give it limits or files yourself.`
  if (agent.hasMemory && MEMORY_TOOLS.includes(tool)) return `Its memory needs ${tool} beyond that scope.`
  if (tool !== "Read" || !agent.tools.some((id) => claudeCode.tools[id]?.does?.searches)) return translation
  // Only `files` binds a search. It would also put a shell in a sandbox, and needs each server's word on its tools.
  const isPlain = (id: string): boolean => {
    const spec = claudeCode.tools[id]
    return spec !== undefined && !spec.does?.shell && !spec.does?.opaque && !spec.does?.writes
  }
  return agent.tools.every(isPlain)
    ? { ...translation, kind: "files" }
    : "A search would show the same files. files: { read } binds both, and the agent's other tools too."
}

/** How the agent gets round a bound that is exactly what its file says. */
function gapIn({ tool, kind, values }: Bound, { tools, listed }: ScopedAgent): string | undefined {
  if (kind === "commands") {
    const wide = values.find(meansToRunAnything)
    if (wide) return `${quote(wide)} lets any program run, since ${meansToRunAnything(wide)}. Narrow it.`
  }
  const twin = { Edit: "Write", Write: "Edit" }[tool]
  if (twin && tools.includes(twin) && listed.some((entry) => entry.tool === twin && !entry.scope))
    return `This does not bind ${twin}, which can still change any file. files: { write } binds both.`
  const shell = ["Bash", "Monitor"].find((each) => each !== tool && tools.includes(each))
  return shell && ["commands", "domains", "paths"].includes(kind)
    ? `This does not bind what ${shell} runs. files and sandbox do, with bubblewrap on Linux.`
    : undefined
}
