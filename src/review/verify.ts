import { availableParallelism } from "node:os"
import type { Options } from "@anthropic-ai/claude-agent-sdk"
import * as Effect from "effect/Effect"
import { claudeOptions } from "../hosts/claude/options.js"
import { isMcp } from "../hosts/claude/team.js"
import type { ProbeError } from "../hosts/probe/probe-error.js"
import type { ProbeCall, ProbeConversation, ProbeResult } from "../hosts/probe/probe-types.js"
import type { Catalog } from "../runtime/catalog.js"
import { asGrant } from "../runtime/compiled-grant.js"
import type { UnenforceableError } from "../runtime/errors.js"
import type { Grant } from "../runtime/grant.js"
import { groupBy, sorted } from "../runtime/lists.js"
import type { InstalledSdk } from "./installed-sdk.js"

/** Each run is a Claude process of some hundred megabytes. */
const MOST_AT_ONCE = 4
/** Claude 2.1.358 offers these only to a session that has `canUseTool`. */
const NEED_APPROVER = ["AskUserQuestion", "EnterPlanMode", "ExitPlanMode"]

/** What the host showed one agent, against its grant. Tools are in Claude's spelling. */
export interface Comparison {
  readonly agent: string
  readonly shown: number
  readonly shownNotGranted: readonly string[]
  readonly grantedNotOffered: readonly string[]
  readonly schemaBytes: number
}

export interface Probed extends Comparison {
  readonly subagents: readonly Comparison[]
  /** Subagents that did not start, as when a limit on `Agent` refuses the scripted call. */
  readonly notStarted: readonly string[]
}

export type AgentVerification = Probed | { readonly agent: string; readonly unenforceable: string }

export interface Verification {
  readonly sdk: string
  readonly withoutGrant: { readonly shown: number; readonly schemaBytes: number }
  readonly unregisteredBuiltIns: readonly string[]
  readonly agents: readonly AgentVerification[]
}

export function agrees(result: AgentVerification): boolean {
  return (
    "subagents" in result &&
    [result, ...result.subagents].every(
      (each) => each.shownNotGranted.length + each.grantedNotOffered.length === 0,
    )
  )
}

/** Runs each grant, and one session with none, among stand-ins for every registered server. */
export const verify: (
  sdk: InstalledSdk,
  catalog: Catalog,
  grants: readonly Grant[],
  onDone: (result: AgentVerification) => void,
) => Effect.Effect<Verification, ProbeError> = Effect.fnUntraced(function* (
  sdk: InstalledSdk,
  catalog: Catalog,
  grants: readonly Grant[],
  onDone: (result: AgentVerification) => void,
) {
  const servers = serversOf(catalog)
  const probe = (options: Options, calls: readonly ProbeCall[]): Effect.Effect<ProbeResult, ProbeError> =>
    Effect.tryPromise({
      try: () => sdk.probe(options, { servers, calls }),
      catch: (error) => error as ProbeError,
    })

  const verifyAgent = (grant: Grant): Effect.Effect<AgentVerification, ProbeError> => {
    const children = grant.can("Agent") ? Object.values(grant.subagents) : []
    return Effect.try({
      try: () => optionsFor(grant),
      catch: (error) => error as UnenforceableError,
    }).pipe(
      Effect.flatMap((options) => probe(options, children.map(startCall))),
      Effect.map((result) => ({
        ...compare(grant, result),
        subagents: children.flatMap((child, at) => {
          const conversation = result.calls[at]?.child
          return conversation ? [compare(child, conversation)] : []
        }),
        notStarted: children.filter((_, at) => !result.calls[at]?.child).map((child) => child.name),
      })),
      Effect.catchTag("UnenforceableError", ({ message }) =>
        Effect.succeed({ agent: grant.name, unenforceable: message }),
      ),
      Effect.tap((result) => Effect.sync(() => onDone(result))),
    )
  }

  const open = yield* probe({ settingSources: [], strictMcpConfig: true }, [])
  const concurrency = Math.min(availableParallelism(), MOST_AT_ONCE)
  const builtIns = [...sdk.builtIns, ...open.shown.filter((tool) => !isMcp(tool))]
  return {
    sdk: sdk.version,
    withoutGrant: { shown: open.shown.length, schemaBytes: open.schemaBytes },
    unregisteredBuiltIns: sorted(builtIns.filter((tool) => catalog.positions[tool] === undefined)),
    agents: yield* Effect.forEach(grants, verifyAgent, { concurrency }),
  }
})

function optionsFor(grant: Grant): Options {
  const asks =
    NEED_APPROVER.some((tool) => grant.can(tool)) || asGrant(grant).agent.data.confirm?.includes("Agent")
  if (!asks) return claudeOptions(grant)
  const options = claudeOptions(grant, {
    canUseTool: async (_, updatedInput) => ({ behavior: "allow", updatedInput }),
  })
  // Beside an approver the SDK warns about tools approved in advance, which have no bearing on what is shown.
  return { ...options, allowedTools: [] }
}

function serversOf({ tools }: Catalog): Record<string, string[]> {
  const byServer = [...groupBy(tools, (tool) => tool.source.server)]
  return Object.fromEntries(
    byServer.flatMap(([server, own]) =>
      server === undefined ? [] : [[server, own.map(({ id }) => id.slice(server.length + 1))]],
    ),
  )
}

function startCall({ name }: Grant): ProbeCall {
  const input = { description: "Verify", subagent_type: name, run_in_background: false }
  return { tool: "Agent", input, child: [] }
}

function compare(grant: Grant, { shown, schemaBytes }: ProbeConversation): Comparison {
  const offered = new Set(shown)
  return {
    agent: grant.name,
    shown: shown.length,
    shownNotGranted: shown.filter((tool) => !grant.can(tool)),
    grantedNotOffered: grant.allowed.filter((tool) => !offered.has(tool)),
    schemaBytes,
  }
}
