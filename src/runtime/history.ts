// What a session has done. It is kept by tool and not by rule, so a rule that is changed keeps its counts.

import { InvalidSessionError } from "./errors.js"
import { dictionary } from "./lists.js"
import { Problems } from "./problems.js"
import { flag, type Reader, recordOf, satisfying, shape } from "./readers.js"

export interface ToolHistory {
  /** How many calls were admitted. */
  readonly calls: number
  /** One of them has succeeded. */
  readonly succeeded?: boolean
  /** By argument, for those that a rule sums. */
  readonly totals?: Readonly<Record<string, number>>
}

/** Plain JSON. Its size depends on the tools that rules name, not on the number of calls. */
export interface History {
  readonly version: 1
  /** By tool id. */
  readonly tools: Readonly<Record<string, ToolHistory>>
}

/** Where one session's history is kept. */
export interface Ledger {
  /**
   * Replaces the history with what `change` gives, in one atomic step. If that is the same object, nothing need be
   * written. `change` may be called again after a conflict. If this throws or rejects, the call is refused.
   */
  update(change: (history: History) => History): void | PromiseLike<void>
}

export const NO_HISTORY: History = Object.freeze({ version: 1, tools: dictionary<ToolHistory>([]) })

export const isAmount = (value: unknown): value is number => Number.isFinite(value) && (value as number) >= 0
export const readAmount: Reader<number> = satisfying("a number from 0 up", isAmount, 0)

const tool = shape<ToolHistory>({ calls: readAmount, succeeded: flag, totals: recordOf(readAmount) }, [
  "calls",
])
const version = satisfying<1>("version 1", (value) => value === 1, 1)
const history = shape<History>({ version, tools: recordOf(tool) }, ["version", "tools"])

/** Checks what a ledger has stored. Throws if it is damaged, or of a later version. */
export function readHistory(stored: unknown): History {
  const problems = new Problems()
  const read = history(problems, { path: [], where: "the ledger" }, stored)
  if (problems.found.length > 0) throw new InvalidSessionError(problems.found)
  return read
}

/** A ledger for a session that lives and ends in this process. */
export function memoryLedger(): Ledger {
  let kept = NO_HISTORY
  return {
    update(change) {
      kept = change(kept)
    },
  }
}

/** Binary fractions would put 0.1 and 0.2 over a budget of 0.3. */
export function add(a: number, b: number): number {
  const sum = a + b
  return Number.isInteger(sum) ? sum : Number(sum.toPrecision(15))
}

function toolIn({ tools }: History, id: string): ToolHistory {
  return (Object.hasOwn(tools, id) && tools[id]) || { calls: 0 }
}

function withTool(history: History, id: string, tool: ToolHistory): History {
  // V8 takes a computed key in a literal many times as long. Only that sets this one key, though.
  const tools: Record<string, ToolHistory> =
    id === "__proto__" ? { ...history.tools, [id]: tool } : { ...history.tools }
  tools[id] = tool
  return { version: 1, tools }
}

/** What a tool's calls have added up to in one argument. */
export function totalOf({ totals }: ToolHistory, argument: string): number {
  return (totals && Object.hasOwn(totals, argument) && totals[argument]) || 0
}

export function withCall(
  history: History,
  id: string,
  amounts: ReadonlyMap<string, number> | undefined,
): History {
  const before = toolIn(history, id)
  const tool = { ...before }
  tool.calls++
  for (const [argument, amount] of amounts ?? [])
    tool.totals = { ...tool.totals, [argument]: add(totalOf(before, argument), amount) }
  return withTool(history, id, tool)
}

export function withSuccess(history: History, id: string): History {
  const tool = toolIn(history, id)
  return tool.succeeded ? history : withTool(history, id, { ...tool, succeeded: true })
}
