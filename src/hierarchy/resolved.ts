// What levels resolve to, and what is asked of that.

import type { ToolName } from "../runtime/grant.js"
import { sorted } from "../runtime/lists.js"
import type { ListField } from "../runtime/tool-states.js"
import { connectedApps, missingApps } from "./apps.js"
import type { Connection } from "./session-options.js"

/** An entry of a level that had no effect. */
export interface Ignored {
  readonly level: string
  readonly field: ListField
  readonly tool: string
  readonly reason: "retired" | "not on offer" | "outside the ceiling" | "denied elsewhere"
}

/** What levels and connections make of one grant. */
export interface ResolvedToolConfig<Id extends string = string, Connected extends Connection = Connection> {
  readonly agent: string
  readonly enabled: readonly Id[]
  /** The enabled tools whose app is not connected. */
  readonly unavailable: readonly Id[]
  readonly required: readonly string[]
  /** The active ones. */
  readonly connections: readonly Connected[]
  readonly ignored: readonly Ignored[]
}

/** One line of a form on which tools are ticked. */
export interface ToolRow<Id extends string = string> {
  readonly tool: ToolName<Id>
  readonly server: string | null
  /** The levels leave it on, for the agent or one of its subagents. */
  readonly on: boolean
  /** The highest level that denies it, so that none below can turn it on. */
  readonly lockedBy: string | null
  /** The app that must be connected before a session has it. */
  readonly needsApp: string | null
}

/** Is every required app connected? */
export function validateRequiredApps({ required, connections }: ResolvedToolConfig): {
  readonly valid: boolean
  readonly missingApps: readonly string[]
} {
  const missing = sorted(missingApps(required, connectedApps(connections)))
  return Object.freeze({ valid: missing.length === 0, missingApps: missing })
}

/** The enabled tools, less those whose app is not connected. */
export function getAvailableTools<Id extends string>({
  enabled,
  unavailable,
}: ResolvedToolConfig<Id>): readonly Id[] {
  const lacking = new Set(unavailable)
  return Object.freeze(enabled.filter((id) => !lacking.has(id)))
}
