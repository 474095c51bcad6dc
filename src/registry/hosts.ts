/** The coding agents that a policy's `hosts` may name. */
export const HOST_NAMES = ["claude", "gemini", "opencode", "codex", "copilot"] as const

export type HostName = (typeof HOST_NAMES)[number]

/** The host whose files `agentFile` names. With it among `hosts`, a hook holds such an agent to every field. */
export const AGENT_FILE_HOST: HostName = "claude"
