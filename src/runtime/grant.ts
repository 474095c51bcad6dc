import type { Servers } from "./catalog.js"
import type { Context } from "./context.js"

/** Why a call got its verdict. */
export type DecisionCode =
  | "granted"
  | "approved"
  | "needs-approval"
  | "not-granted"
  | "unavailable"
  | "limit"
  | "files"
  | "protected"
  | "subagent"
  | "sandbox"
  | "budget"
  | "history"
  | "ledger"
  | "observed"
  | "not-approved"
  | "approver-failed"

/** The answer for one call. The reason is written for the model as much as for a log. */
export interface Decision {
  readonly verdict: "allow" | "confirm" | "deny"
  readonly code: DecisionCode
  readonly reason: string
  /** If present, the call must run with this input in place of its own: it spells out the paths that were judged, or holds the sandbox. */
  readonly input?: Readonly<Record<string, unknown>>
}

/** A tool as data names it: an id, a spelling, an alias, or a whole server. Checked at run time. */
export type ToolName<Id extends string = string> = Id | (string & {})

/** What `narrow` takes away. */
export interface Narrowing<Id extends string = string> {
  /** Keep only these. An empty list keeps none. */
  readonly allowedTools?: readonly ToolName<Id>[] | null | undefined
  readonly disallowedTools?: readonly ToolName<Id>[] | null | undefined
}

/** A grant as `JSON.stringify` writes it and `restoreSession` reads it. */
export interface StoredSession {
  /** 2 if it has `context` or `servers`. */
  readonly version: 1 | 2
  readonly agent: string
  readonly tools: readonly string[]
  /** The tools of every agent that it can start, at any depth. */
  readonly subagents: Readonly<Record<string, readonly string[]>>
  readonly context?: Context
  readonly servers?: Servers
}

/** What a generated module knows of a policy beyond its tools' ids. */
export interface GrantTypes {
  readonly agent: string
  readonly context: unknown
  /** By tool id. */
  readonly inputs: unknown
}

/**
 * What one agent may do, as a frozen value. `Id` is every tool of its registry.
 *
 * @example
 * ```ts
 * import { agents } from "./generated/agents.js"
 *
 * const reader = agents.indexer.narrow({ allowedTools: ["willow.search_nodes"] })
 * reader.can("willow.delete_node") // false
 * reader.decide("willow.search_nodes", { query: "oaks" }).verdict // "allow"
 * ```
 */
export interface Grant<Id extends string = string, Types extends GrantTypes = GrantTypes> {
  /** Only a type. */
  readonly "~types"?: Types
  readonly name: string
  /** The ids of its tools. */
  readonly tools: readonly Id[]
  /** Its tools, spelt as `mcp__server__tool`. Alone this list restricts nothing: use a host's adapter. */
  readonly allowed: readonly string[]
  /** Every other registered tool, spelt the same way. */
  readonly disallowed: readonly string[]
  /** The grants of the agents that it may start, by name. */
  readonly subagents: Readonly<Record<string, Grant<Id, Types>>>
  /** Does it hold this tool? Takes an id, a spelling or an alias. */
  can(name: ToolName<Id>): boolean
  /**
   * Judges one call by its limits, and changes nothing. `cwd` defaults to the process's. History rules and the
   * sandbox take a guard.
   */
  decide(name: ToolName<Id>, input?: unknown, context?: { readonly cwd?: string | undefined }): Decision
  /** A grant with fewer tools, never more, for its subagents too. */
  narrow(narrowing: Narrowing<Id>): Grant<Id, Types>
  toJSON(): StoredSession
}

/** Grants by agent name, as a generated module exports them. */
export type Grants<Id extends string = string> = Readonly<Record<string, Grant<Id>>>

/** Every tool id in the registry behind these grants. */
export type ToolIdOf<Agents extends Grants> = ReturnType<Agents[keyof Agents]["narrow"]>["tools"][number]

export type TypesOf<Agents extends Grants> = NonNullable<Agents[keyof Agents]["~types"]>

/** A session has its context, so one that is opened from it need not be given any. */
export type Opened<Types extends GrantTypes> = unknown extends Types["context"]
  ? Types
  : Record<never, never> extends Types["context"]
    ? Types
    : {
        readonly agent: Types["agent"]
        readonly context: Partial<Types["context"]>
        readonly inputs: Types["inputs"]
      }
