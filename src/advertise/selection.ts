import { isRecord } from "../runtime/lists.js"
import { idOf } from "../runtime/names.js"
import { type Nearest, nearestWithinBudget } from "../runtime/nearest.js"
import { quote } from "../runtime/text.js"
import type { Chosen } from "./choice.js"
import { type Dependency, dependencyOf, SEARCH, without } from "./dependencies.js"
import type { Directory } from "./directory.js"
import { type Edit, type Fields, nonEmpty, REMOVE, textOf, withFields } from "./edits.js"
import { ForcedToolError, InvalidStepError } from "./errors.js"
import { type AdvertisedTool, GRANT_STEPS, type Held, type Schema, type Step } from "./steps.js"

/** A tool that the model is not told about, and why. */
export interface Removal {
  /** As the request has it. A tool of a namespace or server is `server.tool`, and a whole one `server.*`. */
  readonly name: string
  /** Its id in the registry, if it has one. */
  readonly id: string | undefined
  readonly cause: "unregistered" | "not-granted" | "step" | "unrestrictable" | "unused"
  readonly message: string
}

/** One place where a request carries or names a tool. */
export interface Candidate {
  readonly name: string
  readonly server: string | undefined
  readonly id: string | undefined
  readonly providerRun: boolean
  /** What the model is told, or `undefined` once it is removed. */
  shown: AdvertisedTool | undefined
  /** How many steps have kept it. */
  passed: number
  /** On the first candidate of an id: how many more definitions the request has. */
  repeats: number
}

export interface Definition {
  readonly name: string
  /** Its server or namespace. */
  readonly server?: string | undefined
  readonly description?: string
  readonly schema?: Schema | undefined
  readonly providerRun?: boolean
}

/** Gathers the tools of one request, takes them through the steps, and knows what became of each. */
export class Selection {
  readonly #definitions: Candidate[] = []
  readonly #first = new Map<string, Candidate>()
  /** A step sees an id once, so a tool's second definition is in the second round. */
  readonly #rounds = [this.#first]
  readonly #unrestrictable: Removal[] = []
  readonly #hosted = new Set<string>()
  readonly #dependencies: (Dependency & { readonly candidates: readonly Candidate[] })[] = []
  /** What removed tools did for others, and no tool that is left does. */
  #lost: string[] = []
  #steps: readonly Step<never>[] = []
  #firstNumber = 1
  #fates: Map<string, boolean> | undefined

  readonly directory: Directory
  /** No grant is enforced, so only the application's own steps take a tool away, registered or not. */
  readonly #observes: boolean

  constructor(directory: Directory, held: readonly Held[]) {
    this.directory = held[0] ? directory.of(held[0].grant.catalog) : directory
    this.#observes = held.length > 0 && held.every(({ observes }) => observes)
  }

  define(definition: Definition): Candidate {
    const candidate = this.#candidate(definition)
    this.#definitions.push(candidate)
    if (candidate.id === undefined) return candidate
    const first = this.#first.get(candidate.id)
    const round = first ? ++first.repeats : 0
    this.#rounds[round] ??= new Map()
    this.#rounds[round].set(candidate.id, candidate)
    return candidate
  }

  /** A tool that is only named here. Its definition is elsewhere in the request, or held by the provider. */
  mention(definition: Definition): Chosen {
    const { server } = definition
    if (server === undefined) return this.#mention(definition)
    // A name cannot widen what the request defines of its server, and `*` stands for just that.
    const candidate = definition.name === "*" ? undefined : this.#mention(definition)
    const name = idOf(server, definition.name)
    const isShown = (): boolean => {
      const own = this.survived(name)
      if (!candidate) return own === true
      const others = this.survived(idOf(server, "*"))
      return Boolean(candidate.shown) && (own ?? (others === undefined || (others && this.#observes)))
    }
    return {
      name,
      get shown() {
        return isShown()
      },
    }
  }

  #mention(definition: Definition): Candidate {
    const candidate = this.#candidate(definition)
    if (candidate.id === undefined) return candidate
    if (!this.#first.has(candidate.id)) this.#first.set(candidate.id, candidate)
    return this.#first.get(candidate.id) as Candidate
  }

  /** An entry with a `name`, a `description` and, in `schemaField`, a schema. */
  described(
    entry: Fields,
    schemaField: string | undefined,
    server?: string,
    name = textOf(entry.name),
  ): Edit {
    const description = textOf(entry.description)
    const schema = schemaField ? ((entry[schemaField] as Schema | undefined) ?? undefined) : undefined
    const candidate = this.define({ name, server, description, schema })
    return () => {
      const { shown } = candidate
      if (!shown) return undefined
      if (shown.description === description && shown.schema === schema) return entry
      const changes: Fields = {}
      if (shown.description !== description) changes.description = shown.description
      if (schemaField && shown.schema !== schema) changes[schemaField] = shown.schema
      return withFields(entry, changes)
    }
  }

  /** A tool that the provider describes itself, which can only be kept or removed. */
  builtIn<Entry>(entry: Entry, name: string, providerRun: boolean, server?: string): Edit<Entry> {
    const candidate = this.define({ name, server, providerRun })
    return () => candidate.shown && entry
  }

  /**
   * An MCP server that the provider calls. `restrict` gives its entry with an allowlist, which is within `listed` and
   * never empty. When observing, one that loses no tool stays as `whole` gives it.
   */
  hosted(
    server: string,
    listed: readonly unknown[] | undefined,
    providerRun: boolean,
    whole: () => Fields,
    restrict: (names: readonly string[]) => Fields,
  ): Edit {
    const names = [...new Set(listed?.map(textOf) ?? this.directory.toolsOf(server))]
    this.#hosted.add(server)
    const candidates = (names.length > 0 ? names : ["*"]).map((name) =>
      this.define({ name, server, providerRun }),
    )
    return () => {
      if (this.#observes && candidates.every(({ shown }) => shown)) return whole()
      const kept = nonEmpty(names.filter((_, at) => candidates[at]?.shown))
      return kept && restrict(kept)
    }
  }

  /** Wraps the definition of a tool that may be reached through another, or be the way to others. */
  withDependencies<Tool extends object>(tool: object, define: () => Edit<Tool>): Edit<Tool> {
    const from = this.#definitions.length
    const edit = define()
    const dependency = dependencyOf(tool as Fields)
    if (!dependency) return edit
    this.#dependencies.push({ ...dependency, candidates: this.#definitions.slice(from) })
    return () => {
      const shown = edit()
      return shown && this.#lost.length > 0 ? (without(this.#lost, shown as Fields) as Tool) : shown
    }
  }

  /** Has `hosted` made an allowlist for this server? */
  hosts(server: string): boolean {
    return this.#hosted.has(server)
  }

  /** Removes something that no allowlist can be put on. */
  unrestrictable<Entry>(entry: Entry, name: string, why: string): Edit<Entry> {
    if (this.#observes) return this.builtIn(entry, name, true)
    const message = `${quote(name)} is removed: ${why}`
    this.#unrestrictable.push({ name, id: undefined, cause: "unrestrictable", message })
    return REMOVE
  }

  /** `firstNumber` is what messages call the first step. */
  applySteps(steps: readonly Step<never>[], run: unknown, firstNumber = 1): void {
    this.#steps = steps
    this.#firstNumber = firstNumber
    for (const round of this.#rounds) {
      let tools: AdvertisedTool[] = []
      for (const [id, { shown }] of round) {
        if (shown && (round === this.#first || this.#first.get(id)?.shown)) tools.push(shown)
      }
      if (tools.length > 0) {
        for (const [at, step] of steps.entries())
          tools = accept(step(tools, run as never), round, at, at + firstNumber)
      }
      for (const candidate of round.values()) if (candidate.passed < steps.length) candidate.shown = undefined
    }
    this.#resolveDependencies()
  }

  #resolveDependencies(): void {
    const kept = this.#dependencies.filter(({ candidates }) =>
      candidates.some((candidate) => candidate.shown),
    )
    this.#lost = this.#dependencies.flatMap(({ provides }) =>
      provides === undefined || kept.some((other) => other.provides === provides) ? [] : provides,
    )
    if (!kept.some(({ provides }) => provides?.startsWith(SEARCH)) && this.#mayHaveLostSearch())
      this.#lost.push(SEARCH)
    for (const { provides = "", needsDependent, candidates } of kept) {
      const isDependent = ({ needs }: Dependency): boolean => needs.includes(provides)
      if (needsDependent && this.#dependencies.some(isDependent) && !kept.some(isDependent))
        for (const candidate of candidates) candidate.shown = undefined
    }
  }

  /** An application's own search looks like any tool that is not deferred. */
  #mayHaveLostSearch(): boolean {
    if (!this.#dependencies.some(({ needs }) => needs.includes(SEARCH))) return false
    const deferred = new Set(this.#dependencies.flatMap((each) => (each.isDeferred ? each.candidates : [])))
    return this.#definitions.some((candidate) => !candidate.shown && !deferred.has(candidate))
  }

  /** After `applySteps`: the request defined tools, and none is left. */
  get emptied(): boolean {
    const defined = this.#definitions.length + this.#unrestrictable.length
    return defined > 0 && !this.#definitions.some((candidate) => candidate.shown)
  }

  /**
   * After `applySteps`, for a choice that demands some call and has lost every tool that could answer it. It goes
   * quietly only if the request is left without tools of any kind.
   */
  refuseUnmetChoice(field: string): void {
    if (this.#definitions.some((candidate) => candidate.shown))
      throw new ForcedToolError(
        field,
        this.removals().map(({ name }) => name),
      )
  }

  /** After `applySteps`: is any of this tool, or of `server.*`, left? `undefined` if the request does not define it. */
  survived(name: string): boolean | undefined {
    if (!this.#fates) {
      this.#fates = new Map()
      for (const { name, server, shown } of this.#definitions) {
        for (const key of server === undefined ? [name] : [name, idOf(server, "*")])
          this.#fates.set(key, Boolean(this.#fates.get(key) || shown))
      }
    }
    return this.#fates.get(name)
  }

  removals(): Removal[] {
    const removals = new Map<string, Removal>()
    const nearest = nearestWithinBudget()
    for (const candidate of this.#definitions) {
      if (candidate.shown || removals.has(candidate.name)) continue
      const { name, id } = candidate
      const [cause, why] = this.#explain(candidate, nearest)
      removals.set(name, { name, id, cause, message: `${quote(name)} is removed: ${why}` })
    }
    return [...removals.values(), ...this.#unrestrictable]
  }

  #candidate({ name, server, description = "", schema, providerRun = false }: Definition): Candidate {
    const found = server === undefined ? this.directory.find(name) : this.directory.findIn(server, name)
    const id = found ?? (this.#observes ? idOf(server, name) : undefined)
    const shown = id === undefined ? undefined : { name: id, description, schema, providerRun }
    return { name: idOf(server, name), server, id, providerRun, shown, passed: 0, repeats: 0 }
  }

  #explain(candidate: Candidate, nearest: Nearest): [Removal["cause"], string] {
    if (candidate.id === undefined) {
      if (candidate.name.endsWith(".*"))
        return ["unregistered", "no registered tool of this server is enabled."]
      const near = candidate.name ? nearest(candidate.name, this.directory.catalog.ids) : undefined
      const hint = near === undefined ? "Add it there and to a role." : `Did you mean ${quote(near)}?`
      return ["unregistered", `it is not in the registry. ${hint}`]
    }
    if (candidate.passed === this.#steps.length)
      return ["unused", "no tool that is reached through it is left."]
    const first = this.#first.get(candidate.id) as Candidate
    const at = first.shown ? candidate.passed : first.passed
    return GRANT_STEPS.has(this.#steps[at] as Step<never>)
      ? ["not-granted", "the grant does not hold it."]
      : ["step", `step ${at + this.#firstNumber} dropped it.`]
  }
}

/** Holds what a step returned to what it was given. */
function accept(
  result: unknown,
  round: ReadonlyMap<string, Candidate>,
  at: number,
  number: number,
): AdvertisedTool[] {
  if (!Array.isArray(result)) throw new InvalidStepError(number, `returned ${quote(result)}, not a list`)
  return result.map((tool: AdvertisedTool | undefined) => {
    const candidate = round.get(tool?.name as string)
    if (!tool || candidate?.passed !== at)
      throw new InvalidStepError(number, `added or repeated ${quote(tool?.name ?? tool)}`)
    const schemaIsFit = tool.schema === candidate.shown?.schema || isRecord(tool.schema)
    if (typeof tool.description !== "string" || !schemaIsFit)
      throw new InvalidStepError(number, `left ${quote(tool.name)} without a description or schema`)
    candidate.passed++
    const { providerRun } = candidate
    candidate.shown = tool.providerRun === providerRun ? tool : { ...tool, providerRun }
    return candidate.shown
  })
}
