/** The format of the data below. A module with no version is of format 1. */
export const DATA_VERSION = 2

/** A compiled policy as plain data: what a generated module holds. */
export interface PolicyData extends RegistryData {
  readonly version?: typeof DATA_VERSION
  /** What the policy's own levels said, for levels at run time to continue from. */
  readonly enabled?: readonly string[]
  readonly includeDefaults?: boolean
  readonly requiredApps?: readonly string[]
  /** Present if an agent can write files. */
  readonly protected?: ProtectedFiles
  /** The values that a session must be opened with. */
  readonly context?: ContextTypes
  readonly history?: readonly HistoryRule[]
  readonly mode?: "observe"
  /** The coding agents that are held through the project's files, and the agent that their own sessions are. */
  readonly hosts?: readonly string[]
  readonly main?: string
  readonly agents: Readonly<Record<string, AgentData>>
}

export const CONTEXT_TYPES = ["string", "number", "string[]"] as const

export type ContextTypes = Readonly<Record<string, (typeof CONTEXT_TYPES)[number]>>

/** Tool id or `"*"`, then argument name. A limit's kind is the key that it has. */
export type LimitsData = Readonly<Record<string, Readonly<Record<string, object>>>>

/** In limits: every tool that has the argument. */
export const EVERY_TOOL = "*"

/** A rule about what a session did before. It has `atMost`, `until` or `after`, and names tools by id. */
export interface HistoryRule {
  readonly atMost?: number
  readonly of?: readonly string[]
  readonly sum?: string
  readonly until?: readonly string[]
  readonly after?: readonly string[]
  readonly deny?: readonly string[]
  readonly confirm?: readonly string[]
  readonly unless?: LimitsData
  /** The agents whose calls it may refuse. All, if omitted. */
  readonly for?: readonly string[]
  readonly because?: string
}

/** The type of a tool's argument, as data. */
export type ArgumentType =
  | "string"
  | "number"
  | "boolean"
  | "unknown"
  | { readonly list: ArgumentType }
  | { readonly fields: Readonly<Record<string, ArgumentType>> }

/** The files and folders that decide what agents are granted. */
export interface ProtectedFiles {
  /** At any depth. */
  readonly anywhere: readonly string[]
  /** From the top of the project. The first is the config, by which that top is found. */
  readonly project: readonly string[]
  /** Notes that a host has its model keep in its settings folder. A `*` at the start of a name is any text. */
  readonly except: readonly string[]
}

export interface RegistryData {
  readonly sources: readonly SourceData[]
  /** Ids, and servers as `name.*`, that once existed. */
  readonly retired?: readonly string[]
}

export interface SourceData {
  readonly server?: string
  readonly app?: string
  /** A host provides these tools itself, and leaves excepted files out of their searches. */
  readonly builtIn?: boolean
  /** `false` if none of its tools touches this machine's files. */
  readonly local?: boolean
  /** Its `server` is a pattern such as `tenant_*`, and its one tool stands for those that a session is given. */
  readonly open?: boolean
  /** Id to spelling. */
  readonly tools: Readonly<Record<string, string>>
  /** By id. */
  readonly does?: Readonly<Record<string, DoesData>>
  /** By id: those of its arguments that a limit on every tool names. */
  readonly args?: Readonly<Record<string, readonly string[]>>
  /** By id, for the tools that can need approval. Only types read these two. */
  readonly types?: Readonly<Record<string, Readonly<Record<string, ArgumentType>>>>
  readonly optional?: Readonly<Record<string, readonly string[]>>
  /** Former name to current name, both without the server. */
  readonly aliases?: Readonly<Record<string, string>>
  /** Names, without the server, that once existed. */
  readonly retired?: readonly string[]
}

/** What a tool does with an argument. `mayWrite` is the compiler's guess, for a tool that does not say. */
export const ACTIONS = ["reads", "writes", "searches", "globs", "shell", "starts", "mayWrite"] as const

/** In `mayWrite`, where a tool's arguments are unknown: each that a call names like a path. */
export const ANY_PATH = "*"

/** The arguments of a tool that restrictions bind. */
export type DoesData = { readonly [Action in (typeof ACTIONS)[number]]?: readonly string[] }

export interface AgentData {
  readonly tools: readonly string[]
  /** Its default tools, where the policy's levels made `tools` differ from them. */
  readonly role?: readonly string[]
  /** Ids and `server.*`, or the agent that has the same list. */
  readonly mayEnable?: readonly string[] | { readonly sameAs: string }
  readonly subagents?: readonly string[]
  readonly reaches?: readonly string[]
  readonly confirm?: readonly string[]
  readonly files?: Files
  readonly sandbox?: Sandbox | "external"
  readonly limits?: LimitsData
  readonly confirmUnless?: LimitsData
  /** The agent file that is held to `tools`, from the config's folder. Only `diff` reads it here. */
  readonly agentFile?: string
}

/** Globs for the tools that read, write and search files. `read` and `write` default to the working directory. */
export interface Files {
  readonly read?: readonly string[]
  readonly write?: readonly string[]
  readonly except?: readonly string[]
}

/** What a command may do beyond `files`. */
export interface Sandbox {
  /** Further files and folders that it may write. */
  readonly write?: readonly string[]
  /** The hosts that it may reach. None by default. */
  readonly domains?: readonly string[]
  /** The variables that it sees, beside a few harmless ones. */
  readonly env?: readonly string[]
}
