// How the policy's agents stand in Claude's files.

import { existsSync } from "node:fs"
import { dirname, resolve } from "node:path"
import * as Effect from "effect/Effect"
import type { Project } from "../../../project/config.js"
import type { CannotRunError } from "../../../project/project-error.js"
import type { CompiledGrant } from "../../../runtime/compiled-grant.js"
import { Team } from "../team.js"
import { AgentFile, readAgentFile } from "./agent-file.js"

/** Claude's name for each agent: that in its file, or else the policy's. */
export const typesOf = Effect.fnUntraced(function* ({
  config,
  policy,
}: Project): Effect.fn.Return<ReadonlyMap<string, string>, CannotRunError> {
  const types = new Map<string, string>()
  for (const [name, { agentFile }] of Object.entries(policy.agents)) {
    const file = agentFile && resolve(dirname(config), agentFile)
    const read = file && existsSync(file) ? yield* readAgentFile(file) : undefined
    types.set(name, read instanceof AgentFile ? read.name : name)
  }
  return types
})

/** An agent's `tools`. Only on the main thread does `Agent(a, b)` hide the other types, and there at any depth. */
export function listFor(
  grant: CompiledGrant,
  types: ReadonlyMap<string, string>,
  isMain = grant.name === grant.agent.policy.data.main,
): readonly string[] {
  if (!isMain || !grant.can("Agent")) return grant.allowed
  const { members, declared } = new Team(grant, "claude", {}, "command")
  const names = [...declared.keys()].map((name) => types.get(name) ?? name)
  const isOpen = members.some((member) => member.can("Agent") && !member.agent.data.subagents)
  const lists = !isOpen && names.length > 0 && names.every((name) => /^[^(),]+$/.test(name))
  return grant.allowed.map((tool) => (tool === "Agent" && lists ? `Agent(${names.join(", ")})` : tool))
}
