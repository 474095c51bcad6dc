import { claudeCode } from "../../../registry/claude-code.js"
import { sorted } from "../../../runtime/lists.js"
import { idOf, spellingOf } from "../../../runtime/names.js"
import { quoteAll } from "../../../runtime/text.js"
import type { AgentFile } from "../project/agent-file.js"
import { MEMORY_TOOLS, removedBy, STARTERS, UNLISTED_AGENT_TOOLS } from "../project/agent-tools.js"
import { duplicateNames } from "../project/duplicate-names.js"
import type { ClaudeNames } from "../project/names.js"
import { parseRule } from "../project/rule.js"
import { obstaclesIn } from "../project/stale-files.js"
import { withTools } from "../project/tools-field.js"

export interface AdoptedAgent {
  readonly agent: AgentFile
  /** The ids of the tools that it has in effect, as far as they are known. */
  readonly tools: readonly string[]
  /** Why `generate` cannot keep its file without changing what it can do. Empty if it can. */
  readonly obstacles: readonly string[]
}

export interface AdoptedServer {
  readonly name: string
  readonly tools: readonly string[]
  /** Its synced module. Without one, `tools` is only what the agent files name. */
  readonly module: string | undefined
}

export interface Adoption {
  readonly agents: readonly AdoptedAgent[]
  readonly servers: readonly AdoptedServer[]
}

type Tool = readonly [server: string | undefined, name: string]

/** The policy that grants what these agent files give today. */
export function adopt(files: readonly AgentFile[], project: ClaudeNames): Adoption {
  const lists = files.map((agent) => {
    const names = project.with(agent.ownServers)
    const listed = (agent.tools ?? []).flatMap(({ text }) => parseRule(text)?.tool ?? [])
    return listed.map((name) => names.meaningOf(name))
  })

  const servers = new Map<string, Set<string>>()
  for (const { name, synced } of project.servers)
    if (synced) servers.set(name, new Set(Object.keys(synced.source.tools)))
  for (const meaning of lists.flat()) {
    if (meaning.kind === "mcp" && meaning.tool !== undefined)
      servers.set(meaning.server, (servers.get(meaning.server) ?? new Set<string>()).add(meaning.tool))
  }
  const toolsOf = (server: string): Tool[] => [...(servers.get(server) ?? [])].map((tool) => [server, tool])
  const builtIns = (ids: readonly string[]): Tool[] => ids.map((id) => [undefined, id])

  // Of two files with one name, Claude loads the later.
  const lastNamed = new Map(files.map((agent) => [agent.name, agent]))
  const contested = new Set([...duplicateNames(files).keys()].map(({ name }) => name))

  const agents = files.flatMap((agent, at): AdoptedAgent | [] => {
    if (lastNamed.get(agent.name) !== agent) return []
    const meanings = lists[at] ?? []
    const whole = meanings.flatMap((each) =>
      each.kind === "mcp" && each.tool === undefined ? each.server : [],
    )
    const removes = removedBy(agent)
    const held = [
      ...meanings.flatMap((each): Tool[] => {
        if (each.kind === "builtIn") return builtIns(each.id in claudeCode.tools ? [each.id] : [])
        return each.kind === "mcp" && each.tool !== undefined ? [[each.server, each.tool]] : []
      }),
      ...(agent.hasEveryTool ? [...servers.keys()] : whole).flatMap(toolsOf),
      ...builtIns(agent.hasEveryTool ? UNLISTED_AGENT_TOOLS : []),
      ...builtIns(agent.wideningKeys.includes("memory") ? MEMORY_TOOLS : []),
    ].filter((tool) => !removes(...tool))

    const tools = sorted(held.map((tool) => idOf(...tool)))
    const starters = STARTERS.filter((tool) => tools.includes(tool)).join(" and ")
    const unsynced = whole.filter((server) => !project.isSynced(server))
    const suspects = meanings.flatMap((each) => (each.kind === "nothing" && each.suspect) || [])
    const rewritten = withTools(agent, sorted(held.map((tool) => spellingOf(...tool))))
    const obstacles = [
      agent.hasEveryTool &&
        "it has every tool of the session, and the role holds only those that are known here",
      starters && `with ${starters} it can start an agent that has every tool`,
      unsynced.length > 0 &&
        `it has all of ${quoteAll(sorted(unsynced))}, whose tools are unknown until toolcrib sync`,
      suspects.length > 0 &&
        `the role leaves out ${quoteAll(sorted(suspects))}, which may be a typo or a server configured elsewhere`,
      contested.has(agent.name) && "another file has the same name",
      ...obstaclesIn(agent, rewritten).map(({ message }) => message),
    ].filter((reason): reason is string => Boolean(reason))
    return { agent, tools, obstacles }
  })

  const modules = new Map(project.servers.map(({ name, synced }) => [name, synced?.file]))
  return {
    agents,
    servers: sorted(servers.keys()).map((name) => ({
      name,
      tools: sorted(servers.get(name) ?? []),
      module: modules.get(name),
    })),
  }
}
