import { dirname } from "node:path"
import * as Effect from "effect/Effect"
import { ceilingOf } from "../../../dsl/ceiling.js"
import type { AgentSpec, Policy } from "../../../dsl/policy.js"
import { readPolicy } from "../../../dsl/read-policy.js"
import { compileData } from "../../../hierarchy/compile.js"
import { compiled, type Project } from "../../../project/config.js"
import { ownFiles } from "../../../project/own-files.js"
import { protectedFiles } from "../../../registry/protected-files.js"
import { indexOf } from "../../../registry/registry-data.js"
import type { CompiledPolicy } from "../../../runtime/compiled-policy.js"
import type { ToolcribError } from "../../../runtime/errors.js"
import type { DecisionEvent } from "../../../runtime/guard-types.js"
import { sorted, without } from "../../../runtime/lists.js"
import type { ProtectedFiles } from "../../../runtime/policy-data.js"
import { quote } from "../../../runtime/text.js"
import { toolOf } from "../logged-call.js"
import type { Usage } from "../usage.js"
import { agentCode, type Vocabulary, vocabularyOf } from "./code.js"
import type { Entry } from "./draft.js"
import { Evidence, Notes } from "./evidence.js"
import { type Choice, propose, specOf } from "./proposal.js"
import { Site } from "./site.js"

export interface Suggestion {
  readonly agent: string
  /** What replaces the agent's entry in the config. Only comments, if nothing can be suggested. */
  readonly code: string
  /** What is left out or not narrowed, and why. The code has these as comments. */
  readonly notes: readonly string[]
}

interface Gathered {
  readonly site: Site
  readonly notes: Notes
  readonly evidence: Map<string, Evidence>
}

export const suggesterFor = Effect.fnUntraced(function* ({
  config,
  policy,
}: Project): Effect.fn.Return<Suggester, ToolcribError> {
  const own = ownFiles(config, policy)
  // Only an observing policy keeps the `does` of tools that nobody holds.
  const data = yield* compileData({ ...policy, mode: "observe" }, () => own)
  const vocabulary = yield* vocabularyOf(config)
  return new Suggester(policy, compiled(data), dirname(config), protectedFiles(policy.out, own), vocabulary)
})

export class Suggester {
  readonly #gathered = new Map<string, Gathered>()
  /** The config's agents, with the suggestions so far. */
  readonly #agents: Record<string, unknown>

  constructor(
    private readonly policy: Policy,
    readonly compiled: CompiledPolicy,
    folder: string,
    own: ProtectedFiles,
    private readonly vocabulary: Vocabulary,
  ) {
    this.#agents = Object.assign(Object.create(null), policy.agents)
    for (const [name, grant] of Object.entries(compiled.grants))
      this.#gathered.set(name, {
        site: new Site(folder, grant, own),
        notes: new Notes(),
        evidence: new Map(),
      })
  }

  add(event: DecisionEvent): void {
    const [gathered, spec] = [this.#gathered.get(event.agent), this.policy.agents[event.agent]]
    if (!gathered || !spec) return
    const { site, notes, evidence } = gathered
    const tool = toolOf(this.compiled.catalog, event)
    if (!tool) {
      notes.add(`Left out ${quote(event.tool)}: the registry has no such tool.`)
      return
    }
    if (!evidence.has(tool.id)) evidence.set(tool.id, new Evidence(site, tool, spec, notes))
    evidence.get(tool.id)?.add(event)
  }

  /** An agent with no event gets none: the log says nothing of what it needs. */
  suggestions(usages: ReadonlyMap<string, Usage>): Suggestion[] {
    return [...usages].filter(([, { seen }]) => seen).map(([name]) => this.#suggest(name, usages))
  }

  #suggest(agent: string, usages: ReadonlyMap<string, Usage>): Suggestion {
    const spec = this.policy.agents[agent] as AgentSpec
    const { evidence, notes: leftOut } = this.#gathered.get(agent) as Gathered
    const notes: string[] = []
    const proposed = (choice: Choice) => propose(this.policy, spec, evidence, choice)
    const faultOf = (choice: Choice): string | undefined =>
      this.#faultOf(agent, specOf(proposed(choice).fields))

    let choice = this.#wanted(agent, usages, notes)
    if (faultOf(choice)) {
      // Start from what the config allows today, and add each further thing that it can take.
      const { tools, subagents } = choice
      const today = ceilingOf(spec, indexOf(this.policy.registry).starters)
      const [held, started] = [
        tools.filter(({ value }) => today.includes(value)),
        subagents?.filter(({ value }) => spec.subagents?.includes(value)),
      ]
      choice = { tools: held, subagents: spec.subagents && started, addsFiles: false }
      const attempt = (what: string, change: Partial<Choice>): void => {
        const fault = faultOf({ ...choice, ...change })
        if (fault) notes.push(`Left out ${what}: ${fault}`)
        else choice = { ...choice, ...change }
      }
      for (const entry of without(tools, held))
        attempt(quote(entry.value), { tools: [...choice.tools, entry] })
      for (const entry of without(subagents ?? [], started ?? []))
        attempt(`the subagent ${quote(entry.value)}`, { subagents: [...(choice.subagents ?? []), entry] })
      if (!spec.files) attempt("files", { addsFiles: true })
    }

    const fault = faultOf(choice)
    const proposal = fault ? undefined : proposed(choice)
    if (proposal) this.#agents[agent] = specOf(proposal.fields)
    const all = proposal
      ? [...notes, ...proposal.notes, ...leftOut.all()]
      : [`Nothing is suggested for ${quote(agent)}, since it would not compile: ${fault}`]
    return { agent, code: agentCode(agent, proposal?.fields, all, this.vocabulary), notes: all }
  }

  /** All that the agent asked for. */
  #wanted(agent: string, usages: ReadonlyMap<string, Usage>, notes: string[]): Choice {
    const spec = this.policy.agents[agent] as AgentSpec
    const { grant, tools: uses, started, startedUnnamed } = usages.get(agent) as Usage
    const { starters } = indexOf(this.policy.registry)
    const declared = ceilingOf(spec, starters)
    const holds = (id: string): boolean => grant.states().inCeiling(grant.catalog.positions[id] as number)
    const called = sorted(uses.keys()).filter((id) => {
      const isDisabled = declared.includes(id) && !holds(id)
      if (isDisabled) notes.push(`Left out ${quote(id)}: a level of the policy disables it.`)
      return !isDisabled
    })
    const tools = called.map(
      (id): Entry => ({ value: id, refused: !holds(id) || uses.get(id)?.passed.count === 0 }),
    )

    // Without `subagents`, a child runs on its caller's grant, and its calls are logged as the caller's.
    const startsFreely = !spec.subagents && starters.some(holds)
    const children = sorted([...started.keys(), ...(startedUnnamed ? (spec.subagents ?? []) : [])])
    const runOnTheirOwn = children.length > 0 && children.every((child) => usages.get(child)?.seen)
    if (startsFreely && (startedUnnamed || !runOnTheirOwn))
      return { tools, subagents: undefined, addsFiles: true }

    const subagents = children.map((value) => ({
      value,
      refused: !spec.subagents?.includes(value) || (started.get(value) === true && !startedUnnamed),
    }))
    for (const id of children.length > 0 ? [] : called.filter((each) => starters.includes(each)))
      notes.push(`Left out ${quote(id)}: the log names no agent of the config that it started.`)
    return {
      tools: tools.filter(({ value }) => !starters.includes(value)),
      subagents: spec.subagents || subagents.length > 0 ? subagents : undefined,
      addsFiles: true,
    }
  }

  /** A suggestion may be pasted alone, or with the others. Either way the policy must hold, rules and all. */
  #faultOf(agent: string, spec: unknown): string | undefined {
    for (const others of [this.policy.agents, this.#agents]) {
      const read = readPolicy({ ...this.policy, agents: { ...others, [agent]: spec } })
      const [problem] = read instanceof Error ? read.problems : []
      if (problem) return `${problem.message}.${problem.hint ? ` ${problem.hint}` : ""}`
    }
    return undefined
  }
}
