// tsc prints the whole type of an argument that does not fit, which for a set of tools fills a screen. So a wrong
// name is told through the type of `this`, where the message is all that there is to print.

/** The `this` of a function whose arguments have these names, which the registry lacks. */
export type Registered<Unknown> = [Unknown] extends [never]
  ? unknown
  : `${Unknown & string} is not in the registry`

/** The keys of a record that are none of `Names`. A key that tsc does not know is judged at run time. */
export type UnknownKeys<Given, Names> = keyof {
  [Name in keyof Given as string extends Name ? never : Exclude<Name, Names>]: unknown
}
