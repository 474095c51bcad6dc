import { homedir } from "node:os"
import { join, resolve } from "node:path"
import { below, realPath } from "../../../limits/fs/real-path.js"
import type { CompiledGrant } from "../../../runtime/compiled-grant.js"
import type { CallAt } from "../calls.js"
import { agentOfType, type Notes } from "./notes.js"

type Input = Readonly<Record<string, unknown>>

/** What the policy judges in place of a call's input, where Claude's terms are not the policy's. */
export function inPolicyTerms(
  at: CallAt,
  input: Input,
  bounds: readonly CompiledGrant[],
  root: string,
  notes: Notes,
): Input | undefined {
  const type = input.subagent_type
  if (at.tool_name === "Agent" && typeof type === "string") {
    // Another file may go by the name that the policy has for one of its own.
    const isLookalike = Object.values(notes.agents).includes(type)
    return { ...input, subagent_type: agentOfType(notes, type) ?? (isLookalike ? `${type}.md` : type) }
  }

  // Claude keeps an agent's memory and its worktrees in .claude, which is otherwise closed to every agent.
  const tool = bounds[0]?.catalog.find(at.tool_name)
  const [argument] = (tool?.source.builtIn && tool.does.writes) || []
  const path = argument && input[argument]
  const isBound = bounds.some((grant) =>
    grant
      .restrictionsOn(at.tool_name)
      .some((each) => each.argument === argument && each.field !== "protected"),
  )
  if (!argument || typeof path !== "string" || !path.includes(".claude") || isBound) return undefined
  const real = realPath(root, resolve(at.cwd, path))
  if (real !== resolve(at.cwd, path) || path.includes("..")) return undefined
  const home = process.env.CLAUDE_CONFIG_DIR ?? join(homedir(), ".claude")
  const memories = [
    join(root, ".claude/agent-memory"),
    join(root, ".claude/agent-memory-local"),
    join(home, "agent-memory"),
  ]
  const isMemory =
    at.agent_type && memories.some((folder) => below(join(folder, at.agent_type as string), real))
  if (isMemory && real.endsWith(".md")) return { ...input, [argument]: undefined }
  const [, ...inWorktree] = below(join(root, ".claude/worktrees"), real)?.split(/[\\/]/) ?? []
  return inWorktree.length > 0 ? { ...input, [argument]: join(root, ...inWorktree) } : undefined
}
