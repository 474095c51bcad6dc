// What `verify` tries, on the SDK and on the command.

import type { Shell } from "../../../review/verify.js"
import type { Catalog } from "../../../runtime/catalog.js"
import type { CompiledGrant } from "../../../runtime/compiled-grant.js"
import { groupBy } from "../../../runtime/lists.js"
import type { ProbeCall, ProbeConversation } from "./probe-types.js"

/** Claude sets this variable for every command, and a policy has no reason to pass it on. */
const TRIAL = { tool: "Bash", input: { command: "printenv CLAUDE_CODE_SESSION_ID || echo sandboxed" } }

/** Its calls go last in the script. */
export function shellTrial(grant: CompiledGrant): {
  readonly calls: readonly ProbeCall[]
  shellOf(conversation: ProbeConversation): Shell | undefined
} {
  const sandboxed = grant.restrictionsOn("Bash").some(({ confine }) => confine)
  const tries = sandboxed && grant.decide(TRIAL.tool, TRIAL.input).verdict === "allow"
  return {
    calls: tries ? [TRIAL] : [],
    shellOf({ calls }) {
      if (!grant.can("Bash")) return undefined
      if (!tries) return sandboxed ? "untried" : "unconfined"
      return calls.at(-1)?.result.trim() === "sandboxed" ? "sandboxed" : "failed"
    },
  }
}

export function serversOf({ tools }: Catalog): Record<string, string[]> {
  const byServer = [
    ...groupBy(
      tools.filter(({ source }) => !source.open),
      (tool) => tool.source.server,
    ),
  ]
  return Object.fromEntries(
    byServer.flatMap(([server, own]) =>
      server === undefined ? [] : [[server, own.map(({ id }) => id.slice(server.length + 1))]],
    ),
  )
}

export function startCall(name: string): ProbeCall {
  const input = { description: "Verify", subagent_type: name, run_in_background: false }
  return { tool: "Agent", input, child: [] }
}
