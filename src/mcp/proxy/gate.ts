import type { SourceDefinition } from "../../registry/source-types.js"
import { asGrant } from "../../runtime/compiled-grant.js"
import type { Grant } from "../../runtime/grant.js"
import { isRecord } from "../../runtime/lists.js"
import { idOf } from "../../runtime/names.js"
import { quote, quoteAll } from "../../runtime/text.js"
import { changedParts, digestOf } from "../digest.js"
import { type Fields, lookalike } from "../message.js"
import type { Definition } from "../tool-list.js"

export interface Refusal {
  readonly reason: string
  /** The agent was shown the tool, so this is a failed call rather than a fault of the protocol. */
  readonly shown: boolean
}

/** The granted tools that a server listed: a definition to show, or else why not. */
export type Offer = ReadonlyMap<string, Definition | string>

interface HeldTool {
  readonly id: string
  readonly digest: string | undefined
  readonly limited: readonly string[]
}

const NAMES_SHOWN = 20

/** One agent's grant, in the names that one server uses. */
export class Gate {
  /** By current name alone: a live tool that is named like an alias is not the tool that was granted. */
  readonly #held = new Map<string, HeldTool>()

  constructor(
    private readonly grant: Grant,
    readonly server: string,
    sources: readonly SourceDefinition[],
    private readonly cwd: string,
  ) {
    for (const { tools } of sources.filter((source) => source.server === server)) {
      for (const [name, { digest }] of Object.entries(tools)) {
        const id = idOf(server, name)
        if (grant.can(id))
          this.#held.set(name, {
            id,
            digest,
            limited: asGrant(grant)
              .restrictionsOn(id)
              .flatMap(({ argument }) => argument ?? []),
          })
      }
    }
  }

  offer(tools: readonly Definition[]): Offer {
    const offer = new Map<string, Definition | string>()
    for (const tool of tools) {
      const held = this.#held.get(tool.name)
      // Of two tools with one name, nothing says which a call would run.
      if (!held || typeof offer.get(tool.name) === "string") continue
      const changed = held.digest === undefined ? [] : changedParts(held.digest, digestOf(tool))
      const why = `Tool ${quote(held.id)} is hidden: its ${changed.join(" and ")} changed since it was synced. Review it with toolcrib sync.`
      offer.set(tool.name, changed.length > 0 ? why : tool)
    }
    return offer
  }

  /** Judges the params of `tools/call`, and gives those to send: a server must open the very paths that were judged. */
  judge(params: Fields): Refusal | { readonly params: Fields } {
    const { name } = params
    const input = params.arguments ?? {}
    const held = this.#held.get(name as string)
    if (!held) return { shown: false, reason: this.#notHeld(name) }
    if (!isRecord(input)) return { shown: false, reason: "The arguments of a call must be an object." }
    const twin = lookalike(params, ["name", "arguments"]) ?? lookalike(input, held.limited)
    if (twin !== undefined) {
      return { shown: true, reason: `The server could take ${quote(twin)} for another field. Leave it out.` }
    }
    const { verdict, reason, input: judged } = this.grant.decide(held.id, input, { cwd: this.cwd })
    if (verdict === "allow") return { params: judged ? { ...params, arguments: judged } : params }
    return {
      shown: true,
      reason: verdict === "confirm" ? `${reason} The proxy has nobody to ask, so it is refused.` : reason,
    }
  }

  #notHeld(name: unknown): string {
    const held =
      this.#held.size > NAMES_SHOWN ? "only the tools it was shown" : quoteAll([...this.#held.keys()])
    return `Agent ${quote(this.grant.name)} does not hold tool ${quote(name)} of server ${quote(this.server)}. It may use ${held || "none of its tools"}.`
  }
}
