import type { ContextFrom, InputFrom, Merged } from "./argument-types.js"
import type { Grant } from "./grant.js"
import type { PolicyData } from "./policy-data.js"

type IdsOf<Source> = Source extends { readonly tools: infer Tools } ? keyof Tools & string : never
type Spelled<Source, Id> = Source extends { readonly tools: infer Tools }
  ? Tools[Id & keyof Tools] & string
  : never
type SubagentsOf<Agent> = Agent extends { readonly subagents: readonly (infer Name)[] } ? Name : never

type Source<Policy extends PolicyData> = Policy["sources"][number]
type Held<
  Policy extends PolicyData,
  Name extends keyof Policy["agents"],
> = Policy["agents"][Name]["tools"][number]

type ItemsAt<Lists, Id> = Id extends keyof Lists ? Lists[Id][number & keyof Lists[Id]] : never
type InputsIn<Source> = Source extends { readonly types: infer Types }
  ? { readonly [Id in keyof Types]: InputFrom<Types[Id], ItemsAt<Field<Source, "optional">, Id>> }
  : never
type Field<Data, Key extends string> = Data extends Record<Key, infer Value> ? Value : Record<never, never>

/** The agents, context and inputs of a generated module, as types. */
export interface GeneratedTypes<Policy extends PolicyData> {
  readonly agent: `${keyof Policy["agents"] & (string | number)}`
  readonly context: ContextFrom<Field<Policy, "context">>
  readonly inputs: Merged<InputsIn<Source<Policy>>>
}

/** A grant whose lists have the literal types of a generated module. */
export interface GeneratedGrant<Policy extends PolicyData, Name extends keyof Policy["agents"]>
  extends Omit<Grant<IdsOf<Source<Policy>>, GeneratedTypes<Policy>>, "subagents"> {
  readonly name: `${Name & (string | number)}`
  readonly tools: readonly (Held<Policy, Name> & IdsOf<Source<Policy>>)[]
  readonly allowed: readonly Spelled<Source<Policy>, Held<Policy, Name>>[]
  readonly disallowed: readonly Spelled<Source<Policy>, Exclude<IdsOf<Source<Policy>>, Held<Policy, Name>>>[]
  readonly subagents: {
    readonly [Child in SubagentsOf<Policy["agents"][Name]> & keyof Policy["agents"]]: GeneratedGrant<
      Policy,
      Child
    >
  }
}

/** The `agents` of a generated module. */
export type GeneratedGrants<Policy extends PolicyData> = {
  readonly [Name in keyof Policy["agents"]]: GeneratedGrant<Policy, Name>
}
