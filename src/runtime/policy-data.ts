import type { CatalogTool } from "./catalog.js"

/** A compiled policy as plain data: what a generated module holds. */
export interface PolicyData extends RegistryData {
  /** What the policy's own levels said, for levels at run time to continue from. */
  readonly enabled?: readonly string[]
  readonly includeDefaults?: boolean
  readonly requiredApps?: readonly string[]
  /** Present if an agent can write files. */
  readonly protected?: ProtectedFiles
  readonly agents: Readonly<Record<string, AgentData>>
}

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
  /** The host provides these tools itself. */
  readonly builtIn?: true
  /** Id to Claude's spelling. */
  readonly tools: Readonly<Record<string, string>>
  /** Former name to current name, both without the server. */
  readonly aliases?: Readonly<Record<string, string>>
  /** Names, without the server, that once existed. */
  readonly retired?: readonly string[]
}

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
  /** Tool id, then argument name. */
  readonly limits?: Readonly<Record<string, Readonly<Record<string, Limit>>>>
  /** The agent file that is held to `tools`, from the config's folder. Only `diff` reads it here. */
  readonly agentFile?: string
}

/** Globs for the built-in file tools. `read` and `write` default to the working directory. */
export interface Files {
  readonly read?: readonly string[]
  readonly write?: readonly string[]
  readonly except?: readonly string[]
}

/** What one argument may be. Made by `commands`, `paths`, `domains` and `oneOf`. */
export type Limit =
  | { readonly commands: readonly string[] }
  | { readonly paths: readonly string[]; readonly except?: readonly string[] }
  | { readonly domains: readonly string[] }
  | { readonly oneOf: readonly (string | number | boolean)[] }

/** Gives the reason to refuse a call, or the input that it must run with, or nothing. */
export type CallCheck = (
  tool: CatalogTool,
  input: unknown,
  cwd: string | undefined,
) => string | Record<string, unknown> | undefined

/** Turns an agent's `files` and `limits` into a check. `toolcrib/limits` supplies it. */
export type Limiter = (agent: AgentData, protectedFiles?: ProtectedFiles) => CallCheck
