// From the types of arguments as data to TypeScript's.

interface Scalars {
  readonly string: string
  readonly number: number
  readonly boolean: boolean
}

/** The values of an `ArgumentType`. Data does not say which fields are required, so any may be absent or null. */
export type ValueOf<Type> = Type extends keyof Scalars
  ? Scalars[Type]
  : Type extends { readonly list: infer Item }
    ? readonly ValueOf<Item>[]
    : Type extends { readonly fields: infer Fields }
      ? string extends keyof Fields
        ? unknown
        : { readonly [Name in keyof Fields]?: ValueOf<Fields[Name]> | null }
      : unknown

/**
 * The input of a tool with these types. `Untyped` names further arguments. The test on `Types` keeps this alias
 * out of a user's declaration files, which could not import it.
 */
export type InputFrom<Types, Optional, Untyped extends string = never> = Types extends unknown
  ? {
      readonly [Name in keyof Types | Untyped]: Name extends keyof Types
        ? ValueOf<Types[Name]> | (Name extends Optional ? null | undefined : never)
        : unknown
    }
  : never

/** The values of a context with these types. */
export type ContextFrom<Types> = string extends keyof Types
  ? unknown
  : [keyof Types] extends [never]
    ? Readonly<Record<string, never>>
    : {
        readonly [Key in keyof Types]: Types[Key] extends "string[]" ? readonly string[] : ValueOf<Types[Key]>
      }

/** An intersection of records, from their union. A union of parameters is inferred as an intersection. */
export type Merged<Each> = (Each extends unknown ? (each: Each) => void : never) extends (
  all: infer All,
) => void
  ? All
  : never

export type ValueAt<Input, Name> = unknown extends Input
  ? unknown
  : Input extends unknown
    ? Name extends keyof Input
      ? Input[Name]
      : never
    : never

export type ItemOf<Value> = Value extends readonly (infer Item)[] ? Item : Value

export type TypeName<Value> = unknown extends Value
  ? string
  : Value extends string
    ? "string"
    : Value extends number
      ? "number"
      : Value extends boolean
        ? "boolean"
        : Value extends readonly unknown[]
          ? "list"
          : Value extends object
            ? "object"
            : never

type ItemName<Declared> = Declared extends "string[]" ? "string" : Declared & string
export type KeysFor<Context, Wanted> = {
  [Key in keyof Context]: ItemName<Context[Key]> extends Wanted ? `${Key & (string | number)}` : never
}[keyof Context] &
  string
