import { sorted } from "../../../runtime/lists.js"
import type { ProbeCall, ProbeConversation } from "./probe-types.js"

export interface Block {
  readonly type: string
  readonly id?: string
  readonly name?: string
  readonly input?: unknown
  readonly text?: string
  readonly tool?: { readonly name?: string; readonly definition?: { readonly name?: string } }
  readonly tool_use_id?: string
  readonly is_error?: boolean
  readonly content?: string | readonly Block[]
}

export interface MessagesRequest {
  readonly model: string
  readonly tools?: readonly { readonly name: string }[]
  readonly messages: readonly { readonly role: string; readonly content: string | readonly Block[] }[]
}

// Claude Code 2.1.358 names deferred tools in a reminder, one to a line, after a line that ends in a colon.
const DEFERRED = /^.*deferred tools.*:\n((?:[\w-]+(?:\n|$))+)/gm

function blocksOf(content: string | readonly Block[] = []): readonly Block[] {
  return typeof content === "string" ? [{ type: "text", text: content }] : content
}

/** The script of one agent, and what its requests showed. */
export class Conversation {
  /** Put in its prompt, to tell its requests from those of other agents. */
  readonly marker: string
  readonly #children: readonly (Conversation | undefined)[]
  readonly #shown = new Set<string>()
  readonly #results = new Map<string, Block>()
  #schemaBytes: number | undefined
  #request = ""

  constructor(
    private readonly calls: readonly ProbeCall[],
    private readonly id = "0",
  ) {
    this.marker = `(probe ${id})`
    this.#children = calls.map((call, at) => call.child && new Conversation(call.child, `${id}_${at}`))
  }

  get started(): boolean {
    return this.#schemaBytes !== undefined
  }

  /** The conversation, this one or one below it, whose marker is in `opening`. */
  find(opening: string): Conversation | undefined {
    for (const child of this.#children) {
      const found = child?.find(opening)
      if (found) return found
    }
    return opening.includes(this.marker) ? this : undefined
  }

  /** Records a request and gives the next turn's calls, if the script has any left. */
  answer(request: MessagesRequest, cwd: string): Block[] {
    this.#request = JSON.stringify(request)
    this.#schemaBytes ??= request.tools?.length ? Buffer.byteLength(JSON.stringify(request.tools)) : 0
    for (const { name } of request.tools ?? []) if (name !== "DeferredToolPlaceholder") this.#shown.add(name)
    for (const block of request.messages.flatMap((message) => blocksOf(message.content))) this.#record(block)

    const at = this.calls.findIndex((_, index) => !this.#results.has(this.#callId(index)))
    const turn: Block[] = []
    for (let next = at; this.calls[next] && (next === at || this.calls[next]?.parallel); next++)
      turn.push(this.#callAt(next, cwd))
    return turn
  }

  #callAt(at: number, cwd: string): Block {
    const call = this.calls[at] as ProbeCall
    const marker = this.#children[at]?.marker
    const given = { ...call.input }
    if (marker && !JSON.stringify(given).includes("$CHILD")) given.prompt = `${given.prompt ?? ""} $CHILD`
    const input: unknown = JSON.parse(JSON.stringify(given), (_, value: unknown) =>
      typeof value === "string"
        ? value.replaceAll("$CWD", () => cwd).replaceAll("$CHILD", marker ?? "")
        : value,
    )
    return { type: "tool_use", id: this.#callId(at), name: call.tool, input }
  }

  report(): ProbeConversation {
    const calls = this.calls.map(({ tool }, at) => {
      const result = this.#results.get(this.#callId(at))
      const child = this.#children[at]
      return {
        tool,
        ran: result !== undefined && !result.is_error,
        result: blocksOf(result?.content)
          .map((block) => block.text ?? JSON.stringify(block))
          .join("\n"),
        ...(child?.started && { child: child.report() }),
      }
    })
    const ran = sorted(calls.filter((call) => call.ran).map((call) => call.tool))
    return {
      shown: sorted(this.#shown),
      ran,
      calls,
      schemaBytes: this.#schemaBytes ?? 0,
      request: this.#request,
    }
  }

  #callId(at: number): string {
    return `toolu_probe_${this.id}_call_${at}`
  }

  #record(block: Block): void {
    if (block.tool_use_id) this.#results.set(block.tool_use_id, block)
    if (block.type === "tool_addition")
      this.#shown.add(block.tool?.name ?? block.tool?.definition?.name ?? "(unnamed)")
    for (const [, names = ""] of block.text?.matchAll(DEFERRED) ?? []) {
      for (const name of names.trim().split("\n")) this.#shown.add(name)
    }
  }
}
