// opencode's config, as far as toolcrib reads and writes it.

export type Action = "allow" | "ask" | "deny"

/** By permission, then by pattern. Both may hold wildcards, and the last match wins. */
export type Permissions = Record<string, Action | Record<string, Action>>

export interface AgentConfig {
  mode?: string
  description?: string
  hidden?: boolean
  readonly prompt?: string
  readonly model?: string
  readonly disable?: boolean
  permission?: Permissions
}

export interface Config {
  permission?: Permissions
  agent?: Record<string, AgentConfig>
  mcp?: Record<string, { readonly enabled?: boolean }>
  default_agent?: string
  subagent_depth?: number
}

/**
 * opencode silently skips a plugin that does not load. So a config denies every tool under this key, and only the plugin
 * takes it out. It matches what "*" does, but nobody writes it, so it replaces no rule of the user's and comes after them.
 */
export const LOCK = "*****"

/** The agent that opencode starts with. */
export const DEFAULT_AGENT = "build"
/** opencode's own agents that a person talks to. */
export const PRIMARY: readonly string[] = [DEFAULT_AGENT, "plan"]
