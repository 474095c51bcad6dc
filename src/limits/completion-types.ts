// Lets an editor complete a context key or a field inside a limit. The policy says where a limit stands by the type
// that it should have; the limit's function infers that as `At`, and offers what fits there to its own argument.
// Nothing here accepts or refuses anything.

import type { ItemOf, KeysFor, TypeName, ValueAt } from "../runtime/argument-types.js"

/** The type of the argument that a limit is on, and the policy's `context`. */
export interface Site<Value = unknown, Context = unknown> {
  readonly value: Value
  readonly context: Context
}

export interface Standing<At> {
  readonly "~at"?: At
}

/** Always `Limit`. The other branch is there to be inferred to. */
export type Placed<Limit, At> = [At] extends [never] ? Limit & Standing<At> : Limit

/**
 * The result of an overload that nobody can call. tsc puts off a call of a function that may return a function until
 * it has inferred what it can from the rest, which here is the registry and the context.
 */
export type PutOff<Any> = () => Any

declare const offer: unique symbol

/** No value has this type. */
type Offer<Shape> = Shape & { readonly [offer]: never }

export type OfferKeys<At extends Site, Type = TypeName<ItemOf<At["value"]>>> = Offer<{
  readonly fromContext: KeysFor<At["context"], Type>
}>
export type OfferWithin<At> = Offer<Standing<At>>
export type OfferFields<At extends Site, Item = NonNullable<ItemOf<At["value"]>>> = Offer<{
  readonly [Name in keyof Item]: Standing<Site<ValueAt<Item, Name>, At["context"]>>
}>
