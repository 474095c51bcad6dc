import { limitsOn, whenGiven } from "../runtime/limits.js"
import { sorted } from "../runtime/lists.js"
import { idOf, suggests } from "../runtime/names.js"
import { ACTIONS, type AgentData, type DoesData } from "../runtime/policy-data.js"
import { claudeCode } from "./claude-code.js"
import type { SourceDefinition, ToolSpec } from "./source-types.js"

/** A tool as the build sees it. */
export interface KnownTool {
  readonly id: string
  /** Without the server. */
  readonly name: string
  readonly spec: ToolSpec
  readonly source: SourceDefinition
  /** A host provides it, or would take it for its own. */
  readonly builtIn: boolean
}

/** A host runs its own built-in for a bare name, whichever toolset lists it. So unless told, it does what that does. */
export function knownTool(source: SourceDefinition, name: string, spec: ToolSpec): KnownTool {
  const id = idOf(source.server, name)
  const does = spec.does || !source.local ? undefined : claudeCode.tools[id]?.does
  const bound = Object.values(does ?? {}).flat()
  const inherits = bound.length > 0 && bound.every((argument) => spec.args?.includes(argument) ?? true)
  return { id, name, source, spec: inherits ? { ...spec, does } : spec, builtIn: source.builtIn || inherits }
}

/** What the tool says that it does. */
export function declaredBy({ spec: { does } }: KnownTool): DoesData {
  if (!does) return {}
  const said = ACTIONS.map(
    (action) => [action, action === "mayWrite" ? [] : [does[action] ?? []].flat()] as const,
  )
  return Object.fromEntries(said.filter(([, names]) => names.length > 0))
}

/** Could it touch this machine's files without saying how? */
export function isUndeclared({ spec, source }: KnownTool): boolean {
  return source.local && spec.does === undefined
}

export function isReadOnly({ spec: { tags = [] } }: KnownTool): boolean {
  return tags.includes("read") || tags.includes("readOnlyHint")
}

/** The arguments that are named like a path, or limited as one by any of these agents. */
export function pathArguments(
  { id, spec }: KnownTool,
  limited: readonly AgentData["limits"][],
): readonly string[] {
  const asPaths = limited
    .flatMap((limits) => limitsOn(limits, id, spec.args))
    .filter(([, limit]) => "paths" in (whenGiven(limit) ?? {}))
  return sorted([
    ...(spec.args ?? []).filter((name) => suggests("path", name)),
    ...asPaths.map(([name]) => name),
  ])
}
