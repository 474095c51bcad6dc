// What tsc checks of `limits`, `confirmUnless` and a rule's `unless`. `read-limits.ts` does the same on values.
// Where a type says too little, such as a limit typed as `Limit`, the check is left to the values.

import type { Limit } from "../limits/all.js"
import type { Site, Standing } from "../limits/completion-types.js"
import type { NamesIn } from "../registry/input-types.js"
import type { InputAt, InputsOf } from "../registry/registry-types.js"
import type { ItemOf, KeysFor, TypeName, ValueAt } from "../runtime/argument-types.js"
import type { FromContext } from "../runtime/context.js"

export type Text<Key> = `${Key & (string | number)}`
export type Or<Fault, Plain> = [Fault] extends [never] ? Plain : Fault

/** What a policy's limits are held to. `inputs` is by tool id. */
export interface Scope {
  readonly ids: string
  readonly inputs: unknown
  readonly context: unknown
}

export interface ScopeOf<Source, Ids extends string, Context> {
  readonly ids: Ids
  readonly inputs: InputsOf<Source>
  readonly context: Context
}

type StringKind = "commands" | "paths" | "domains" | "emails"

type Misfit<Kind, Wanted extends string, Value, Name> =
  Wanted extends TypeName<Value>
    ? never
    : `this ${Text<Kind>}() takes the type ${Wanted}, but '${Text<Name>}' has the type ${TypeName<Value>}`

type ContextFault<Given, Context, Wanted extends string, Name> =
  Given extends FromContext<infer Key>
    ? string extends Key | keyof Context
      ? never
      : Key extends KeysFor<Context, Wanted>
        ? never
        : Key extends keyof Context
          ? `'${Text<Name>}' needs the type ${Wanted}, but the context's '${Key}' has the type ${Text<Context[Key]>}`
          : `unknown context key '${Key}'`
    : never

type OneOfFault<Given, Item, Name, Context> = Given extends readonly (infer Each)[]
  ? string | number | boolean extends Each
    ? never
    : Misfit<"oneOf", TypeName<Each>, Item, Name>
  : ContextFault<Given, Context, TypeName<Item>, Name>

type FieldFault<Inner, Item, Name, Context, Field> = Field extends keyof Inner
  ? Text<Field> extends NamesIn<Item>
    ? Fault<Inner[Field], ValueAt<Item, Field>, `${Text<Name>}.${Text<Field>}`, Context>
    : `unknown field '${Text<Field>}' of '${Text<Name>}'`
  : never

type FieldsFault<Inner, Item, Name, Context> = string extends keyof Inner
  ? never
  : [keyof Inner] extends [never]
    ? "fields() names no field"
    : FieldFault<Inner, Item, Name, Context, keyof Inner>

type Objects<Value> = unknown extends Value ? unknown : Extract<Value, object>

/** What is wrong with this limit on an argument that takes `Value`. */
type Fault<Given, Value, Name, Context> = Limit extends Given
  ? never
  : Given extends { readonly range: infer Bounds }
    ? Or<Misfit<"range", "number", Value, Name>, ContextFault<Bounds[keyof Bounds], Context, "number", Name>>
    : Given extends { readonly oneOf: infer Values }
      ? OneOfFault<Values, ItemOf<Value>, Name, Context>
      : Given extends { readonly optional: infer Inner }
        ? Fault<Inner, Value, Name, Context>
        : Given extends { readonly fields: infer Inner }
          ? Or<
              Misfit<"fields", "object", ItemOf<Value>, Name>,
              FieldsFault<Inner, Objects<ItemOf<Value>>, Name, Context>
            >
          : [keyof Given & StringKind] extends [never]
            ? Given extends Limit
              ? never
              : "expected a limit, such as oneOf([...])"
            : Or<
                Misfit<keyof Given & StringKind, "string", ItemOf<Value>, Name>,
                ContextFault<Given[keyof Given & StringKind], Context, "string", Name>
              >

type OnTool<Given, Tool, Input, Context> = {
  readonly [Name in keyof Given]: Text<Name> extends NamesIn<Input>
    ? Or<Fault<Given[Name], ValueAt<Input, Name>, Name, Context>, Limit>
    : `unknown argument '${Text<Name>}' of tool '${Text<Tool>}'`
}

/** Each tool's type for an argument, boxed, so that a string here and a number there are judged apart. */
type TypesAt<Inputs, Tools, Name> = Boxed<InputAt<Inputs, Tools>, Name>
type Boxed<Input, Name> = unknown extends Input ? [unknown] : BoxedEach<Input, Name>
type BoxedEach<Input, Name> = Input extends unknown
  ? Name extends keyof Input
    ? [Input[Name]]
    : never
  : never
type FaultInAny<Given, Box, Name, Context> = Box extends [infer Value]
  ? Fault<Given, Value, Name, Context>
  : never

type OnEveryTool<Given, Held, Sure, In extends Scope> = {
  readonly [Name in keyof Given]: [TypesAt<In["inputs"], Held, Name>] extends [never]
    ? `none of these tools has the argument '${Text<Name>}'`
    : Or<
        FaultInAny<Given[Name], Or<TypesAt<In["inputs"], Sure, Name>, [unknown]>, Name, In["context"]>,
        Limit
      >
}

type ArgumentsOf<Inputs> = {
  [Tool in keyof Inputs]: Exclude<NamesIn<Inputs[Tool]>, Wide<NamesIn<Inputs[Tool]>>>
}[keyof Inputs]
type Wide<Names> = string extends Names ? string : never

/** Every tool and argument, for the editor to offer. */
type AnyLimits<In extends Scope> = {
  readonly [Tool in In["ids"] | "*"]?: Tool extends "*"
    ? { readonly [Name in ArgumentsOf<In["inputs"]>]?: Limit } & Readonly<Record<string, Limit | undefined>>
    : { readonly [Name in NamesIn<InputAt<In["inputs"], Tool>>]?: Limit }
}

/** `"*"` stands for the tools `Held`, among which `Sure` are sure to be. Only `Named` may be named. */
export type CheckedLimits<Given, In extends Scope, Held, Sure, Named = string> = [Given] extends [never]
  ? AnyLimits<In>
  : string extends keyof Given
    ? AnyLimits<In>
    : object & {
        readonly [Tool in keyof Given]: Tool extends "*"
          ? object & OnEveryTool<Given[Tool], Held, Sure, In>
          : Text<Tool> extends In["ids"]
            ? Text<Tool> extends Named
              ? object & OnTool<Given[Tool], Tool, InputAt<In["inputs"], Text<Tool>>, In["context"]>
              : `the rule does not restrict '${Text<Tool>}'`
            : `unknown tool '${Text<Tool>}'`
      }

type NotNumeric<Inputs, Tool, Name> = Tool extends unknown
  ? "number" extends TypeName<ValueAt<InputAt<Inputs, Tool>, Name>>
    ? never
    : Tool
  : never
type NumericAmong<Inputs, Tools, Name> = Name extends unknown
  ? [NotNumeric<Inputs, Tools, Name>] extends [never]
    ? Name
    : never
  : never

/** The type of `sum`: a numeric argument of each of these tools. */
export type Summable<Given, Inputs, Tools> = string extends Given
  ? string
  : [Given] extends [NumericAmong<Inputs, Tools, Given>]
    ? string
    : Or<
        NumericAmong<Inputs, Tools, ArgumentsOf<Pick<Inputs, Tools & keyof Inputs>>>,
        `'${Text<Given>}' is no numeric argument of '${Text<NotNumeric<Inputs, Tools, Given>>}'`
      >

/**
 * Where each limit stands, for the editor. It is read while `Key` is still a type parameter, so that it takes any name.
 */
export type Sites<In extends Scope, Key extends string> = {
  readonly [Tool in Key]?: {
    readonly [Name in Key]?: Standing<Site<ValueOn<In["inputs"], Tool, Name>, In["context"]>>
  }
}
type ValueOn<Inputs, Tool, Name> = ValueAt<InputAt<Inputs, Tool>, Name>
