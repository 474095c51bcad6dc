import { dirname } from "node:path"
import * as Effect from "effect/Effect"
import { compiled, type Project } from "../../project/config.js"
import { attempt } from "../../project/files.js"
import type { CompiledPolicy } from "../../runtime/compiled-policy.js"
import type { ToolcribError } from "../../runtime/errors.js"
import type { DecisionEvent } from "../../runtime/guard-types.js"
import { type Outcome, outcomeOf, type Skip } from "./event.js"
import { toolOf } from "./logged-call.js"
import { LogReader } from "./reader.js"
import { type Lack, replay, type Verdict } from "./replay.js"
import { type Counter, Rows, type Table } from "./rows.js"
import { type Suggestion, suggesterFor } from "./suggest/suggester.js"
import type { Counts, Times } from "./timeline.js"
import { type Unused, Usage } from "./usage.js"

interface Subject {
  readonly agent: string
  readonly tool: string
}

export interface Cause extends Subject {
  readonly outcome: Outcome
  readonly code: string
  /** Of the first such event. */
  readonly reason: string
}

export interface Difference extends Subject {
  readonly was: Verdict
  readonly now: Verdict
  /** Today's code, and today's reason for the first such event. */
  readonly code: string
  readonly reason: string
}

export interface Unknown extends Subject {
  readonly was: Verdict
  readonly lacks: Lack
}

/** The log beside today's config. */
export interface Comparison {
  readonly unused: readonly Unused[]
  readonly same: number
  readonly different: Table<Difference>
  readonly unknown: Table<Unknown>
}

export interface LogReport {
  readonly events: number
  readonly outcomes: Counts
  readonly skipped: Readonly<Record<Skip, number>>
  readonly times: Times
  readonly refusals: Table<Cause>
  readonly approvals: Table<Cause>
  /** `null` without a config. */
  readonly comparison: Comparison | null
  readonly suggestions?: readonly Suggestion[]
}

export const reportOn = Effect.fnUntraced(function* (
  files: readonly string[],
  project: Project | undefined,
  suggest: boolean,
): Effect.fn.Return<LogReport, ToolcribError> {
  const [refusals, approvals] = [new Rows<Cause>(), new Rows<Cause>()]
  const suggester = project && suggest ? yield* suggesterFor(project) : undefined
  const comparer =
    project && new Comparer(suggester?.compiled ?? compiled(project.data), dirname(project.config))
  const reader = new LogReader((event) => {
    suggester?.add(event)
    const { agent, tool, code, reason } = event
    const outcome = outcomeOf(event)
    const counters = comparer?.counters(event) ?? []
    if (outcome === "allowed") return counters
    const rows = event.verdict === "deny" ? refusals : approvals
    return [
      ...counters,
      rows.counter([agent, tool, outcome, code], () => ({ agent, tool, outcome, code, reason })),
    ]
  })
  for (const file of files) yield* attempt(`read ${file}`, () => reader.read(file))

  const outcomes = reader.timeline.totals()
  return {
    events: Object.values(outcomes).reduce((sum, count) => sum + count),
    outcomes,
    skipped: reader.skipped,
    times: reader.timeline.times(),
    refusals: refusals.table(),
    approvals: approvals.table(),
    comparison: comparer?.comparison() ?? null,
    ...(comparer && suggester && { suggestions: suggester.suggestions(comparer.usages) }),
  }
})

class Comparer {
  readonly usages: ReadonlyMap<string, Usage>

  readonly #same: Counter = { count: 0 }
  readonly #different = new Rows<Difference>()
  readonly #unknown = new Rows<Unknown>()

  constructor(
    { grants }: CompiledPolicy,
    private readonly folder: string,
  ) {
    this.usages = new Map(Object.values(grants).map((grant) => [grant.name, new Usage(grant)]))
  }

  counters(event: DecisionEvent): Counter[] {
    const usage = this.usages.get(event.agent)
    const known = usage && toolOf(usage.grant.catalog, event)
    const used = usage?.counter(event, known)
    const replayed = replay(event, usage?.grant, known, this.folder)
    const { agent, tool } = event
    let counter = this.#same
    if (replayed.is === "unknown") {
      const { was, lacks } = replayed
      counter = this.#unknown.counter([agent, tool, was, lacks], () => ({ agent, tool, was, lacks }))
    } else if (replayed.is === "different") {
      const { was } = replayed
      const { verdict: now, code, reason } = replayed.now
      counter = this.#different.counter([agent, tool, was, code], () => ({
        agent,
        tool,
        was,
        now,
        code,
        reason,
      }))
    }
    return used ? [counter, used] : [counter]
  }

  comparison(): Comparison {
    return {
      unused: Array.from(this.usages.values(), (usage) => usage.unused()).filter(
        ({ tools, mayEnable, subagents }) => tools.length + mayEnable.length + subagents.length > 0,
      ),
      same: this.#same.count,
      different: this.#different.table(),
      unknown: this.#unknown.table(),
    }
  }
}
