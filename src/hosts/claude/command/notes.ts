/** What the hook must know beyond the policy. */
export interface Notes {
  /** The policy's name for each agent, by Claude's. */
  readonly agents: Readonly<Record<string, string>>
  /** The agents whose excepted files Claude's own rules keep out of a search. */
  readonly filtered: readonly string[]
  /** The tools that run unasked even without bounds, by Claude's names. */
  readonly approved?: readonly string[]
}

/** Set where a session brings its own enforcement, so that the project's hook neither judges nor counts its calls. */
export const HELD_VARIABLE = "TOOLCRIB_HELD"

export function agentOfType({ agents }: Notes, type: unknown): string | undefined {
  return typeof type === "string" && Object.hasOwn(agents, type) ? agents[type] : undefined
}
