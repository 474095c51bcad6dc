import { HIDDEN, hideInText, hideInValue, isCredential } from "./credentials.js"
import type { Decision } from "./grant.js"
import type { DecisionEvent } from "./guard-types.js"
import { type Judgment, messageOf } from "./judge.js"
import { isRecord } from "./lists.js"
import { suggests } from "./names.js"
import { ANY_PATH } from "./policy-data.js"

/** An application makes a guard for each request, with the same sink. */
const failedSinks = new WeakSet<object>()
let clock = { now: 0, time: "" }

/** Tells a sink what became of a call. Nothing that the sink does reaches the caller. */
export function report(
  sink: (event: DecisionEvent) => unknown,
  judgment: Judgment,
  decision: Decision,
  enforced: boolean,
): void {
  const failed = (thrown: unknown): void => {
    if (failedSinks.has(sink)) return
    failedSinks.add(sink)
    console.error(
      `toolcrib: onDecision failed, so events may be lost. This is said once. ${messageOf(thrown)}`,
    )
  }
  try {
    const result = sink(eventOf(judgment, decision, enforced))
    if (typeof result === "object" && result !== null) Promise.resolve(result).catch(failed)
  } catch (thrown) {
    failed(thrown)
  }
}

function eventOf({ root, grants, call }: Judgment, decision: Decision, enforced: boolean): DecisionEvent {
  const { verdict, code } = decision
  const tool = root.catalog.find(call.tool)
  const given = isRecord(call.input) ? call.input : {}
  // A policy is tightened from what was observed, which takes the paths and commands that it would then judge.
  const judged = enforced || !tool ? [] : Object.values(tool.does).flat()
  for (const grant of code === "not-granted" ? [] : grants)
    for (const { argument, field } of grant.restrictionsOn(call.tool)) {
      if (argument !== undefined) judged.push(argument)
      if (field === "files") judged.push(...(tool?.does.globs ?? []))
    }
  if (judged.includes(ANY_PATH)) judged.push(...Object.keys(given).filter((key) => suggests("path", key)))

  const input: Record<string, unknown> = {}
  let { reason } = decision
  for (const name of judged) {
    if (!Object.hasOwn(given, name) || Object.hasOwn(input, name) || name === "__proto__") continue
    input[name] = hideInValue(name, given[name])
    // A reason quotes the value that it refuses, perhaps only its start.
    if (verdict !== "allow" && hasCredential(name, input[name]))
      reason = reason.replace(/, as .*/s, `, as ${HIDDEN}`)
  }
  const now = Date.now()
  if (now !== clock.now) clock = { now, time: new Date(now).toISOString() }
  return {
    time: clock.time,
    agent: call.agent ?? root.name,
    tool: tool?.id ?? hideInText(String(call.tool)),
    verdict,
    code,
    reason: verdict === "allow" ? reason : hideInText(reason),
    enforced,
    input,
  }
}

function hasCredential(name: string, shown: unknown): boolean {
  return isCredential(name) || JSON.stringify(shown ?? null).includes(HIDDEN)
}
