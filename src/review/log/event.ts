import { HIDDEN } from "../../runtime/credentials.js"
import type { DecisionEvent } from "../../runtime/guard-types.js"
import { isRecord } from "../../runtime/lists.js"
import { LOG_VERSION } from "../../sinks/log-format.js"

/** Why a line is no event. */
export type Skip = "torn" | "foreign" | "laterVersion" | "tooLong"

/**
 * What became of a call. `asked`: it waited for a person, and may have another event with the answer. `wouldAsk` and
 * `wouldRefuse`: it ran, since the guard only observed.
 */
export const OUTCOMES = ["allowed", "approved", "asked", "wouldAsk", "wouldRefuse", "refused"] as const
export type Outcome = (typeof OUTCOMES)[number]

const LINE_START = '{"version":'
const VERDICTS: readonly unknown[] = ["allow", "confirm", "deny"]
const DEEPEST = 8

/** `text` is one line, with no space around it. */
export function parseEvent(text: string): DecisionEvent | Skip {
  let line: unknown
  try {
    line = JSON.parse(text)
  } catch {
    return LINE_START.startsWith(text.slice(0, LINE_START.length)) ? "torn" : "foreign"
  }
  if (!isRecord(line)) return "foreign"
  if (Number.isInteger(line.version) && (line.version as number) > LOG_VERSION) return "laterVersion"
  const isEvent =
    line.version === LOG_VERSION &&
    [line.time, line.agent, line.tool, line.code, line.reason].every((field) => typeof field === "string") &&
    VERDICTS.includes(line.verdict) &&
    typeof line.enforced === "boolean" &&
    isRecord(line.input)
  return isEvent ? (line as unknown as DecisionEvent) : "foreign"
}

export function outcomeOf({ verdict, code, enforced }: DecisionEvent): Outcome {
  if (verdict === "allow") return code === "approved" ? "approved" : "allowed"
  if (verdict === "confirm") return enforced ? "asked" : "wouldAsk"
  return enforced ? "refused" : "wouldRefuse"
}

/** Was any part of this value left out of the log? */
export function isHidden(value: unknown, depth: number = DEEPEST): boolean {
  if (typeof value === "string") return value.includes(HIDDEN)
  if (typeof value !== "object" || value === null) return false
  return (
    depth === 0 || Object.entries(value).some(([key, inner]) => isHidden(key) || isHidden(inner, depth - 1))
  )
}
