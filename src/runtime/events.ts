import { HIDDEN, hideInText, hideInValue } from "./credentials.js"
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
  const input: Record<string, unknown> = {}
  let { reason } = decision
  let hasCredential = false
  const add = (name: string): void => {
    if (name === ANY_PATH)
      for (const key of Object.keys(given).filter((each) => suggests("path", each))) add(key)
    if (!Object.hasOwn(given, name) || name === "__proto__") return
    const shown = hideInValue(name, given[name])
    input[name] = shown
    hasCredential ||= verdict !== "allow" && shown !== given[name] && JSON.stringify(shown).includes(HIDDEN)
  }
  // A policy is tightened from what was observed, which takes the paths and commands that it would then judge.
  if (tool && !enforced) Object.values(tool.does).flat().forEach(add)
  for (const grant of code === "not-granted" ? [] : grants)
    for (const { argument, field } of grant.restrictionsOn(call.tool)) {
      if (argument !== undefined) add(argument)
      if (field === "files") tool?.does.globs?.forEach(add)
    }
  // A reason quotes the value that it refuses, perhaps only its start.
  if (hasCredential) reason = reason.replace(/, as .*/s, `, as ${HIDDEN}`)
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
