// What tsc checks of a policy. Each type here is the type that a field must have, given what was written
// there: the plain one if all is well, and otherwise a sentence, which no role or list is assignable to.
// definePolicy repeats every check on the values.

import type { Limit } from "../limits/all.js"
import type { ArgsOf, StartersOf } from "../registry/registry-types.js"
import type { Certain, Role } from "../registry/role.js"
import type { Sandbox } from "../runtime/policy-data.js"
import type { AgentSpec, RuleSpec } from "./policy.js"

type Field<Spec, Key extends string> = Spec extends { readonly [K in Key]: infer Value } ? Value : never
type Items<List> = List extends readonly (infer Item)[] ? Item : never
type Text<Key> = `${Key & (string | number)}`
type Or<Fault, Plain> = [Fault] extends [never] ? Plain : Fault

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
  readonly Text<keyof Agents>[]
>

type LimitsField<Limits, Source, Ids extends string> = {
  readonly [Tool in Ids]?: { readonly [Argument in ArgsOf<Source, Tool>]?: Limit }
} & {
  readonly [Tool in keyof Limits]: Tool extends Ids
    ? {
        readonly [Argument in Exclude<
          keyof Limits[Tool],
          ArgsOf<Source, Tool>
        >]: `unknown argument '${Text<Argument>}' of tool '${Tool}'`
      }
    : `unknown tool '${Text<Tool>}'`
}

/** `Rule` is the rules that bind this agent. As an interface, a field costs nothing until it is written. */
interface CheckedAgent<Spec, Name extends string, Agents, Rule, Source, Ids extends string>
  extends Pick<AgentSpec, "agentFile"> {
  /** Its tools by default. */
  readonly role: RoleField<Field<Spec, "role">, Ids, Rule, Name>
  /** Further tools that a level may enable. With `role` this is its ceiling: it never holds more. */
  readonly mayEnable?: RoleField<Field<Spec, "mayEnable">, Ids, Rule, Name>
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
  readonly confirm?: Or<Foreign<Field<Spec, "confirm">, Ids>, Role>
  /** Globs for the tools that read, write and search files. */
  readonly files?: AgentSpec["files"] &
    UnknownKeys<Or<Field<Spec, "files">, unknown>, "read" | "write" | "except">
  /** What its commands may do beyond `files`. `"external"`: you confine the process yourself. */
  readonly sandbox?:
    | "external"
    | (Sandbox & UnknownKeys<Or<Exclude<Field<Spec, "sandbox">, string>, unknown>, keyof Sandbox>)
  /** What arguments may be, by tool and argument. */
  readonly limits?: LimitsField<Or<Field<Spec, "limits">, unknown>, Source, Ids>
}

/** While it completes a key, the editor infers nothing from the argument, and offers the keys of `Shape`. */
type WhileTyping<Inferred, Shape> = unknown extends Inferred ? Shape : unknown

/** An agent that is only roles which no rule touches, beside its keys. Most are, and this test is cheap. */
type Harmless<Free extends string> = [{ role: Role<Free>; mayEnable?: Role<Free> }, "role" | "mayEnable"]

type EachAgent<Agents, Rule, Source, Ids extends string, Plain> = {
  readonly [Name in keyof Agents]: [Agents[Name], keyof Agents[Name]] extends Plain
    ? unknown
    : keyof Agents[Name] extends keyof AgentSpec
      ? CheckedAgent<Agents[Name], Text<Name>, Agents, Binds<Rule, Text<Name>>, Source, Ids>
      : AgentSpec & UnknownKeys<Agents[Name], keyof AgentSpec>
}

type Banned<Rule, Ids> = Rule extends { readonly only: unknown }
  ? Forbidden<Rule, Ids>
  : SureIn<Field<Rule, "never">>

export type CheckedAgents<Agents, Rules, Source, Ids extends string> = WhileTyping<
  Agents,
  Record<string, CheckedAgent<unknown, string, Record<string, unknown>, never, Source, Ids>>
> &
  EachAgent<Agents, Items<Rules>, Source, Ids, Harmless<Exclude<Ids, Banned<Items<Rules>, Ids>>>>

type CheckedRule<Rule, Name extends string, Ids> = Omit<
  RuleSpec<Name>,
  "never" | "only" | "neverTogether"
> & {
  /** No agent has one of these in its ceiling, or gets to an agent that has. */
  readonly never?: Or<Foreign<Field<Rule, "never">, Ids>, Role>
  /** The same for every tool that is not one of these. */
  readonly only?: Or<Foreign<Field<Rule, "only">, Ids>, Role>
  /** No agent gets to a tool from every one of these roles. */
  readonly neverTogether?: Or<Foreign<Items<Field<Rule, "neverTogether">>, Ids>, readonly Role[]>
} & UnknownKeys<Rule, keyof RuleSpec>

export type CheckedRules<Rules, Agents, Ids> = WhileTyping<Rules, readonly RuleSpec[]> & {
  readonly [At in keyof Rules]: CheckedRule<Rules[At], Text<keyof Agents>, Ids>
}
