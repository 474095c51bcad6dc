import type { Limit } from "../limits/all.js"
import type { HostName } from "../registry/hosts.js"
import type { Registry } from "../registry/registry-types.js"
import type { Role } from "../registry/role.js"
import type { ContextFrom } from "../runtime/argument-types.js"
import type { Grant } from "../runtime/grant.js"
import type { Mode } from "../runtime/guard-types.js"
import type { ContextTypes, Files, Sandbox } from "../runtime/policy-data.js"

export type LimitsSpec = Readonly<Record<string, Readonly<Record<string, Limit>>>>

/** One agent of a policy: its tools, and the terms on which it holds them. */
export interface AgentSpec<Id extends string = string, Name extends string = string> {
  /** Its tools by default. */
  readonly role: Role<Id>
  /** Further tools that a level may enable. With `role` this is its ceiling: it never holds more. */
  readonly mayEnable?: Role<Id>
  /** The agents it may start. Adds the tool that starts them to its role. Each runs on its own grant. */
  readonly subagents?: readonly Name[]
  /** Agents it sets to work in some other way. Grants nothing; counts for rules and reports. */
  readonly reaches?: readonly Name[]
  /** Those of its tools that need approval on each call. */
  readonly confirm?: Role<Id>
  /** Globs for the tools that read, write and search files. */
  readonly files?: Files
  /** What its commands may do beyond `files`. `"external"` says that you confine the process yourself. */
  readonly sandbox?: Sandbox | "external"
  /** What arguments may be, by tool and argument. `"*"` is every tool that has the argument. */
  readonly limits?: LimitsSpec
  /** Shaped like `limits`. A call of such a tool that does not pass needs approval. */
  readonly confirmUnless?: LimitsSpec
  /** A host's agent file whose `tools:` `generate` keeps current. Relative to the config. */
  readonly agentFile?: string
}

/** A statement about the whole policy. The build checks some, and the guard judges those about a session's history. */
export interface RuleSpec<Name extends string = string> {
  /** No agent has one of these in its ceiling, or gets to an agent that has. */
  readonly never?: Role
  /** The same for every tool that is not one of these. */
  readonly only?: Role
  /** No agent gets to a tool from every one of these roles. */
  readonly neverTogether?: readonly Role[]
  /** In one session, at most this many calls of the tools in `of`, or this total of their argument `sum`. */
  readonly atMost?: number
  readonly of?: Role
  readonly sum?: string
  /** The tools in `deny` are refused until a call of one of these has succeeded. */
  readonly until?: Role
  /** Once a call of one of these is admitted, those in `deny` are refused, or those in `confirm` need approval. */
  readonly after?: Role
  readonly deny?: Role
  readonly confirm?: Role
  /** Shaped like `limits`. A call that passes is exempt from `after`. */
  readonly unless?: LimitsSpec
  /** The agents that the rule binds. All, if omitted. */
  readonly for?: readonly Name[]
  /** Shown when the rule is broken. */
  readonly because?: string
  /** Look at the agent's own ceiling only. */
  readonly direct?: boolean
}

/** A level in the policy. Like all code, it names tools by their current ids. */
export interface LevelSpec<Id extends string = string> {
  readonly name?: string | null
  readonly enabled?: readonly Id[] | null
  readonly disabled?: readonly Id[] | null
  /** Nothing else stays in the ceiling. An empty list leaves nothing. */
  readonly only?: readonly Id[] | null
  readonly includeDefaults?: boolean | null
  readonly requiredApps?: readonly string[] | null
}

/** A checked, frozen policy: what `definePolicy` returns and a config exports. */
export interface Policy<
  Id extends string = string,
  Name extends string = string,
  Context extends ContextTypes = ContextTypes,
> {
  readonly registry: Pick<Registry, "sources" | "retired"> & { readonly all: Role<Id> }
  readonly agents: Readonly<Record<Name, AgentSpec>>
  readonly levels: readonly LevelSpec[]
  readonly rules: readonly RuleSpec[]
  readonly context: Context
  readonly mode: Mode
  readonly main?: Name
  readonly hosts: readonly HostName[]
  /** The folder for generated files, relative to the config. */
  readonly out: string
}

export type PolicyGrants<Id extends string, Name extends string, Context> = Readonly<
  Record<
    Name,
    Grant<Id, { readonly agent: Name; readonly context: ContextFrom<Context>; readonly inputs: unknown }>
  >
>
