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

/** The input of a tool with these types. `Untyped` names further arguments. */
export type InputFrom<Types, Optional, Untyped extends string = never> = {
  readonly [Name in Exclude<keyof Types, Optional>]: ValueOf<Types[Name]>
} & {
  readonly [Name in (keyof Types & Optional) | Exclude<Untyped, keyof Types>]?: Name extends keyof Types
    ? ValueOf<Types[Name]> | null
    : unknown
}
