// What today's config would decide of a logged call. A log holds less than the guard knew, so there may be no answer.

import type { CatalogTool } from "../../runtime/catalog.js"
import type { CompiledGrant } from "../../runtime/compiled-grant.js"
import type { Decision } from "../../runtime/grant.js"
import type { DecisionEvent } from "../../runtime/guard-types.js"
import type { Restriction } from "../../runtime/restriction.js"
import { quote } from "../../runtime/text.js"
import { isHidden } from "./event.js"
import { wasOmitted } from "./logged-call.js"

export type Verdict = Decision["verdict"]

/** What the answer depends on. */
export type Lack = "argument" | "context" | "levels" | "history" | "answer" | "caller" | "host" | "agent"

export type Replay =
  | { readonly is: "same" }
  | { readonly is: "different"; readonly was: Verdict; readonly now: Decision }
  | { readonly is: "unknown"; readonly was: Verdict; readonly lacks: Lack }

/** The decision by what the log has, and the first thing that could make it stricter. */
interface Judged {
  readonly decision: Decision
  readonly lacks?: Lack | undefined
}

const SAME: Replay = { is: "same" }
const GRANTED: Decision = { verdict: "allow", code: "granted", reason: "The agent holds this tool." }
/** The config had sent these calls to a person. */
const ANSWERED: readonly string[] = ["approved", "not-approved", "approver-failed"]
const FROM_THE_HOST: readonly string[] = ["unavailable", "ledger", "sandbox"]

const needsContext = new WeakMap<Restriction, boolean>()

export function replay(
  event: DecisionEvent,
  grant: CompiledGrant | undefined,
  tool: CatalogTool | undefined,
  cwd: string,
): Replay {
  const was = ANSWERED.includes(event.code) ? "confirm" : event.verdict
  if (!grant) return { is: "unknown", was, lacks: "agent" }
  const { decision: now, lacks } = judge(event, grant, tool, cwd)
  if (now.verdict === "deny" && event.verdict === "deny") return SAME
  const open = lacks ?? (now.verdict === was ? undefined : causeBeyondConfig(event, now))
  if (open) return { is: "unknown", was, lacks: open }
  return now.verdict === was ? SAME : { is: "different", was, now }
}

/** What may have made the logged verdict stricter than the config alone would. */
function causeBeyondConfig({ agent, code, reason, verdict }: DecisionEvent, now: Decision): Lack | undefined {
  if (now.verdict === "deny") return undefined
  if (code === "not-granted") return "levels"
  if (FROM_THE_HOST.includes(code)) return "host"
  // A host may ask a person of its own accord.
  if (code === "not-approved" && !reason.includes("needs approval")) return "answer"
  const byAnother = reason.startsWith('Agent "') && !reason.startsWith(`Agent ${quote(agent)} `)
  return verdict !== "allow" && (byAnother || reason.includes(" has no subagent ")) ? "caller" : undefined
}

function judge(
  event: DecisionEvent,
  grant: CompiledGrant,
  tool: CatalogTool | undefined,
  cwd: string,
): Judged {
  if (!tool || !grant.states().inCeiling(grant.catalog.positions[tool.id] as number))
    return { decision: grant.refuse(event.tool, "not-granted", "it does not hold this tool.") }

  let decision = GRANTED
  let mayRefuse: Lack | undefined = grant.can(tool.id) ? undefined : "levels"
  let mayAsk: Lack | undefined
  const check = checker(event, grant, tool, cwd)
  for (const restriction of grant.restrictionsOn(tool.id)) {
    const { code, history } = restriction
    const { refusal, lacks = history?.check && "history" } = check(restriction)
    if (refusal !== undefined) decision = grant.refuse(event.tool, code, refusal)
    if (decision.verdict === "deny") return { decision }
    if (code === "needs-approval") mayAsk ??= lacks
    else mayRefuse ??= lacks
  }
  return { decision, lacks: mayRefuse ?? (decision.verdict === "allow" ? mayAsk : undefined) }
}

/** Runs a restriction's own check, and watches whether it looks at anything that the log lacks. */
function checker(
  event: DecisionEvent,
  grant: CompiledGrant,
  tool: CatalogTool,
  cwd: string,
): (restriction: Restriction) => { readonly refusal?: string | undefined; readonly lacks?: Lack } {
  let current: Restriction
  let isLacking = false
  const read = (argument: string): unknown => {
    if (Object.hasOwn(event.input, argument)) {
      const value = event.input[argument]
      // JSON writes null for NaN.
      isLacking ||= isHidden(value) || (value === null && event.code === current.code)
      return value
    }
    // A standard restriction bound the logged call too, so its argument would be in the log.
    const wasJudged = current.standard && event.verdict !== "deny"
    isLacking ||= !wasJudged && !wasOmitted(argument, tool, event)
    return undefined
  }
  const input = new Proxy(event.input, {
    get: (_, key) => (typeof key === "string" ? read(key) : undefined),
    ownKeys(target) {
      // The logged refusal may have been for an argument that no restriction names.
      isLacking ||= event.code === current.code
      return Reflect.ownKeys(target)
    },
  })
  const call = grant.callOf(input, { cwd, onOwnHost: true })

  return (restriction) => {
    const { argument, check, code, data, passive } = restriction
    if (!needsContext.has(restriction))
      needsContext.set(restriction, !restriction.history && JSON.stringify(data).includes('"fromContext":'))
    if (passive && code !== "budget") return {}
    if (needsContext.get(restriction)) return { lacks: "context" }
    ;[current, isLacking] = [restriction, false]
    const value = argument === undefined ? undefined : read(argument)
    const refusal = isLacking ? undefined : check(value, call)
    if (isLacking) return { lacks: "argument" }
    // Only a built-in's own host leaves excepted files out of a search.
    const dependsOnHost =
      refusal === undefined &&
      event.code === code &&
      tool.does.searches &&
      check(value, { ...call, onOwnHost: false })
    return dependsOnHost ? { lacks: "host" } : { refusal }
  }
}
