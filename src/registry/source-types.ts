/** What is known of one tool besides its name. */
export interface ToolSpec {
  readonly tags?: readonly string[]
  /** The names of its arguments, so that a limit on a wrong one is an error. */
  readonly args?: readonly string[]
  /** Written by `toolcrib sync`: a digest of the definition that the server gave. */
  readonly digest?: string
}

export type ToolList = readonly string[] | Readonly<Record<string, ToolSpec>>

export interface SourceOptions<Name extends string = string> {
  /** These tools need an active connection to this app. */
  readonly app?: string
  /** The host provides these tools itself, so no function of the application stands in for one. */
  readonly builtIn?: boolean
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
  /** A copy with more tags, aliases or retired names, or with an app. */
  with<const More extends Readonly<Record<string, readonly Name[]>> = Record<never, never>>(
    notes: SourceOptions<Name> & { readonly tags?: More },
  ): ToolSource<Server, Name, Tags | { [Tag in keyof More]: More[Tag][number] }, Args>
}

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
      { [Name in keyof Tools as Listed<Tools[Name], "tags">]: `${Name & (string | number)}` },
      { [Name in keyof Tools]: Tools[Name] extends { args: unknown } ? Listed<Tools[Name], "args"> : string }
    >

/** Refuses names typed as `string` or as a pattern, which would switch every check off. */
export type Literal<Name extends string> = [Name] extends [never]
  ? unknown
  : Record<never, never> extends Record<Name, true>
    ? "Names must be literals, not string. Write them in place, or add `as const`."
    : unknown
