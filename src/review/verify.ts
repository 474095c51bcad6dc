import { availableParallelism } from "node:os"
import * as Effect from "effect/Effect"
import type { Catalog } from "../runtime/catalog.js"
import type { CompiledGrant } from "../runtime/compiled-grant.js"
import { type ToolcribError, UnenforceableError } from "../runtime/errors.js"
import { sorted, without } from "../runtime/lists.js"

/** Each run is a process of some hundred megabytes. */
const MOST_AT_ONCE = 4

/** The tools that a host showed one agent, by their spellings. */
export interface Shown {
  readonly shown: readonly string[]
  readonly schemaBytes: number
  /** What it should have been shown, if the host has names of its own. `shown` has those names then. */
  readonly granted?: readonly string[]
  /** Those of `shown` that the host cannot hide, and that are refused. */
  readonly refused?: readonly string[]
}

/** Runs a real host against a scripted model, among stand-ins for every registered server. */
export interface Verifier {
  readonly title: string
  readonly version: string
  /** The only agents that it can run, if it cannot run all. */
  readonly agents?: readonly string[]
  /** Its sessions share a folder. */
  readonly oneAtATime?: boolean
  /** A session with no grant, and every built-in that the host is known to have. */
  readonly withoutGrant: Effect.Effect<Shown & { readonly builtIns: readonly string[] }, ToolcribError>
  /** A session of a grant, with each subagent that it tried to start. May fail with an `UnenforceableError`. */
  run(grant: CompiledGrant): Effect.Effect<Session, ToolcribError>
}

interface Session extends Shown {
  readonly subagents: readonly Subagent[]
  readonly shell?: Shell | undefined
}

/** Where a trial command ran. `"untried"`: the agent has a sandbox, but may not run that command unasked. */
export type Shell = "sandboxed" | "failed" | "untried" | "unconfined"

type Subagent = readonly [grant: CompiledGrant, ifStarted: Shown | undefined]

/** What the host showed one agent, against its grant. */
export interface Comparison {
  readonly agent: string
  readonly shown: number
  readonly shownNotGranted: readonly string[]
  readonly grantedNotOffered: readonly string[]
  readonly visibleAndRefused?: readonly string[] | undefined
  readonly schemaBytes: number
}

export interface Probed extends Comparison {
  readonly subagents: readonly Comparison[]
  /** Subagents that did not start, as when a limit refuses the scripted call. */
  readonly notStarted: readonly string[]
  /** Present if it holds the host's shell. */
  readonly shell?: Shell | undefined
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
    result.shell !== "failed" &&
    [result, ...result.subagents].every(
      (each) => each.shownNotGranted.length + each.grantedNotOffered.length === 0,
    )
  )
}

/** Runs each grant, and one session with none. */
export const verify = Effect.fnUntraced(function* (
  verifier: Verifier,
  catalog: Catalog,
  grants: readonly CompiledGrant[],
  onDone: (result: AgentVerification) => void,
): Effect.fn.Return<Verification, ToolcribError> {
  const verifyAgent = (grant: CompiledGrant): Effect.Effect<AgentVerification, ToolcribError> =>
    verifier.run(grant).pipe(
      Effect.map(({ subagents, shell, ...own }) => ({
        ...compare(grant, own),
        shell,
        subagents: subagents.flatMap(([child, shown]) => (shown ? compare(child, shown) : [])),
        notStarted: subagents.flatMap(([child, shown]) => (shown ? [] : child.name)),
      })),
      Effect.catchIf(
        (error) => error instanceof UnenforceableError,
        ({ message }) => Effect.succeed({ agent: grant.name, unenforceable: message }),
      ),
      Effect.tap((result) => Effect.sync(() => onDone(result))),
    )

  const { shown, schemaBytes, builtIns } = yield* verifier.withoutGrant
  const concurrency = verifier.oneAtATime ? 1 : Math.min(availableParallelism(), MOST_AT_ONCE)
  return {
    sdk: verifier.version,
    withoutGrant: { shown: shown.length, schemaBytes },
    unregisteredBuiltIns: sorted(builtIns.filter((tool) => catalog.positions[tool] === undefined)),
    agents: yield* Effect.forEach(grants, verifyAgent, { concurrency }),
  }
})

function compare(grant: CompiledGrant, { shown, schemaBytes, granted, refused }: Shown): Comparison {
  return {
    agent: grant.name,
    shown: shown.length,
    shownNotGranted: granted
      ? without(shown, [...granted, ...(refused ?? [])])
      : shown.filter((tool) => !grant.can(tool)),
    grantedNotOffered: without(granted ?? grant.allowed, shown),
    visibleAndRefused: refused,
    schemaBytes,
  }
}
