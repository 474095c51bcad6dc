import { claudeCode } from "../../../registry/claude-code.js"
import { spellingOf, wildcardsOf } from "../../../runtime/names.js"
import type { AgentFile } from "./agent-file.js"
import { parseRule } from "./rule.js"

/** What `memory` adds to an agent's list. */
export const MEMORY_TOOLS = ["Edit", "Read", "Write"]

/** No file can bound what these start: a subagent with only `Agent` starts one that has every tool. */
export const STARTERS = ["Agent", "Workflow"]

/** The patterns that work in `disallowedTools`, beside a whole server. */
export const EVERY_MCP_TOOL = ["mcp__*", "mcp__*__*"]

/** Tells whether a file's `disallowedTools` takes a tool away. A scope is ignored, and Monitor goes with Bash. */
export function removedBy(agent: AgentFile): (server: string | undefined, tool: string) => boolean {
  const names = agent.disallowedTools.flatMap(({ text }) => parseRule(text)?.tool ?? [])
  const denied = new Set(names.map((name) => claudeCode.aliases[name] ?? name))
  if (denied.has("Bash")) denied.add("Monitor")
  return (server, tool) =>
    denied.size > 0 &&
    [
      spellingOf(server, tool),
      ...(server === undefined ? [] : [...wildcardsOf(server).slice(1), ...EVERY_MCP_TOOL]),
    ].some((name) => denied.has(name))
}
