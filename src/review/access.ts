import { describePaths } from "../limits/files.js"
import { describeLimit, limiter } from "../limits/limiter.js"
import { mayName } from "../limits/protected.js"
import { splitGlob } from "../limits/split-glob.js"
import { fileAccessOf } from "../runtime/file-tools.js"
import type { AgentData, Limit, ProtectedFiles } from "../runtime/policy-data.js"
import { quote, quoteAll } from "../runtime/text.js"

/** One condition on the input of a tool. */
export type Bound =
  | { readonly field: "limits"; readonly argument: string; readonly limit: Limit }
  | {
      readonly field: "files"
      readonly limit: Extract<Limit, { paths: unknown }>
      /** The globs of `read` and of `write`, which share their exceptions. */
      readonly allowed?: readonly string[]
      /** The globs of `write` that name one of the policy's own files. */
      readonly lifting?: readonly string[]
    }
  | { readonly field: "subagents"; readonly limit: Extract<Limit, { oneOf: unknown }> }

/** Where an agent stands with one tool of its ceiling. */
export interface Access {
  /** If not, a level may enable it. */
  readonly held: boolean
  /** Is it held under a further level that sets `includeDefaults` to true, and under one that sets it to false? */
  readonly withDefaults: boolean
  readonly withoutDefaults: boolean
  readonly confirm: boolean
  readonly bounds: readonly Bound[]
}

/** The argument of `Agent` that names the agent to start. */
export const CHILD = "subagent_type"

/** The subagents that a limit on `Agent` leaves it to start. */
export function startable({ subagents = [], limits }: AgentData): readonly string[] {
  const limit = limits?.Agent?.[CHILD]
  if (!limit) return subagents
  const refuse = limiter({ tools: [], limits: { Agent: { [CHILD]: limit } } })
  const agent = { id: "Agent", spelling: "Agent", source: { tools: {} } }
  return subagents.filter((name) => refuse(agent, { [CHILD]: name }, undefined) === undefined)
}

/** What `decide` holds a call of `tool` to. */
export function boundsOf(agent: AgentData, tool: string, own?: ProtectedFiles): readonly Bound[] {
  const { files, limits, subagents } = agent
  const bounds: Bound[] = []
  if (tool === "Agent" && subagents) bounds.push({ field: "subagents", limit: { oneOf: startable(agent) } })
  const access = fileAccessOf(tool)
  if (files && access) {
    const paths = (access === "write" ? files.write : files.read) ?? ["**"]
    const allowed = [...(files.read ?? []), ...(files.write ?? [])]
    const lifting = paths.filter((glob) => own && access === "write" && mayName(splitGlob(glob).base, own))
    bounds.push({ field: "files", limit: { paths, except: files.except ?? [] }, allowed, lifting })
  }
  for (const [argument, limit] of Object.entries(limits?.[tool] ?? {})) {
    bounds.push({ field: "limits", argument, limit })
  }
  return bounds
}

/** What a bound is on. No two bounds of a tool have the same subject. */
export function subjectOf(bound: Bound): string {
  return bound.field === "limits" ? quote(bound.argument) : bound.field
}

export function describeBound(bound: Bound): string {
  if (bound.field === "subagents") return `starts ${quoteAll(bound.limit.oneOf) || "no agent"}`
  if (bound.field === "files") return `files within ${describePaths(bound.limit.paths, bound.limit.except)}`
  return `${subjectOf(bound)} takes ${describeLimit(bound.limit)}`
}

export function describeAccess({ held, confirm, bounds }: Access): string {
  const approval = confirm ? ["needs approval"] : []
  return [held ? "held" : "may be enabled", ...approval, ...bounds.map(describeBound)].join("; ")
}

export function describeWay(way: readonly string[]): string {
  return `through ${way.map(quote).join(" -> ")}`
}
