import type { Options } from "@anthropic-ai/claude-agent-sdk"
import { probeWith } from "./probe.js"
import type { ProbeResult, ProbeScript } from "./probe-types.js"

export { ProbeError } from "./probe-error.js"
export type { ProbeCall, ProbeConversation, ProbeOutcome, ProbeResult, ProbeScript } from "./probe-types.js"

/**
 * Runs SDK options on the real Claude Agent SDK against a scripted model on 127.0.0.1, and tells what was shown
 * and what ran. It needs no key and no network. Calls that are allowed really run, in a temporary folder unless
 * the options have a `cwd`.
 *
 * @example
 * ```ts
 * import { claudeOptions } from "toolcrib/claude"
 * import { probeClaude } from "toolcrib/testing"
 * import { agents } from "./generated/agents.js"
 *
 * const { shown, changed } = await probeClaude(claudeOptions(agents.reviewer), {
 *   calls: [{ tool: "Bash", input: { command: "touch x" } }],
 * })
 * // shown is ["Glob", "Grep", "Read"], and changed is {}
 * ```
 */
export async function probeClaude(options: Options, script?: ProbeScript): Promise<ProbeResult> {
  // Loaded here, so that the rest of toolcrib/testing works without it.
  return probeWith(await import("@anthropic-ai/claude-agent-sdk"), options, script)
}
