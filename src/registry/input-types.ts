// The type of a tool's input, from whatever declares the tool: `unknown` where its arguments are unknown.

import type { InputFrom, ValueOf } from "../runtime/argument-types.js"

/** A framework's tool, or a schema. `foreign-tool.ts` reads the same shapes. */
export type ForeignTool =
  | { readonly inputSchema: unknown }
  | { readonly parameters: unknown }
  | { readonly schema: unknown }
  | { readonly input_schema: unknown }
  | { readonly "~standard": unknown }
  | { readonly jsonSchema: unknown }
  | { readonly type: string }

export type InputOf<Tool> = Tool extends ForeignTool
  ? Known<ForeignInput<Tool>>
  : Tool extends { readonly types: infer Types }
    ? InputFrom<Types, Listed<Tool, "optional">, Listed<Tool, "args">>
    : Tool extends { readonly args: readonly (infer Name extends string)[] }
      ? { readonly [Each in Name]?: unknown }
      : unknown

/** The names of an input's arguments, or of an object's fields: `string` where they are unknown. */
export type NamesIn<Input> = unknown extends Input
  ? string
  : Input extends unknown
    ? `${keyof Input & (string | number)}`
    : never

export type Listed<Spec, Field extends string> = Spec extends {
  readonly [Key in Field]: readonly (infer Item)[]
}
  ? Item & string
  : never

/** `any` would switch checks off further on, and a tool that takes a bare string has no named arguments. */
type Known<Input> = unknown extends Input
  ? unknown
  : [Input] extends [never]
    ? unknown
    : Input extends object
      ? // zod 4 types an empty object as a record of any keys.
        [Input[keyof Input]] extends [never]
        ? Record<never, never>
        : Input
      : unknown

type ForeignInput<Tool> = Tool extends { readonly "~standard": unknown }
  ? SchemaInput<Tool>
  : Tool extends { readonly inputSchema: infer Schema }
    ? SchemaInput<Carrier<Schema>>
    : // The type of an OpenAI Agents tool keeps its input only here.
      Tool extends {
          readonly parameters: unknown
          needsApproval(context: never, input: infer Input): unknown
        }
      ? Input
      : Tool extends
            | { readonly schema: infer Schema }
            | { readonly parameters: infer Schema }
            | { readonly input_schema: infer Schema }
        ? SchemaInput<Schema>
        : SchemaInput<Tool>

/** The AI SDK types a tool's schema as a union of every kind that it takes, of which its own keeps the input. */
type Carrier<Schema> = [Extract<Schema, Wrapped>] extends [never] ? Schema : Extract<Schema, Wrapped>
type Wrapped<Input = unknown> = { readonly _type: Input; readonly jsonSchema: unknown }

type SchemaInput<Schema> = Schema extends { readonly "~standard": { readonly types?: infer Types } }
  ? NonNullable<Types> extends { readonly input: infer Input }
    ? Input
    : unknown
  : Schema extends Wrapped<infer Input> | (() => Wrapped<infer Input>)
    ? Input
    : Schema extends Readonly<Record<string, { readonly "~standard": unknown }>>
      ? { readonly [Name in keyof Schema]: SchemaInput<Schema[Name]> }
      : JsonValue<Schema>

/** Of a JSON Schema that is written in place. References and unions are read only on values. */
type JsonValue<Schema> = [keyof Schema & ("$ref" | "allOf" | "anyOf" | "oneOf")] extends [never]
  ? Schema extends { readonly properties: infer Fields }
    ? [keyof Fields] extends [never]
      ? unknown
      : { readonly [Name in keyof Fields]?: JsonValue<Fields[Name]> }
    : Schema extends { readonly type: "array"; readonly items: infer Item }
      ? readonly JsonValue<Item>[]
      : Schema extends { readonly type: infer Kind }
        ? ValueOf<Kind extends "integer" ? "number" : Kind>
        : unknown
  : unknown
