// What tsc checks of a policy. Each type here is the type that a field must have, given what was written
// there: the plain one if all is well, and otherwise a sentence, which no role or list is assignable to.
// definePolicy repeats every check on the values.

import type { StartersOf } from "../registry/registry-types.js"
import type { Certain, Role } from "../registry/role.js"
import type { Sandbox } from "../runtime/policy-data.js"
import type { CheckedLimits, Or, Scope, Sites, Summable, Text } from "./limit-types.js"
import type { AgentSpec, RuleSpec } from "./policy.js"

type Field<Spec, Key extends string> = Spec extends { readonly [K in Key]: infer Value } ? Value : never
type Items<List> = List extends readonly (infer Item)[] ? Item : never

type IdsIn<R> = R extends { readonly tools: readonly (infer Id extends string)[] } ? Id : never
type SureIn<R> = R extends { readonly "~exact"?: [infer Exact] } ? Certain<IdsIn<R>, Exact> : never

type Foreign<R, Ids> = [IdsIn<R>] extends [Ids]
  ? never
  : string extends IdsIn<R>
    ? never
    : `tool '${Exclude<IdsIn<R>, Ids>}' is not in the registry of this policy`

type UnknownKeys<Spec, Known> = {
  readonly [Key in Exclude<keyof Spec, Known>]: `unknown key '${Text<Key>}'`
}

type Binds<Rule, Name> = Rule extends { readonly for: readonly (infer Named)[] }
  ? Name extends Named
    ? Rule
    : never
  : Rule
type Because<Rule> = Rule extends { readonly because: infer Why extends string } ? `: ${Why}` : ""
type Indirect<Rule> = Rule extends { readonly direct: infer Direct }
  ? [Direct] extends [false]
    ? Rule
    : never
  : Rule

/** Those of `Held` that a rule is sure to forbid. */
type Forbidden<Rule, Held> = Rule extends { readonly only: infer Allowed }
  ? Exclude<Held, IdsIn<Allowed>> & string
  : Held & SureIn<Field<Rule, "never">>

type Broken<Rule, Held, Who extends string> = Rule extends unknown
  ? `${Who} '${Forbidden<Rule, Held>}', which a rule forbids${Because<Rule>}`
  : never

type Next<Spec> = Items<Field<Spec, "subagents">> | Items<Field<Spec, "reaches">>
type Reach<Agents, Frontier, Seen = never> = [Frontier] extends [never]
  ? Seen
  : Reach<Agents, Exclude<Next<Agents[Frontier & keyof Agents]>, Seen | Frontier>, Seen | Frontier>
type Starts<Spec, Source> = [Items<Field<Spec, "subagents">>] extends [never] ? never : StartersOf<Source>
type Ceiling<Spec, Source> =
  SureIn<Field<Spec, "role">> | SureIn<Field<Spec, "mayEnable">> | Starts<Spec, Source>

type BrokenThrough<Agents, Source, Rule, Name extends string, Other> = Other extends keyof Agents
  ? Broken<Rule, Ceiling<Agents[Other], Source>, `agent '${Name}' reaches '${Text<Other>}', and that holds`>
  : never

type RoleField<R, Ids extends string, Rule, Name extends string> = Or<
  Foreign<R, Ids> | Broken<Rule, SureIn<R>, `agent '${Name}' holds`>,
  Role
>

type AgentList<List, Agents, Source, Rule, Name extends string, Own = never> = Or<
  Own | BrokenThrough<Agents, Source, Indirect<Rule>, Name, Reach<Agents, Items<List>>>,
  readonly `${keyof Agents & (string | number)}`[]
>

type LimitsField<Spec, Key extends string, Source, In extends Scope> = CheckedLimits<
  Field<Spec, Key>,
  In,
  IdsIn<Field<Spec, "role"> | Field<Spec, "mayEnable">> | Starts<Spec, Source>,
  Ceiling<Spec, Source>
>

/** `Rule` is the rules that bind this agent. As an interface, a field costs nothing until it is written. */
interface CheckedAgent<Spec, Name extends string, Agents, Rule, Source, In extends Scope>
  extends Pick<AgentSpec, "agentFile"> {
  /** Its tools by default. */
  readonly role: RoleField<Field<Spec, "role">, In["ids"], Rule, Name>
  /** Further tools that a level may enable. With `role` this is its ceiling: it never holds more. */
  readonly mayEnable?: RoleField<Field<Spec, "mayEnable">, In["ids"], Rule, Name>
  /** The agents it may start. Adds the tool that starts them to its role. Each runs on its own grant. */
  readonly subagents?: AgentList<
    Field<Spec, "subagents">,
    Agents,
    Source,
    Rule,
    Name,
    Broken<Rule, Starts<Spec, Source>, `agent '${Name}' holds`>
  >
  /** Agents it sets to work in some other way. Grants nothing; counts for rules and reports. */
  readonly reaches?: AgentList<Field<Spec, "reaches">, Agents, Source, Rule, Name>
  /** Those of its tools that need approval on each call. */
  readonly confirm?: Or<Foreign<Field<Spec, "confirm">, In["ids"]>, Role>
  /** Globs for the tools that read, write and search files. */
  readonly files?: AgentSpec["files"] &
    UnknownKeys<Or<Field<Spec, "files">, unknown>, "read" | "write" | "except">
  /** What its commands may do beyond `files`. `"external"` says that you confine the process yourself. */
  readonly sandbox?:
    | "external"
    | (object & Sandbox & UnknownKeys<Or<Extract<Field<Spec, "sandbox">, object>, unknown>, keyof Sandbox>)
  /** What arguments may be, by tool and argument. `"*"` is every tool that has the argument. */
  readonly limits?: LimitsField<Spec, "limits", Source, In>
  /** Shaped like `limits`. A call of such a tool that does not pass needs approval. */
  readonly confirmUnless?: LimitsField<Spec, "confirmUnless", Source, In>
}

/**
 * While it completes a key, the editor infers nothing from the argument, and offers the keys of `Shape`. Nor does
 * tsc's first pass over a policy with limits, so `Shape` must take any object, or a mistake would lose its sentence.
 */
type WhileTyping<Inferred, Shape> = unknown extends Inferred ? Shape : unknown

/** In that first pass no agent is known yet. */
export type AgentName<Agents> = unknown extends Agents ? string : Text<keyof Agents>

/** Gives `Shape` as the expected type while `Inferred` is being inferred, and checks nothing after. */
type WhileInferring<Inferred, Shape> = [Inferred] extends [never] ? Shape : NonNullable<unknown>

/** An agent that is only roles which no rule touches, beside its keys. Most are, and this test is cheap. */
type Harmless<Free extends string> = [{ role: Role<Free>; mayEnable?: Role<Free> }, "role" | "mayEnable"]

type EachAgent<Agents, Rule, Source, In extends Scope, Plain> = {
  readonly [Name in keyof Agents]: [Agents[Name], keyof Agents[Name]] extends Plain
    ? unknown
    : keyof Agents[Name] extends keyof AgentSpec
      ? CheckedAgent<Agents[Name], Text<Name>, Agents, Binds<Rule, Text<Name>>, Source, In>
      : AgentSpec & UnknownKeys<Agents[Name], keyof AgentSpec>
}

type Banned<Rule, Ids> = Rule extends { readonly only: unknown }
  ? Forbidden<Rule, Ids>
  : SureIn<Field<Rule, "never">>

interface AgentSites<In extends Scope> {
  readonly [agent: string]: {
    readonly limits?: Sites<In, In["ids"]>
    readonly confirmUnless?: Sites<In, In["ids"]>
  }
}

export type CheckedAgents<Agents, Rules, Source, In extends Scope> = WhileTyping<
  Agents,
  Record<string, CheckedAgent<unknown, string, Record<string, unknown>, never, Source, In> | object>
> &
  WhileInferring<Agents, AgentSites<In>> &
  EachAgent<Agents, Items<Rules>, Source, In, Harmless<Exclude<In["ids"], Banned<Items<Rules>, In["ids"]>>>>

type OwnRole<Rule, Key extends string, In extends Scope> = Or<Foreign<Field<Rule, Key>, In["ids"]>, Role>
type Guarded<Rule> = Field<Rule, "deny"> | Field<Rule, "confirm">

interface RuleFields<Rule, Name extends string, In extends Scope>
  extends Pick<RuleSpec<Name>, "for" | "because" | "direct" | "atMost"> {
  /** No agent has one of these in its ceiling, or gets to an agent that has. */
  readonly never?: OwnRole<Rule, "never", In>
  /** The same for every tool that is not one of these. */
  readonly only?: OwnRole<Rule, "only", In>
  /** No agent gets to a tool from every one of these roles. */
  readonly neverTogether?: Or<Foreign<Items<Field<Rule, "neverTogether">>, In["ids"]>, readonly Role[]>
  /** The tools that `atMost` counts. */
  readonly of?: OwnRole<Rule, "of", In>
  /** The argument whose total `atMost` bounds, in place of the number of calls. */
  readonly sum?: Summable<Field<Rule, "sum">, In["inputs"], SureIn<Field<Rule, "of">>>
  /** The tools in `deny` are refused until a call of one of these has succeeded. */
  readonly until?: OwnRole<Rule, "until", In>
  /** Once a call of one of these is admitted, those in `deny` are refused, or those in `confirm` need approval. */
  readonly after?: OwnRole<Rule, "after", In>
  readonly deny?: OwnRole<Rule, "deny", In>
  readonly confirm?: OwnRole<Rule, "confirm", In>
  /** Shaped like `limits`. A call that passes is exempt from `after`. */
  readonly unless?: CheckedLimits<
    Field<Rule, "unless">,
    In,
    IdsIn<Guarded<Rule>>,
    SureIn<Guarded<Rule>>,
    IdsIn<Guarded<Rule>>
  >
}

type Needs<Rule, Key extends string, Other, Sentence> =
  Rule extends Record<Key, unknown>
    ? [keyof Rule & Other] extends [never]
      ? Record<Key, Sentence>
      : unknown
    : unknown

type Incomplete<Rule> = Needs<Rule, "atMost", "of", { error: "atMost needs of" }> &
  Needs<Rule, "until", "deny", { error: "until needs deny" }> &
  Needs<Rule, "after", "deny" | "confirm", { error: "after needs either deny or confirm" }>

export type CheckedRules<Rules, Agents, In extends Scope> = WhileTyping<
  Rules,
  readonly (RuleFields<unknown, string, In> | object)[]
> &
  WhileInferring<Rules, readonly { readonly unless?: Sites<In, In["ids"]> }[]> & {
    readonly [At in keyof Rules]: unknown extends Rules[At]
      ? unknown
      : RuleFields<Rules[At], AgentName<Agents>, In> &
          UnknownKeys<Rules[At], keyof RuleSpec> &
          Incomplete<Rules[At]>
  }
