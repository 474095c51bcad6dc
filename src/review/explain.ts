import * as Effect from "effect/Effect"
import type { Policy } from "../dsl/policy.js"
import { connectedApps, distinctApps, missingApps } from "../hierarchy/apps.js"
import type { LevelError } from "../hierarchy/levels.js"
import type { Connection } from "../hierarchy/session-options.js"
import { openSession } from "../hierarchy/sessions.js"
import type { ToolConfig } from "../hierarchy/tool-config.js"
import type { CatalogTool } from "../runtime/catalog.js"
import { asGrant } from "../runtime/compiled-grant.js"
import { MissingAppsError } from "../runtime/errors.js"
import type { Decision, Grant } from "../runtime/grant.js"
import { quote, quoteAll } from "../runtime/text.js"
import { describeLimits, describeWay, needsApproval } from "./access.js"
import { ceilingSteps, type Step } from "./explain-ceiling.js"
import { describeRoute, Survey } from "./survey.js"

export interface Question {
  readonly grant: Grant
  readonly tool: CatalogTool
  readonly input: Readonly<Record<string, unknown>> | undefined
  readonly levels: readonly ToolConfig[]
  readonly connections: readonly Connection[]
}

export interface Explanation {
  readonly agent: string
  readonly tool: string
  /** `limited`: the tool is held, and the answer depends on an input that was not given. */
  readonly verdict: Decision["verdict"] | "limited"
  readonly reason: string
  readonly chain: readonly Step[]
}

/** The verdict is the grant's own or, given levels or connections, that of a session opened with them. */
export const explain: (policy: Policy, question: Question) => Effect.Effect<Explanation, LevelError> =
  Effect.fnUntraced(function* (policy: Policy, question: Question) {
    const { grant, tool, input, levels, connections } = question
    const own = asGrant(grant)
    const inSession = levels.length + connections.length > 0
    const judge = inSession
      ? yield* Effect.catchTag(
          openSession(grant, { levels, connections }),
          "MissingAppsError",
          Effect.succeed,
        )
      : grant
    const chain = [
      ...(yield* ceilingSteps(policy, grant, tool.id, levels)),
      ...appSteps(own.requiredApps, question, inSession),
    ]
    const asked = { agent: grant.name, tool: tool.id }
    if (judge instanceof MissingAppsError) {
      const text = `no session opens without a connection to ${quoteAll(judge.missingApps)}`
      return { ...asked, verdict: "deny", reason: judge.message, chain: [...chain, { kind: "app", text }] }
    }

    const restrictions = judge.can(tool.id) ? own.restrictionsOn(tool.id) : []
    const limits = describeLimits({ restrictions })
    for (const text of limits) chain.push({ kind: "limit", text })
    if (needsApproval({ restrictions })) {
      chain.push({ kind: "approval", text: "each call needs approval, and is refused if nobody can give it" })
    }
    const session = inSession ? new Survey(own.agent.policy, asGrant(judge)) : undefined
    for (const route of new Survey(own.agent.policy).routes(grant.name, session).get(tool.id) ?? []) {
      if (route.way.length === 0) continue
      chain.push({ kind: "path", text: `${describeWay(route.way)}: ${describeRoute(route)}` })
    }
    const open = limits.length > 0 && input === undefined
    const decision = open
      ? ({ verdict: "limited", reason: "It depends on the call. Give one with --input." } as const)
      : judge.decide(tool.id, input)
    return { ...asked, verdict: decision.verdict, reason: decision.reason, chain }
  })

function appSteps(
  requiredApps: readonly string[],
  { tool, connections }: Question,
  inSession: boolean,
): Step[] {
  const { app } = tool.source
  if (!inSession) {
    const apps = distinctApps([...requiredApps, ...(app === undefined ? [] : [app])])
    const text = `in a session it needs a connection to ${quoteAll(apps)}; try that with --connected`
    return apps.length > 0 ? [{ kind: "app", text }] : []
  }
  if (app === undefined) return []
  const lacking = missingApps([app], connectedApps(connections))
  return [
    { kind: "app", text: `it needs ${quote(app)}, which is ${lacking.length > 0 ? "not " : ""}connected` },
  ]
}
