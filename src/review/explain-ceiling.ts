import * as Effect from "effect/Effect"
import { grantingField } from "../dsl/ceiling.js"
import type { AgentSpec, Policy } from "../dsl/policy.js"
import { foldLevels, type LevelError } from "../hierarchy/levels.js"
import type { ToolConfig } from "../hierarchy/tool-config.js"
import { indexOf } from "../registry/registry-data.js"
import { asGrant } from "../runtime/compiled-grant.js"
import type { Grant } from "../runtime/grant.js"
import { levelWording } from "../runtime/problems.js"
import { quote } from "../runtime/text.js"

/** One link in the chain behind a verdict. */
export interface Step {
  readonly kind: "role" | "rule" | "level" | "app" | "limit" | "approval" | "path"
  readonly text: string
}

const SOURCES = {
  role: "it is in the agent's role",
  subagents: "subagents adds it to the agent's role",
  mayEnable: "it is in mayEnable, so it is held only if a level enables it",
  none: "it is in neither role nor mayEnable, so no level can enable it",
}

/** What the agent's declaration, the rules, the policy's levels and then `further` levels say of one tool. */
export const ceilingSteps: (
  policy: Policy,
  grant: Grant,
  id: string,
  further: readonly ToolConfig[],
) => Effect.Effect<Step[], LevelError> = Effect.fnUntraced(function* (
  policy: Policy,
  grant: Grant,
  id: string,
  further: readonly ToolConfig[],
) {
  const { catalog } = asGrant(grant)
  const source =
    grantingField(policy.agents[grant.name] as AgentSpec, id, indexOf(policy.registry).starters) ?? "none"
  const steps: Step[] = [{ kind: "role", text: SOURCES[source] }]
  for (const [at, { never, for: bound, because }] of policy.rules.entries()) {
    if (!never?.has(id) || (bound && !bound.includes(grant.name))) continue
    steps.push({ kind: "rule", text: `rule ${at + 1} forbids it${because ? `: ${quote(because)}` : ""}` })
  }

  const levels = [...policy.levels, ...further]
  const position = catalog.positions[id] as number
  const markOf = (some: readonly ToolConfig[]): Effect.Effect<boolean, LevelError> =>
    Effect.map(
      foldLevels(catalog, { levels: some }),
      ({ filter }) => filter.enables(position) || filter.denies(position),
    )
  const { filter } = yield* foldLevels(catalog, { levels })
  const denied = filter.denies(position)
  const futile = source === "none" ? ", to no effect" : denied ? ", to no effect: a denial is final" : ""

  for (const [at, level] of levels.entries()) {
    const says = (what: string): number =>
      steps.push({ kind: "level", text: `${levelWording(level, at).where} ${what}` })
    if (yield* markOf([{ enabled: level.enabled }])) says(`enables it${futile}`)
    if (yield* markOf([{ disabled: level.disabled }])) says("disables it")
    if (yield* markOf([{ only: level.only }])) says("leaves it out of only")
    if (level.includeDefaults == null || source === "none" || source === "mayEnable") continue
    const overruled = filter.includeDefaults ? ", to no effect: another level includes them" : ""
    says(level.includeDefaults ? "includes the role's tools" : `leaves out the role's tools${overruled}`)
  }
  return steps
})
