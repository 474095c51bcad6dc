import type { Catalog } from "./catalog.js"
import type { CompiledAgent, CompiledPolicy } from "./compiled-policy.js"
import type { Context } from "./context.js"
import { InvalidToolConfigError, throwIfAny } from "./errors.js"
import type { Decision, DecisionCode, Grant, Narrowing, StoredSession } from "./grant.js"
import { dictionary, inherits, isRecord, sorted } from "./lists.js"
import { inside, type Path, type Place, Problems } from "./problems.js"
import { nullable, shape, strings } from "./readers.js"
import type { CallContext, Restriction } from "./restriction.js"
import { quote } from "./text.js"
import { combineDefaults, ToolFilter, type ToolStates } from "./tool-states.js"

/** Agents that stand under the same levels: a whole policy, or one agent with its subagents. */
interface Scope {
  readonly states: ReadonlyMap<string, ToolStates>
  readonly includeDefaults: boolean | undefined
  readonly requiredApps: readonly string[]
  readonly context: Context
  /** The grants that exist so far, so that a cycle of subagents closes. */
  grants: Map<string, CompiledGrant> | undefined
}

const ALLOW: Decision = Object.freeze({
  verdict: "allow",
  code: "granted",
  reason: "The agent holds this tool.",
})
const NAMES_SHOWN = 20
const NO_FIELDS = Object.freeze({})

export const NO_CONTEXT: Context = dictionary([])

/** Where a call is made. */
interface Setting {
  readonly cwd?: string | undefined
  readonly onOwnHost?: boolean | undefined
}

const readNarrowing = shape<Narrowing>({
  allowedTools: nullable(strings),
  disallowedTools: nullable(strings),
})

/** Adds what `allowedTools` and `disallowedTools` say. */
export function addNarrowing(
  filter: ToolFilter,
  problems: Problems,
  place: Place,
  narrowing: Narrowing,
): void {
  const { allowedTools, disallowedTools } = narrowing
  if (allowedTools) filter.add(problems, inside(place, "allowedTools"), "only", allowedTools)
  if (disallowedTools) filter.add(problems, inside(place, "disallowedTools"), "disabled", disallowedTools)
}

/** Every `Grant` is one of these. What it has beyond that interface is for toolcrib's own folders. */
export class CompiledGrant implements Grant {
  readonly name: string
  readonly #scope: Scope
  readonly #agent: CompiledAgent
  readonly #states: ToolStates
  readonly #positions: Catalog["positions"]
  #tools: readonly string[] | undefined
  #allowed: readonly string[] | undefined
  #disallowed: readonly string[] | undefined
  #subagents: Readonly<Record<string, CompiledGrant>> | undefined

  static {
    Object.freeze(CompiledGrant.prototype)
  }

  private constructor(scope: Scope, agent: CompiledAgent) {
    this.name = agent.name
    this.#scope = scope
    this.#agent = agent
    this.#states = scope.states.get(agent.name) as ToolStates
    this.#positions = agent.policy.catalog.positions
    Object.freeze(this)
  }

  static in(scope: Scope, agent: CompiledAgent): CompiledGrant {
    scope.grants ??= new Map()
    const grant = scope.grants.get(agent.name) ?? new CompiledGrant(scope, agent)
    scope.grants.set(agent.name, grant)
    return grant
  }

  /** What a user passed as a grant, or the error to give if it is none. */
  static from(value: unknown): CompiledGrant | InvalidToolConfigError {
    if (typeof value === "object" && value !== null && #scope in value) return value
    const hint =
      isRecord(value) && "admit" in value
        ? "Where a guard is taken, it must come from guard(). To wrap one, spread it: { ...g, admit }."
        : "Pass one of the generated agents, or a session from openSession or restoreSession."
    return new InvalidToolConfigError([
      { path: [], message: `expected a grant but found ${quote(value)}`, hint },
    ])
  }

  get tools(): readonly string[] {
    this.#tools ??= Object.freeze(this.#states.pick(this.catalog.ids, "held"))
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

  get subagents(): Readonly<Record<string, CompiledGrant>> {
    this.#subagents ??= dictionary(
      (this.#agent.data.subagents ?? []).flatMap((name) => {
        const child = this.relative(name)
        return child ? [[name, child] as const] : []
      }),
    )
    return this.#subagents
  }

  can(name: string): boolean {
    const position = typeof name === "string" ? this.#positions[name] : undefined
    return position !== undefined && this.#states.holds(position)
  }

  decide(name: string, input?: unknown, setting?: Setting): Decision {
    const position = typeof name === "string" ? this.#positions[name] : undefined
    if (position === undefined || !this.#states.holds(position)) {
      const shown =
        this.allowed.length > NAMES_SHOWN
          ? "only the tools it was shown"
          : this.allowed.join(", ") || "no tools"
      return this.refuse(name, "not-granted", `it does not hold this tool. It may use ${shown}.`)
    }
    const restrictions = this.#agent.restrictionsAt(position)
    if (restrictions.length === 0) return ALLOW

    const call = this.callOf(input, setting)
    const fields = call.input
    let decision = ALLOW
    let rewritten: Record<string, unknown> | undefined
    for (const { argument, code, check, rewrite } of restrictions) {
      const isOwn = argument !== undefined && Object.hasOwn(fields, argument)
      const value = isOwn ? fields[argument] : undefined
      const refusal = check(value, call)
      if (refusal !== undefined && code !== "needs-approval") return this.refuse(name, code, refusal)
      if (
        argument !== undefined &&
        !isOwn &&
        input != null &&
        (fields !== input || inherits(fields, argument))
      )
        return this.refuse(
          name,
          code === "needs-approval" ? "limit" : code,
          "its input is not a plain object.",
        )
      if (refusal !== undefined) decision = this.refuse(name, code, refusal)
      const wanted = rewrite ? rewrite(value, call) : value
      if (!Object.is(wanted, value)) rewritten = { ...(rewritten ?? fields), [argument as string]: wanted }
    }
    return rewritten ? { ...decision, input: rewritten } : decision
  }

  narrow(narrowing: Narrowing): CompiledGrant {
    const problems = new Problems()
    const filter = new ToolFilter(this.catalog)
    const where = ([key]: Path) =>
      key === undefined ? { where: "narrow" } : { where: `${key}`, field: `${key}` }
    const place = { path: [], where }
    addNarrowing(filter, problems, place, readNarrowing(problems, place, narrowing))
    throwIfAny(problems, InvalidToolConfigError)
    return this.under(filter)
  }

  toJSON(): StoredSession {
    const children = this.#agent.tree.slice(1).flatMap((name) => this.relative(name) ?? [])
    const subagents = Object.fromEntries(children.map(({ name, tools }) => [name, tools]))
    const { context } = this.#scope
    const { servers = {} } = this.#agent.policy
    const more = Object.entries({ context, servers }).filter(([, values]) => Object.keys(values).length > 0)
    const version = more.length > 0 ? 2 : 1
    return { version, agent: this.name, tools: this.tools, subagents, ...Object.fromEntries(more) }
  }

  [Symbol.for("nodejs.util.inspect.custom")](): object {
    return { name: this.name, tools: this.tools }
  }

  get agent(): CompiledAgent {
    return this.#agent
  }

  get catalog(): Catalog {
    return this.#agent.policy.catalog
  }

  get requiredApps(): readonly string[] {
    return this.#scope.requiredApps
  }

  get context(): Context {
    return this.#scope.context
  }

  /** A call as restrictions see it. */
  callOf(given: unknown, setting?: Setting): CallContext {
    const input = isRecord(given) ? given : NO_FIELDS
    const { context } = this.#scope
    return { input, grant: this, context, cwd: setting?.cwd, onOwnHost: setting?.onOwnHost === true }
  }

  /** The decision on a call that a restriction of this code does not pass. */
  refuse(tool: string, code: DecisionCode, why: string): Decision {
    if (code === "needs-approval")
      return { verdict: "confirm", code, reason: `Agent ${quote(this.name)} ${why}` }
    const reason = `Agent ${quote(this.name)} may not make this call of ${quote(tool)}: ${why}`
    return { verdict: "deny", code, reason }
  }

  /** The one answer to "is this tool restricted?". Empty for a name that is no tool's. */
  restrictionsOn(name: string): readonly Restriction[] {
    const position = this.#positions[name]
    return position === undefined ? [] : this.#agent.restrictionsAt(position)
  }

  /** The grant of an agent under the same levels as this one, if it is there. */
  relative(name: string): CompiledGrant | undefined {
    const scope = this.#scope
    const agent = scope.states.has(name) ? this.#agent.policy.agents.get(name) : undefined
    scope.grants ??= new Map([[this.name, this]])
    return agent && CompiledGrant.in(scope, agent)
  }

  /** Where it stands with each tool, under a further filter if one is given. */
  states(filter?: ToolFilter): ToolStates {
    if (!filter) return this.#states
    return this.#states.under(
      filter,
      combineDefaults(this.#scope.includeDefaults, filter.includeDefaults),
      false,
    )
  }

  /** It and its subagents under a further filter. `keep` may take more from each, or leave it out. */
  under(
    filter: ToolFilter,
    fixed = false,
    keep?: (states: ToolStates, name: string) => ToolStates | undefined,
  ): CompiledGrant {
    const scope = this.#scope
    const includeDefaults = combineDefaults(scope.includeDefaults, filter.includeDefaults)
    const states = new Map<string, ToolStates>()
    for (const name of this.#agent.tree) {
      const next = scope.states.get(name)?.under(filter, includeDefaults, fixed)
      const kept = next && keep ? keep(next, name) : next
      if (kept) states.set(name, kept)
    }
    const requiredApps =
      filter.requiredApps.length > 0 ? scope.requiredApps.concat(filter.requiredApps) : scope.requiredApps
    const { context } = scope
    return new CompiledGrant(
      { states, includeDefaults, requiredApps, context, grants: undefined },
      this.#agent,
    )
  }

  withContext(context: Context): CompiledGrant {
    if (context === this.context) return this
    return new CompiledGrant({ ...this.#scope, context, grants: undefined }, this.#agent)
  }

  /** The same grant in its policy with other servers. A tool on offer stands where its open source did. */
  movedTo(policy: CompiledPolicy): CompiledGrant {
    const from = policy.catalog.tools.map(
      ({ id, declaredAs }) => this.#positions[id] ?? this.#positions[declaredAs] ?? -1,
    )
    const states = new Map<string, ToolStates>()
    for (const name of this.#agent.tree) {
      const moved = this.#scope.states.get(name)?.moved(from)
      if (moved) states.set(name, moved)
    }
    return new CompiledGrant(
      { ...this.#scope, states, grants: undefined },
      policy.agents.get(this.name) as CompiledAgent,
    )
  }

  #spellings(held: boolean): readonly string[] {
    return sorted(
      this.catalog.tools
        .filter(({ source }, at) => !source.open && this.#states.holds(at) === held)
        .map((tool) => tool.spelling),
    )
  }
}

/** What a user passed as a grant. Throws if it is none. */
export function asGrant(value: unknown): CompiledGrant {
  const grant = CompiledGrant.from(value)
  if (grant instanceof InvalidToolConfigError) throw grant
  return grant
}
