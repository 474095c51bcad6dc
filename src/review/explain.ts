import * as Effect from "effect/Effect"
import type { Policy } from "../dsl/policy.js"
import { connectedApps, distinctApps, missingApps } from "../hierarchy/apps.js"
import { readContext } from "../hierarchy/context.js"
import { foldLevels, type LevelError } from "../hierarchy/levels.js"
import type { Connection } from "../hierarchy/session-options.js"
import { fixTools } from "../hierarchy/sessions.js"
import type { ToolConfig } from "../hierarchy/tool-config.js"
import type { CatalogTool } from "../runtime/catalog.js"
import { type CompiledGrant, NO_CONTEXT } from "../runtime/compiled-grant.js"
import { InvalidToolConfigError, MissingAppsError } from "../runtime/errors.js"
import type { Decision } from "../runtime/grant.js"
import { Problems } from "../runtime/problems.js"
import { quote, quoteAll } from "../runtime/text.js"
import { asksApproval, describeLimits, isLimit } from "./access.js"
import { describeServerSandbox, isOfLocalServer, unconfinedShell } from "./confinement.js"
import { describePath } from "./delegation.js"
import { type Cause, ceilingCauses } from "./explain-ceiling.js"
import { OBSERVING_NOTICE } from "./observing.js"
import { describeRoute } from "./routes.js"
import { Survey } from "./survey.js"

export interface Question {
  readonly grant: CompiledGrant
  readonly tool: CatalogTool
  readonly input: Readonly<Record<string, unknown>> | undefined
  /** Paths and globs start from here. */
  readonly cwd: string
  readonly levels: readonly ToolConfig[]
  readonly connections: readonly Connection[]
  readonly context: Readonly<Record<string, unknown>> | undefined
}

export interface Explanation {
  readonly agent: string
  readonly tool: string
  /** `limited`: the tool is held, and the answer depends on an input that was not given, or on the session's history. */
  readonly verdict: Decision["verdict"] | "limited"
  /** `null` if no call was judged. */
  readonly code: Decision["code"] | null
  readonly reason: string
  readonly chain: readonly Cause[]
}

const UNDECIDED = {
  verdict: "limited",
  code: null,
  reason: "It depends on the call. Give one with --input.",
} as const

const BY_HISTORY = {
  verdict: "limited",
  code: null,
  reason: "It passes every limit, and depends on what the session did before.",
} as const

/** The verdict is the grant's own or, given levels or connections, that of a session opened with them. */
export const explain: (policy: Policy, question: Question) => Effect.Effect<Explanation, LevelError> =
  Effect.fnUntraced(function* (policy, question) {
    const { tool, input, cwd, levels, connections, context } = question
    const problems = new Problems()
    const { data } = question.grant.agent.policy
    const values = context ? readContext(problems, data.context, context, NO_CONTEXT) : NO_CONTEXT
    if (problems.found.length > 0) return yield* Effect.fail(new InvalidToolConfigError(problems.found))
    const grant = question.grant.withContext(values)
    const inSession = levels.length + connections.length > 0
    const { filter } = yield* foldLevels(grant.catalog, { levels, connections })
    const judge = inSession ? fixTools(grant, filter, connections) : grant
    const chain = [
      ...(yield* ceilingCauses(policy, grant, tool.id, levels)),
      ...appCauses(grant.requiredApps, question, inSession),
    ]
    if (data.mode === "observe") chain.push({ kind: "mode", text: OBSERVING_NOTICE })
    const asked = { agent: grant.name, tool: tool.id }
    if (judge instanceof MissingAppsError) {
      const text = `no session opens without a connection to ${quoteAll(judge.missingApps)}`
      return {
        ...asked,
        verdict: "deny",
        code: null,
        reason: judge.message,
        chain: [...chain, { kind: "app", text }],
      }
    }

    const restrictions = judge.can(tool.id) ? grant.restrictionsOn(tool.id) : []
    const limits = describeLimits(restrictions)
    const needsInput = restrictions.some((each) => isLimit(each) && each.argument !== undefined)
    const decision =
      needsInput && input === undefined ? UNDECIDED : judge.decide(tool.id, input, { cwd, onOwnHost: true })
    const { verdict, code, reason } =
      decision.verdict === "allow" && restrictions.some(({ history }) => history?.check)
        ? BY_HISTORY
        : decision
    for (const text of limits) chain.push({ kind: "limit", text })
    const sandbox = isOfLocalServer(tool) ? describeServerSandbox(grant) : undefined
    for (const text of judge.can(tool.id) ? [sandbox ?? unconfinedShell(grant, tool) ?? []].flat() : [])
      chain.push({ kind: "sandbox", text })
    // What binds every agent is listed only where it refuses the call.
    for (const { description } of restrictions.filter((each) => each.standard && each.code === code))
      chain.push({ kind: "limit", text: `for every agent, ${description}` })
    if (restrictions.some(asksApproval)) {
      chain.push({ kind: "approval", text: "each call needs approval, and is refused if nobody can give it" })
    }
    for (const route of new Survey().routes(judge).byTool.get(tool.id) ?? []) {
      if (route.path.through.length === 0) continue
      chain.push({ kind: "path", text: `${describePath(route.path)}: ${describeRoute(route)}` })
    }
    return { ...asked, verdict, code, reason, chain }
  })

function appCauses(
  requiredApps: readonly string[],
  { tool, connections }: Question,
  inSession: boolean,
): Cause[] {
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
