import type { ArgumentType } from "../runtime/policy-data.js"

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
  readonly types?: Readonly<Record<string, ArgumentType>>
  readonly optional?: readonly string[]
  readonly does?: Does
  /** Written by `toolcrib sync`: a digest of the definition that the server gave. */
  readonly digest?: string
}

export type ToolList = readonly string[] | Readonly<Record<string, ToolSpec>>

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
  readonly open?: boolean
  readonly aliases: Readonly<Record<string, string>>
  readonly retired: readonly string[]
}

/**
 * Tools that come from one place: a `toolset` or an `mcpServer`. `Tags` maps a tag to names, and `Args` a
 * name to its arguments.
 */
export interface ToolSource<
  out Server extends string | undefined = string | undefined,
  out Name extends string = string,
  out Tags = unknown,
  out Args = unknown,
> extends SourceDefinition {
  readonly server: Server
  /** Only a type. */
  readonly "~types"?: { readonly name: Name; readonly tags: Tags; readonly args: Args }
  /** A copy with more tags, aliases or retired names, with an app, or with what its tools do. */
  with<
    const More extends Readonly<Record<string, readonly Name[]>> = Record<never, never>,
    const Doing extends DoesByName<Name, Args> = Record<never, never>,
  >(
    notes: SourceOptions<Name> & { readonly tags?: More; readonly does?: Doing & NoOthers<Doing, Name> },
  ): ToolSource<Server, Name, Tags | { [Tag in keyof More]: More[Tag][number] } | Starters<Doing>, Args>
}

/** Among a source's tags, the key for its tools that start agents. Being no string, it is no tag that a role can name. */
export type Starts = 0

type StartsKey<Doing> = Doing extends { readonly starts: unknown } ? Starts : never
type Starters<Doing> = { [Name in keyof Doing as StartsKey<Doing[Name]>]: `${Name & (string | number)}` }
type DoesByName<Name extends string, Args> = {
  readonly [Each in Name]?: Does<Each extends keyof Args ? Args[Each] & string : string>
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
export type CheckedDoes<Tools> = Tools extends readonly string[]
  ? unknown
  : [Extract<Tools[keyof Tools], { readonly does: unknown }>] extends [never]
    ? unknown
    : {
        readonly [Name in keyof Tools]: Tools[Name] extends { readonly does: infer Doing }
          ? { readonly does: Does<ArgumentsIn<Tools[Name]>> & KnownActions<Doing> }
          : unknown
      }

type ArgumentsIn<Spec> = Spec extends { args: unknown } ? Listed<Spec, "args"> : string
type TagsIn<Spec> =
  Listed<Spec, "tags"> | (Spec extends { readonly does: infer Doing } ? StartsKey<Doing> : never)

type Listed<Spec, Field extends string> = Spec extends { readonly [Key in Field]: readonly (infer Item)[] }
  ? Item & string
  : never

export type NamesOf<Tools> = Tools extends readonly (infer Name extends string)[]
  ? Name
  : `${keyof Tools & (string | number)}`

export type SourceOf<Server extends string | undefined, Tools> = Tools extends readonly string[]
  ? ToolSource<Server, Tools[number], Record<never, never>, Record<never, never>>
  : ToolSource<
      Server,
      NamesOf<Tools>,
      { [Name in keyof Tools as TagsIn<Tools[Name]>]: `${Name & (string | number)}` },
      { [Name in keyof Tools]: ArgumentsIn<Tools[Name]> }
    >

/** Refuses names typed as `string` or as a pattern, which would switch every check off. */
export type Literal<Name extends string> = [Name] extends [never]
  ? unknown
  : Record<never, never> extends Record<Name, true>
    ? "Names must be literals, not string. Write them in place, or add `as const`."
    : unknown
