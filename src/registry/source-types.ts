import type { ArgumentType } from "../runtime/policy-data.js"
import type { ForeignTool, InputOf, Listed, NamesIn } from "./input-types.js"

type Arguments<Name extends string> = Name | readonly Name[]

/** The arguments of a tool that `files` and `subagents` bind. `{}` says that it touches no file. */
export interface Does<Argument extends string = string> {
  /** A path whose contents it shows. */
  readonly reads?: Arguments<Argument>
  /** A path that it creates, changes, moves or removes. */
  readonly writes?: Arguments<Argument>
  /** A folder, from anywhere below which it may show something. */
  readonly searches?: Arguments<Argument>
  /** A search's pattern, if that can lead out of the folder. */
  readonly globs?: Arguments<Argument>
  /** A command line that it runs in bash or zsh. */
  readonly shell?: Arguments<Argument>
  /** The name of an agent that it starts. */
  readonly starts?: Arguments<Argument>
  /** It gets at files in a way that toolcrib cannot read from its arguments, so it cannot stand beside `files`. */
  readonly opaque?: boolean
}

/** What is known of one tool besides its name. */
export interface ToolSpec {
  readonly tags?: readonly string[]
  /** The names of its arguments, so that a limit on a wrong one is an error. */
  readonly args?: readonly string[]
  /** Their types, so that a limit of a wrong type is an error. Without `args`, these are all its arguments. */
  readonly types?: Readonly<Record<string, ArgumentType>>
  /** Those that a call may leave out, or give as `null`. */
  readonly optional?: readonly string[]
  readonly does?: Does
  /** Written by `toolcrib sync`: a digest of the definition that the server gave. */
  readonly digest?: string
}

export type ToolList =
  readonly string[] | readonly NamedTool[] | Readonly<Record<string, ToolSpec | ForeignTool>>

type NamedTool = ForeignTool & { readonly name: string }

export interface OpenServerOptions<Tag extends string = string, Argument extends string = string>
  extends Pick<SourceOptions, "app" | "local"> {
  /** The tags of every tool of these servers. */
  readonly tags?: readonly Tag[]
  /** The arguments that every tool of these servers takes. Unknown, if omitted. */
  readonly args?: readonly Argument[]
}

export interface SourceOptions<Name extends string = string> {
  /** These tools need an active connection to this app. */
  readonly app?: string
  /** A host provides these tools itself, and its adapter leaves excepted files out of their searches. */
  readonly builtIn?: boolean
  /** `false` says that none of these tools touches this machine's files. */
  readonly local?: boolean
  /** Former name to current name. */
  readonly aliases?: Readonly<Record<string, Name>>
  /** Names that once existed. Stored data may still use them. */
  readonly retired?: readonly string[]
}

/** A source as plain data, with names that lack the server. */
export interface SourceDefinition {
  readonly server: string | undefined
  readonly tools: Readonly<Record<string, ToolSpec>>
  readonly app: string | undefined
  readonly builtIn: boolean
  readonly local: boolean
  /** `server` is a pattern, and the one tool `*` stands for whatever such servers offer. */
  readonly open?: boolean
  readonly aliases: Readonly<Record<string, string>>
  readonly retired: readonly string[]
}

/**
 * Tools that come from one place: a `toolset` or an `mcpServer`. `Tags` maps a tag to names, and `Inputs` a
 * name to the type of its input.
 */
export interface ToolSource<
  out Server extends string | undefined = string | undefined,
  out Name extends string = string,
  out Tags = unknown,
  out Inputs = unknown,
> extends SourceDefinition {
  readonly server: Server
  /** Only a type. */
  readonly "~types"?: { readonly name: Name; readonly tags: Tags; readonly inputs: Inputs }
  /** A copy with more tags, aliases or retired names, with an app, or with what its tools do. */
  with<
    const More extends Readonly<Record<string, readonly Name[]>> = Record<never, never>,
    const Doing extends DoesByName<Name, Inputs> = Record<never, never>,
  >(
    notes: SourceOptions<Name> & { readonly tags?: More; readonly does?: Doing & NoOthers<Doing, Name> },
  ): ToolSource<Server, Name, Tags | { [Tag in keyof More]: More[Tag][number] } | Starters<Doing>, Inputs>
}

/** Among a source's tags, the key for its tools that start agents. Being no string, it is no tag that a role can name. */
export type Starts = 0

type StartsKey<Doing> = Doing extends { readonly starts: unknown } ? Starts : never
type Starters<Doing> = { [Name in keyof Doing as StartsKey<Doing[Name]>]: `${Name & (string | number)}` }
type DoesByName<Name extends string, Inputs> = {
  readonly [Each in Name]?: Does<Each extends keyof Inputs ? NamesIn<Inputs[Each]> : string>
}
type NoOthers<Doing, Name> = {
  readonly [Key in keyof Doing]: Key extends Name
    ? KnownActions<Doing[Key]>
    : `unknown tool '${Key & string}'`
}
type KnownActions<Doing> = {
  readonly [Key in Exclude<keyof Doing, keyof Does>]: { readonly error: `unknown key '${Key & string}'` }
}

/** Holds each tool's `does` to its `args`. Most lists have no `does`, and cost one test. */
export type CheckedDoes<Tools> = Tools extends readonly unknown[]
  ? unknown
  : [Extract<Tools[keyof Tools], { readonly does: unknown }>] extends [never]
    ? unknown
    : {
        readonly [Name in keyof Tools]: Tools[Name] extends { readonly does: infer Doing }
          ? { readonly does: Does<NamesIn<InputOf<Tools[Name]>>> & KnownActions<Doing> }
          : unknown
      }

type TagsIn<Spec> =
  Listed<Spec, "tags"> | (Spec extends { readonly does: infer Doing } ? StartsKey<Doing> : never)

export type NamesOf<Tools> = Tools extends readonly (infer Item)[]
  ? Item extends { readonly name: infer Name extends string }
    ? Name
    : Item & string
  : `${keyof Tools & (string | number)}`

export type SourceOf<Server extends string | undefined, Tools> = Tools extends readonly string[]
  ? ToolSource<Server, Tools[number], Record<never, never>, Record<never, never>>
  : Tools extends readonly (infer Tool extends NamedTool)[]
    ? ToolSource<
        Server,
        Tool["name"],
        Record<never, never>,
        { [Each in Tool as Each["name"]]: InputOf<Each> }
      >
    : ToolSource<
        Server,
        NamesOf<Tools>,
        { [Name in keyof Tools as TagsIn<Tools[Name]>]: `${Name & (string | number)}` },
        { [Name in keyof Tools]: InputOf<Tools[Name]> }
      >

/** Refuses names typed as `string` or as a pattern, which would switch every check off. */
export type Literal<
  Name extends string,
  Fault = "Names must be literals, not string. Write them in place, or add `as const`.",
> = [Name] extends [never] ? unknown : Record<never, never> extends Record<Name, true> ? Fault : unknown

export type LiteralNames<Tools> = Tools extends readonly string[]
  ? Literal<Tools[number]>
  : Literal<
      NamesOf<Tools>,
      Tools extends readonly unknown[]
        ? "The type of a tool in this list has lost its name. Give a record by name: { refund, sendEmail }."
        : "Names must be literals, not string. Where the record has a type, write `satisfies` in its place."
    >
