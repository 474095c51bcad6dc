import type { Merged } from "../runtime/argument-types.js"
import type { Role } from "./role.js"
import type { Starts, ToolSource } from "./source-types.js"

type Id<Server, Name extends string> = Server extends string ? `${Server}.${Name}` : Name
type Types<Source extends ToolSource> = NonNullable<Source["~types"]>
type KeysOf<Each> = Each extends unknown ? keyof Each & string : never
type At<Each, Key> = Each extends unknown ? Each[Key & keyof Each] & string : never

export type IdOf<Source> = Source extends ToolSource ? Id<Source["server"], Types<Source>["name"]> : never

type Tagged<Source, Tag> = Source extends ToolSource
  ? Id<Source["server"], At<Types<Source>["tags"], Tag>>
  : never

/** The ids of the tools that start agents. */
export type StartersOf<Source> = Tagged<Source, Starts>

type ById<Server, Inputs> = {
  [Name in keyof Inputs as Id<Server, `${Name & (string | number)}`>]: Inputs[Name]
}

/** The inputs of all sources' tools, by id. */
export type InputsOf<Source> = Merged<
  Source extends ToolSource ? ById<Source["server"], Types<Source>["inputs"]> : never
>

/** Not by `keyof Inputs`, which tsc works out anew each time. */
export type InputAt<Inputs, Tool> = (Inputs & Record<string, unknown>)[Tool & string]

declare const typo: unique symbol

/** No value has this type. After a wrong name, inference falls back to the whole constraint, and so to this. */
type Typo = string & { readonly [typo]: true }

/** Every tool that a policy knows, and the way to make roles of them. */
export interface Registry<Source extends ToolSource = ToolSource, Ids extends string = string> {
  readonly sources: readonly Source[]
  /** Ids, and servers as `name.*`, that are gone. */
  readonly retired: readonly string[]
  readonly all: Role<Ids>
  /** Every tool that is tagged `read` or `readOnlyHint`. */
  readonly readOnly: Role<Tagged<Source, "read" | "readOnlyHint">>
  /** A role of these current ids. */
  role<const Listed extends Ids | Typo = never>(
    ids: readonly Listed[],
  ): Typo extends Listed ? Role<Ids, never> : Role<Listed>
  /** Every tool of one server. */
  server<Name extends (Source["server"] & string) | Typo>(
    name: Name,
  ): Typo extends Name ? Role<Ids, never> : Role<IdOf<Extract<Source, { readonly server: Name }>>>
  /** Every tool with this tag. */
  tagged<Tag extends KeysOf<Types<Source>["tags"]> | Typo>(
    tag: Tag,
  ): Typo extends Tag ? Role<Ids, never> : Role<Tagged<Source, Tag>>
  /** A role from unchecked strings: ids, spellings, aliases and whole servers. */
  parse(data: unknown): Role<Ids, never>
}
