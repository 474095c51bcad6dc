/** One call that the scripted model makes, whether or not it was shown the tool. */
export interface ProbeCall {
  /** In Claude's spelling. */
  readonly tool: string
  /** `$CWD` in any string stands for the working directory. */
  readonly input?: Readonly<Record<string, unknown>>
  /** For a call that starts a child: what the child calls. `$CHILD` in `input` marks its prompt; `prompt` is the default. */
  readonly child?: readonly ProbeCall[]
  /** Made in the same turn as the call before it. */
  readonly parallel?: boolean
}

/** What the scripted model does, and what it finds there. */
export interface ProbeScript {
  /** Made one a turn, in order. */
  readonly calls?: readonly ProbeCall[]
  /** Stand-in MCP servers and their tools. They replace servers of the same name in the options. */
  readonly servers?: Readonly<Record<string, readonly string[]>>
  /** Put in the working directory first, by relative path. `~/` is the temporary home, `../` is outside both. */
  readonly files?: Readonly<Record<string, string | { readonly link: string }>>
  readonly prompt?: string
  /** 60 seconds if omitted. */
  readonly timeoutMs?: number
}

/** What became of one scripted call. */
export interface ProbeOutcome {
  readonly tool: string
  /** The tool answered without an error. Where a call has an effect, trust `served` and `changed` over this. */
  readonly ran: boolean
  /** What the model was told. */
  readonly result: string
  /** Present if the call started a child. */
  readonly child?: ProbeConversation
}

/** What one agent was shown and did. */
export interface ProbeConversation {
  /** Every tool that any of its requests carried or announced, in Claude's spelling. */
  readonly shown: readonly string[]
  /** The tools of the calls that ran. */
  readonly ran: readonly string[]
  readonly calls: readonly ProbeOutcome[]
  /** The size of the tool definitions in its first request. */
  readonly schemaBytes: number
  /** Its last request, as the model received it. */
  readonly request: string
}

/** What `probeClaude` saw. */
export interface ProbeResult extends ProbeConversation {
  /** The calls that reached a stand-in server, as `server.tool`, in order. */
  readonly served: readonly string[]
  /** Files that the run wrote, with their text, or removed, as `null`. Named as in `files`, less the home. */
  readonly changed: Readonly<Record<string, string | null>>
  readonly structuredOutput: unknown
}
