import type { Decision, Grant, GrantTypes, ToolName } from "./grant.js"
import type { Ledger } from "./history.js"

/** A grant, or a function that is asked for one at each step and each call. */
export type GrantSource<Id extends string = string, Types extends GrantTypes = GrantTypes> =
  Grant<Id, Types> | (() => Grant<Id, Types>)

/** One call of a tool. */
export interface Call<Id extends string = string> {
  readonly tool: ToolName<Id>
  readonly input?: unknown
  /** The subagent that makes it, at any depth. The guard's own agent, if omitted. */
  readonly agent?: string | undefined
  /** In place of the guard's `cwd`. */
  readonly cwd?: string | undefined
  /** A person has approved this very call. It counts only where the guard has no `approve` of its own. */
  readonly approved?: boolean | undefined
}

interface Request<Agent, Tool, Input> {
  readonly agent: Agent
  readonly tool: Tool
  readonly input: Input
}

export type AnyRequest = Request<string, unknown, unknown>

/** A call names a tool of an open server by its own id, not by the pattern. */
export type Called<Id> = Id extends `${infer Prefix}*.*` ? `${Prefix}${string}.${string}` : Id

/** A call that needs approval. Test `tool`, and `input` has the type that the tool declares. */
export type ApprovalRequest<Id extends string = string, Types extends GrantTypes = GrantTypes> =
  | {
      [Tool in keyof Types["inputs"]]: Request<Types["agent"], Tool, Types["inputs"][Tool]>
    }[keyof Types["inputs"]]
  | Untyped<Types["agent"], Exclude<Id, keyof Types["inputs"]>>

type Untyped<Agent, Id extends string> = [Id] extends [never] ? never : Request<Agent, Called<Id>, unknown>

/** `"observe"` shows and runs everything, and only reports what `"enforce"` would have decided. */
export type Mode = "enforce" | "observe"

/** What became of one call. */
export interface DecisionEvent<Id extends string = string, Agent extends string = string>
  extends Omit<Decision, "input"> {
  /** In ISO 8601. */
  readonly time: string
  readonly agent: Agent
  /** Its id. For a tool that the registry lacks, the name by which it was called. */
  readonly tool: ToolName<Id>
  /** `false` if the call ran whatever the verdict, since the guard only observes. */
  readonly enforced: boolean
  /** The arguments that were judged. `[hidden]` stands for a credential, and for the end of a very long value. */
  readonly input: Readonly<Record<string, unknown>>
}

/** What `guard` takes beside a grant. Each is optional. */
export interface GuardOptions<Id extends string = string, Asked extends AnyRequest = ApprovalRequest<Id>> {
  /** Answers for `confirm`, in place of the host's own way to ask. Only `true` lets the call run. */
  readonly approve?: ((request: Asked) => boolean | PromiseLike<boolean>) | undefined
  /** Where `paths` and `files` start from. The process's working directory by default. */
  readonly cwd?: string | undefined
  /** Where the session's history is kept. Without one, a tool under a history rule is refused. */
  readonly ledger?: Ledger | undefined
  /** Gets one event for each call. If it fails, that is reported once and changes no verdict. */
  readonly onDecision?: ((event: DecisionEvent<Id, Asked["agent"]>) => unknown) | undefined
  /** The policy's by default. */
  readonly mode?: Mode | undefined
}

/** Sees each call of a session, once. Whatever takes a grant takes one of these. */
export interface Guard<Id extends string = string, Types extends GrantTypes = GrantTypes> {
  /** The grant as it stands now. */
  grant(): Grant<Id, Types>
  /** With `"observe"`, show every tool, whatever the grant holds. */
  readonly mode: Mode
  /**
   * Judges a call that is about to run, asks `approve` if it must, counts the call and reports it. With no `approve`
   * it may answer `"confirm"`, which counts nothing: ask again with `approved` once a person has agreed.
   */
  admit(call: Call<Id>): Promise<Decision>
  /** Tells how an admitted call ended. An `until` rule waits for one that succeeded. */
  settle(call: Call<Id>, outcome: { readonly ok: boolean }): Promise<void>
}
