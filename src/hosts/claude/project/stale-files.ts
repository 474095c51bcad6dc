import { existsSync, realpathSync } from "node:fs"
import { dirname, resolve } from "node:path"
import * as Effect from "effect/Effect"
import type { OutputError, StaleFile } from "../../../codegen/outputs.js"
import { compiled, type Project } from "../../../project/config.js"
import { configFailure } from "../../../project/config-failure.js"
import { type Finding, ProjectError, type Unplaced } from "../../../project/project-error.js"
import { claudeCode } from "../../../registry/claude-code.js"
import type { CompiledGrant } from "../../../runtime/compiled-grant.js"
import { InvalidPolicyError, UnenforceableError } from "../../../runtime/errors.js"
import type { Problem } from "../../../runtime/problems.js"
import { quote, quoteSome } from "../../../runtime/text.js"
import { Team } from "../team.js"
import { AgentFile, agentsAmong, endsMidLine, readAgentFile } from "./agent-file.js"
import { MEMORY_TOOLS, removedBy, STARTERS } from "./agent-tools.js"
import { duplicateNames } from "./duplicate-names.js"
import { agentFilesIn, agentsFolderOf } from "./folder.js"
import { listFor, typesOf } from "./listing.js"
import { hasCommentInList, withTools } from "./tools-field.js"

const NAMES_SHOWN = 8

/** The agent files whose `tools:` is out of date. Fails if one of them cannot hold its agent to its grant. */
export const staleAgentFiles = Effect.fnUntraced(function* (
  project: Project,
): Effect.fn.Return<readonly StaleFile[], OutputError> {
  const { config, policy, data } = project
  const { grants } = compiled(data)
  const findings: Finding[] = []
  const refusals: Problem[] = []
  const stale: StaleFile[] = []
  const owners = new Map<string, string>()
  const managed: AgentFile[] = []
  const isHooked = data.hosts?.includes("claude") === true
  // Only the main agent's list names others.
  const types = isHooked && data.main !== undefined ? yield* typesOf(project) : undefined

  for (const [name, { agentFile }] of Object.entries(policy.agents)) {
    if (agentFile === undefined) continue
    const grant = grants[name] as CompiledGrant
    const file = resolve(dirname(config), agentFile)
    const refusal = unenforceable(grant, isHooked) ?? claim(owners, file, name)
    if (refusal) {
      refusals.push({ path: ["agents", name, "agentFile"], ...refusal })
      continue
    }
    const agent = yield* readAgentFile(file)
    if (!(agent instanceof AgentFile)) {
      findings.push(agent)
      continue
    }
    const list = types ? listFor(grant, types) : grant.allowed
    const current = withTools(agent, list)
    findings.push(...obstaclesIn(agent, current, grant, isHooked))
    managed.push(agent)
    if (current && current !== agent)
      stale.push({ file, message: difference(agent, name, list), text: Effect.succeed(current.text) })
  }
  if (refusals.length > 0)
    findings.unshift(...configFailure(config, new InvalidPolicyError(refusals)).findings)
  findings.push(...(yield* duplicatesBeside(managed)))
  return findings.length > 0 ? yield* Effect.fail(new ProjectError(findings)) : stale
})

/** Why no agent file can hold an agent. `isHooked`: the project's hook stands behind the file. */
export function unenforceable(grant: CompiledGrant, isHooked: boolean): Unplaced | undefined {
  const cannot = (tool: string, why: string): string =>
    `agentFile cannot hold agent ${quote(grant.name)} to its grant with ${quote(tool)}: ${why}`
  try {
    new Team(grant, isHooked ? "claude" : "agentFile", {}, "command")
  } catch (error) {
    if (!(error instanceof UnenforceableError)) throw error
    return { message: error.message }
  }
  const alias = grant.tools.find((tool) => tool in claudeCode.aliases)
  if (alias)
    return {
      message: cannot(alias, `Claude would read it as ${quote(claudeCode.aliases[alias])}.`),
      hint: "Rename it.",
    }
  const starter = !isHooked && STARTERS.find((tool) => grant.tools.includes(tool))
  const hint = `Remove ${starter} from the role, or add hosts: ["claude"], so that a hook holds what it starts.`
  return starter
    ? { message: cannot(starter, "it could start an agent that has every tool."), hint }
    : undefined
}

function claim(owners: Map<string, string>, file: string, name: string): Unplaced | undefined {
  if (!existsSync(file)) {
    const hint = "Name a .md file that has a name and a description in its front matter. generate adds tools."
    return { message: `the agentFile of agent ${quote(name)} does not exist: ${file}`, hint }
  }
  const real = realpathSync.native(file)
  const owner = owners.get(real)
  owners.set(real, name)
  if (owner === undefined) return undefined
  return {
    message: `agents ${quote(owner)} and ${quote(name)} have the same agentFile`,
    hint: "Give each its own.",
  }
}

/** What keeps a file from giving exactly the grant. `current` is the file with its list brought up to date. */
export function obstaclesIn(
  agent: AgentFile,
  current: AgentFile | undefined,
  grant?: CompiledGrant,
  isHooked = false,
): Finding[] {
  const { text, frontMatter } = agent
  if (endsMidLine(text, frontMatter.end)) {
    const message = 'this "---" ends the front matter, and Claude reads no key after it'
    return [{ ...agent.locate(frontMatter.end), message, hint: "Remove it, or give it a line of its own." }]
  }
  if (!current && hasCommentInList(agent)) {
    const message = "tools cannot be rewritten without losing a comment inside it"
    const hint = "Move the comment above tools, or give each tool a line."
    return [{ ...agent.at("tools"), message, hint }]
  }
  if (!current) {
    const hint = 'Set it by hand, on a plain line of its own. No tool can have "---" in its name.'
    const message = "tools cannot be written here so that Claude reads it, and the rest as before"
    return [{ ...agent.at("tools"), message, hint }]
  }
  const mayRemember = isHooked || MEMORY_TOOLS.every((tool) => grant?.can(tool))
  const widening = current.wideningKeys.filter((key) => key !== "memory" || !mayRemember)
  const findings: Finding[] = widening.map((key) => ({
    ...agent.at(key),
    message: `${key} gives this agent more than its tools`,
    hint: "Remove it, or remove agentFile from the policy.",
  }))
  // Decoding put this character in place of other bytes, which writing would lose.
  if (current !== agent && text.includes("\uFFFD")) {
    const message = "this character is not valid UTF-8, so the file cannot be rewritten without loss"
    findings.push({ ...agent.locate(text.indexOf("\uFFFD")), message, hint: "Mend it, and save as UTF-8." })
  }
  const removed = grant ? removedFrom(grant, current) : []
  if (removed.length > 0) {
    const message = `disallowedTools takes away ${quoteSome(removed, NAMES_SHOWN)}, which the policy grants`
    findings.push({ ...agent.at("disallowedTools"), message, hint: "Remove it, and let the role decide." })
  }
  return findings
}

function removedFrom(grant: CompiledGrant, agent: AgentFile): readonly string[] {
  const removes = removedBy(agent)
  return grant.tools.filter((id) => {
    const { server } = grant.catalog.toolAt(id).source
    return removes(server, server === undefined ? id : id.slice(server.length + 1))
  })
}

/** Of two files with one name Claude loads only one, which may be the one that no policy governs. */
const duplicatesBeside = Effect.fnUntraced(function* (managed: readonly AgentFile[]) {
  const files = new Set(managed.map(({ file }) => file))
  const folders = new Set(managed.flatMap(({ file }) => agentsFolderOf(file) ?? []))
  const beside = (yield* Effect.forEach(folders, agentFilesIn)).flat().filter((file) => !files.has(file))
  const others = yield* agentsAmong(beside)
  const names = new Set(managed.map(({ name }) => name))
  return [...duplicateNames([...managed, ...others.filter(({ name }) => names.has(name))]).values()]
})

function difference({ tools }: AgentFile, name: string, allowed: readonly string[]): string {
  if (!tools) return `has no tools key, so agent ${quote(name)} has every tool`
  const [listed, held] = [new Set(tools.map(({ text }) => text)), new Set(allowed)]
  const extra = [...listed].filter((tool) => !held.has(tool))
  const lacking = allowed.filter((tool) => !listed.has(tool))
  const parts = [
    extra.length > 0 && `lists ${quoteSome(extra, NAMES_SHOWN)}`,
    lacking.length > 0 && `lacks ${quoteSome(lacking, NAMES_SHOWN)}`,
  ]
  return `does not give agent ${quote(name)} its grant: it ${parts.filter(Boolean).join(" and ")}`
}
