import { InvalidToolConfigError, throwIfAny } from "./errors.js"
import { type Agent, type Family, mapTree } from "./family.js"
import { applyMarks, type Flags, flagged, HELD } from "./flags.js"
import type { Decision, Grant, Narrowing, StoredSession } from "./grant.js"
import { dictionary, isRecord, sorted } from "./lists.js"
import { Marks } from "./marks.js"
import { type Place, Problems } from "./problems.js"
import { quote, quoteAll } from "./text.js"

/** What is behind a grant. Other folders read it; no entry point exports it. */
export interface GrantState {
  readonly family: Family
  readonly agent: Agent
  readonly flags: Flags
}

/** The fields of a `Narrowing`, and the field of a level that each stands for. */
export const NARROWING = [
  ["allowedTools", "only"],
  ["disallowedTools", "disabled"],
] as const

const ALLOW: Decision = Object.freeze({ verdict: "allow", reason: "The agent holds this tool." })

export let stateOf: (grant: Grant) => GrantState

export class IndexedGrant implements Grant {
  readonly name: string
  readonly #family: Family
  readonly #agent: Agent
  readonly #flags: Flags
  readonly #positions: Readonly<Record<string, number | undefined>>
  /** The grants of this family that exist so far, so that a cycle of subagents closes. */
  #relatives: Map<string, Grant> | undefined
  #tools: readonly string[] | undefined
  #allowed: readonly string[] | undefined
  #disallowed: readonly string[] | undefined
  #subagents: Grant["subagents"] | undefined

  static {
    stateOf = (grant) => {
      if (typeof grant === "object" && grant !== null && #family in grant) {
        return { family: grant.#family, agent: grant.#agent, flags: grant.#flags }
      }
      const hint = "Pass one of the generated agents, or a session from openSession or restoreSession."
      throw new InvalidToolConfigError([
        { path: [], message: `expected a grant but found ${quote(grant)}`, hint },
      ])
    }
    Object.freeze(IndexedGrant.prototype)
  }

  constructor(family: Family, name: string, relatives?: Map<string, Grant>) {
    this.name = name
    this.#family = family
    this.#agent = family.agents.get(name) as Agent
    this.#flags = family.flags.get(name) as Flags
    this.#positions = family.catalog.positions
    this.#relatives = relatives?.set(name, this)
    Object.freeze(this)
  }

  get tools(): readonly string[] {
    this.#tools ??= Object.freeze(flagged(this.#family.catalog.ids, this.#flags, HELD))
    return this.#tools
  }

  get allowed(): readonly string[] {
    this.#allowed ??= this.#spellings(true)
    return this.#allowed
  }

  get disallowed(): readonly string[] {
    this.#disallowed ??= this.#spellings(false)
    return this.#disallowed
  }

  get subagents(): Grant["subagents"] {
    this.#relatives ??= new Map([[this.name, this]])
    const relatives = this.#relatives
    this.#subagents ??= dictionary(
      (this.#agent.data.subagents ?? [])
        .filter((name) => this.#family.flags.has(name))
        .map((name) => [name, relatives.get(name) ?? new IndexedGrant(this.#family, name, relatives)]),
    )
    return this.#subagents
  }

  can(name: string): boolean {
    const position = typeof name === "string" ? this.#positions[name] : undefined
    return position !== undefined && (this.#flags[position] as number) >= HELD
  }

  decide(name: string, input?: unknown, context?: { readonly cwd?: string | undefined }): Decision {
    if (!this.can(name)) {
      const shown =
        this.allowed.length > 20 ? "only the tools it was shown" : this.allowed.join(", ") || "no tools"
      return this.#deny(name, `it does not hold this tool. It may use ${shown}.`)
    }
    const tool = this.#family.catalog.toolAt(name)
    const found = this.#refuseChild(tool.id, input) ?? this.#agent.check?.(tool, input, context?.cwd)
    if (typeof found === "string") return this.#deny(name, found)
    const decision: Decision = this.#agent.confirm.has(tool.id)
      ? {
          verdict: "confirm",
          reason: `Agent ${quote(this.name)} needs approval for each call of ${quote(tool.id)}.`,
        }
      : ALLOW
    return found ? { ...decision, input: found } : decision
  }

  narrow(narrowing: Narrowing): Grant {
    const family = this.#family
    const problems = new Problems()
    const marks = new Marks(family.catalog, problems)
    const lists = problems.fields(
      { path: [], where: "narrow" },
      narrowing,
      NARROWING.map(([key]) => key),
    )
    for (const [key, field] of NARROWING) {
      const place: Place = { path: [key], where: key, field: key }
      if (lists[key] != null) marks.add(field, problems.strings(place, lists[key]), () => place)
    }
    throwIfAny(problems, InvalidToolConfigError)
    const flags = mapTree(family, this.#agent, (own) => applyMarks(own, marks.flags, family.includeDefaults))
    return new IndexedGrant({ ...family, flags }, this.name)
  }

  toJSON(): StoredSession {
    const { ids } = this.#family.catalog
    const children = mapTree(this.#family, this.#agent, (flags, name) =>
      name === this.name ? undefined : flags,
    )
    const subagents = Object.fromEntries(
      [...children].map(([name, flags]) => [name, flagged(ids, flags, HELD)]),
    )
    return { version: 1, agent: this.name, tools: this.tools, subagents }
  }

  [Symbol.for("nodejs.util.inspect.custom")](): object {
    return { name: this.name, tools: this.tools }
  }

  #spellings(held: boolean): readonly string[] {
    return sorted(
      this.#family.catalog.tools.filter(({ id }) => this.can(id) === held).map((tool) => tool.spelling),
    )
  }

  #refuseChild(id: string, input: unknown): string | undefined {
    if (id !== "Agent" || !this.#agent.data.subagents) return undefined
    const child = isRecord(input) ? input.subagent_type : undefined
    if (typeof child === "string" && child in this.subagents) return undefined
    const children = quoteAll(Object.keys(this.subagents))
    return children ? `subagent_type must be one of ${children}.` : "it may start no agent."
  }

  #deny(tool: string, why: string): Decision {
    return {
      verdict: "deny",
      reason: `Agent ${quote(this.name)} may not make this call of ${quote(tool)}: ${why}`,
    }
  }
}
