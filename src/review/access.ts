import type { CatalogTool } from "../runtime/catalog.js"
import type { CompiledGrant } from "../runtime/compiled-grant.js"
import type { Restriction } from "../runtime/restriction.js"
import { subagentsKind } from "../runtime/restrictions/subagents.js"
import { quote } from "../runtime/text.js"

/** Where an agent stands with one tool of its ceiling. */
export interface Access {
  /** If not, a level may enable it. */
  readonly held: boolean
  /** Is it held under a further level that sets `includeDefaults` to true, and under one that sets it to false? */
  readonly withDefaults: boolean
  readonly withoutDefaults: boolean
  readonly restrictions: readonly Restriction[]
}

/** The subagents that this tool can start, under the limits on the argument that names one. */
export function startable(grant: CompiledGrant, tool: string): readonly string[] {
  const { starts = [] } = grant.catalog.toolAt(tool).does
  const call = { input: {}, grant, cwd: undefined, onOwnHost: true }
  const checks = grant.restrictionsOn(tool).filter(({ argument = "" }) => starts.includes(argument))
  return Object.keys(grant.subagents).filter((name) =>
    checks.every(({ check }) => check(name, call) === undefined),
  )
}

/** The restrictions on such a tool, as if the subagents that it cannot start were not declared. */
export function withStartable(grant: CompiledGrant, tool: CatalogTool): readonly Restriction[] {
  const { data, policy } = grant.agent
  const subagents = data.subagents && startable(grant, tool.id)
  const others = grant.agent.restrictionsOn(tool).filter(({ field }) => field !== subagentsKind.key)
  return [...subagentsKind.on(tool, { ...data, subagents }, policy.data, policy.kinds), ...others]
}

export function needsApproval({ restrictions }: Pick<Access, "restrictions">): boolean {
  return restrictions.some(({ code }) => code === "needs-approval")
}

/** The conditions on a call's input, in words. */
export function describeLimits({ restrictions }: Pick<Access, "restrictions">): readonly string[] {
  const listed = restrictions.filter(({ code, standard }) => code !== "needs-approval" && !standard)
  return [...new Set(listed.map(({ description }) => description))]
}

export function describeAccess(access: Access): string {
  const approval = needsApproval(access) ? ["needs approval"] : []
  return [access.held ? "held" : "may be enabled", ...approval, ...describeLimits(access)].join("; ")
}

export function describeWay(way: readonly string[]): string {
  return `through ${way.map(quote).join(" -> ")}`
}
