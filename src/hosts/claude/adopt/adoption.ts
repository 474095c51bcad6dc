import { claudeCode } from "../../../registry/claude-code.js"
import { sorted, without } from "../../../runtime/lists.js"
import { idOf, spellingOf } from "../../../runtime/names.js"
import { quoteAll } from "../../../runtime/text.js"
import type { Layer } from "../lint/layers.js"
import type { AgentFile } from "../project/agent-file.js"
import { MEMORY_TOOLS, removedBy, STARTERS } from "../project/agent-tools.js"
import { duplicateNames } from "../project/duplicate-names.js"
import type { ClaudeNames } from "../project/names.js"
import { obstaclesIn } from "../project/stale-files.js"
import { withTools } from "../project/tools-field.js"
import { type Listed, listedBy } from "./listed-tools.js"
import { type Bound, boundsOf, type ScopeNote } from "./scopes.js"
import { type CarriedRules, carriedRules, type Tool } from "./settings-rules.js"

export interface AdoptedAgent {
  readonly agent: AgentFile
  readonly listed: readonly Listed[]
  /** The ids of the tools that it has in effect, as far as they are known. */
  readonly tools: readonly string[]
  readonly bounds: readonly Bound[]
  readonly notes: readonly ScopeNote[]
  /** Its `subagents` are all the governed agents. */
  readonly startsTeam: boolean
  /** No hook can hold Workflow beside subagents or MCP tools. */
  readonly lostWorkflow: boolean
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
  /** The built-ins that the files name and `claudeCode` lacks. */
  readonly newer: readonly string[]
  readonly rules: CarriedRules
  /** Every id of the registry, and those that a subagent with every tool lacks. */
  readonly all: readonly string[]
  readonly withheld: readonly string[]
  /** The agent that the settings make the person's own session, if it is governed. */
  readonly main: string | undefined
  /** Does it take more than a list in each file? */
  readonly needsHook: boolean
}

export interface Circumstances {
  readonly settings?: Layer | undefined
  /** `generate` writes the hook beside the config, where Claude may not look. */
  readonly canHook?: boolean
}

/** Claude Code 2.1.358 gives these to no subagent. It drops from a list any other that the session lacks. */
export const SESSION_ONLY = ["AskUserQuestion", "EnterPlanMode", "ScheduleWakeup", "Workflow"]

const builtIns = (ids: readonly string[]): Tool[] => ids.map((id) => [undefined, id])

/** The policy that grants what these agent files give today. */
export function adopt(
  files: readonly AgentFile[],
  project: ClaudeNames,
  { settings, canHook = true }: Circumstances = {},
): Adoption {
  // Of two files with one name, Claude loads the later.
  const loaded = [...new Map(files.map((agent) => [agent.name, agent])).values()]
  const contested = new Set([...duplicateNames(files).keys()].map(({ name }) => name))
  const lists = new Map(loaded.map((agent) => [agent, listedBy(agent, project)]))
  const { servers, newer } = sourcesOf([...lists.values()].flat(), project)
  const known = [
    ...builtIns([...Object.keys(claudeCode.tools), ...newer]),
    ...servers.flatMap(({ name, tools }) => tools.map((tool): Tool => [name, tool])),
  ]
  const rules = carriedRules(settings, known, canHook)
  const main: unknown = settings?.loads ? settings.at("agent")?.value : undefined

  const drafts = [...lists].map(([agent, listed]) => {
    const hasMemory = agent.wideningKeys.includes("memory")
    const removes = removedBy(agent)
    const whole = agent.hasEveryTool
      ? project.servers.map(({ name }) => name)
      : listed.flatMap(({ server, tool }) => (tool === undefined && server) || [])
    const isGiven = ([server, name]: Tool): boolean =>
      agent.hasEveryTool
        ? server !== undefined || agent.name === main || !SESSION_ONLY.includes(name)
        : listed.some((entry) => entry.server === server && (entry.tool ?? name) === name) ||
          (hasMemory && server === undefined && MEMORY_TOOLS.includes(name))
    const held = known.filter(
      (tool) => isGiven(tool) && !removes(...tool) && !rules.denied.includes(idOf(...tool)),
    )
    const tools = sorted(held.map((tool) => idOf(...tool)))
    const isTaken = (server: string): boolean =>
      removes(server, "*") ||
      (settings?.loads === true && settings.deny.ofAll(`${spellingOf(server, "")}*`) !== undefined)
    const unsynced = sorted(whole.filter((server) => !project.isSynced(server) && !isTaken(server)))
    const needsHook =
      (hasMemory && without(MEMORY_TOOLS, tools).length > 0) || STARTERS.some((tool) => tools.includes(tool))
    const rewritten = withTools(agent, sorted(held.map((tool) => spellingOf(...tool))))
    const obstacles = [
      unsynced.length > 0 &&
        `it has all of ${quoteAll(unsynced)}, whose tools are unknown until toolcrib sync, or until the file lists them`,
      needsHook && !canHook && "it takes a hook to hold it, and so a config that lies beside .claude",
      contested.has(agent.name) && "another file has the same name",
      ...obstaclesIn(agent, rewritten, undefined, true).map(({ message }) => message),
    ].filter((reason): reason is string => Boolean(reason))
    return { agent, listed, tools, hasMemory, needsHook, obstacles }
  })

  const governed = new Set(drafts.flatMap(({ agent, obstacles }) => (obstacles.length > 0 ? [] : agent.name)))
  // For the main agent alone Claude obeys the scope of Agent, so that one must not be lost.
  const lead = drafts.find(({ agent }) => agent.name === main)
  const lost = lead && boundsOf(lead, canHook ? governed : new Set()).notes.find(isLostAgentScope)
  if (lead && lost) {
    lead.obstacles.push(`subagents cannot say ${quoteAll(lost.entries.map(({ text }) => text))}`)
    governed.delete(lead.agent.name)
  }

  const team = drafts.filter(({ agent }) => governed.has(agent.name))
  const scoped = drafts.map((draft) => {
    const { bounds = [], notes = [] } = canHook && !draft.agent.hasEveryTool ? boundsOf(draft, governed) : {}
    // A child that its caller does not declare is held to the caller's grant too, and would lose tools.
    const wouldNarrow =
      bounds.length > 0 ||
      team.some(({ tools }) => without(tools, [...draft.tools, ...SESSION_ONLY]).length > 0)
    const startsAny =
      draft.tools.includes("Agent") && !draft.listed.some(({ tool, scope }) => tool === "Agent" && scope)
    return { ...draft, bounds, notes, startsTeam: startsAny && wouldNarrow }
  })
  const hasSubagents = scoped.some(
    ({ startsTeam, bounds }) => startsTeam || bounds.some(({ kind }) => kind === "subagents"),
  )
  const agents = scoped.map((each) => {
    const lostWorkflow =
      each.tools.includes("Workflow") && (hasSubagents || each.tools.some((id) => id.includes(".")))
    return { ...each, lostWorkflow, tools: without(each.tools, lostWorkflow ? ["Workflow"] : []) }
  })
  const heldMain = canHook && lead && governed.has(lead.agent.name) ? lead.agent.name : undefined
  const needsHook =
    heldMain !== undefined ||
    agents.some(
      (each) =>
        governed.has(each.agent.name) &&
        (each.needsHook || each.bounds.length > 0 || each.tools.some((id) => rules.asked.includes(id))),
    )
  const all = known.map((tool) => idOf(...tool))
  const withheld = sorted([...SESSION_ONLY, ...rules.denied])
  return { agents, servers, newer, rules, all, withheld, main: heldMain, needsHook }
}

function isLostAgentScope({ said, entries }: ScopeNote): boolean {
  return !said && entries.some(({ tool }) => tool === "Agent")
}

function sourcesOf(listed: readonly Listed[], project: ClaudeNames): Pick<Adoption, "servers" | "newer"> {
  const modules = new Map(project.servers.flatMap(({ name, synced }) => (synced ? [[name, synced]] : [])))
  const toolsOf = (server: string | undefined): readonly string[] =>
    sorted(listed.flatMap((entry) => (entry.server === server && entry.tool) || []))
  const named = listed.flatMap(({ server, tool }) => (tool !== undefined && server) || [])
  return {
    servers: sorted([...modules.keys(), ...named]).map((name) => {
      const synced = modules.get(name)
      return {
        name,
        tools: synced ? sorted(Object.keys(synced.source.tools)) : toolsOf(name),
        module: synced?.file,
      }
    }),
    newer: without(toolsOf(undefined), Object.keys(claudeCode.tools)),
  }
}
