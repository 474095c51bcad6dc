import * as Effect from "effect/Effect"
import { grantingField } from "../dsl/ceiling.js"
import type { AgentSpec, Policy } from "../dsl/policy.js"
import { forbiddenBy } from "../dsl/rules.js"
import { foldLevels, type LevelError } from "../hierarchy/levels.js"
import type { ToolConfig } from "../hierarchy/tool-config.js"
import { indexOf } from "../registry/registry-data.js"
import type { CompiledGrant } from "../runtime/compiled-grant.js"
import { levelWording } from "../runtime/problems.js"
import { quote } from "../runtime/text.js"

/** One entry in the chain behind a verdict. */
export interface Cause {
  readonly kind: "role" | "rule" | "level" | "app" | "limit" | "sandbox" | "approval" | "path" | "mode"
  readonly text: string
}

const SOURCES = {
  role: "it is in the agent's role",
  subagents: "subagents adds it to the agent's role",
  mayEnable: "it is in mayEnable, so it is held only if a level enables it",
  none: "it is in neither role nor mayEnable, so no level can enable it",
}

/** What the agent's declaration, the rules, the policy's levels and then `further` levels say of one tool. */
export const ceilingCauses: (
  policy: Policy,
  grant: CompiledGrant,
  id: string,
  further: readonly ToolConfig[],
) => Effect.Effect<Cause[], LevelError> = Effect.fnUntraced(function* (policy, grant, id, further) {
  const { catalog } = grant
  const source =
    grantingField(policy.agents[grant.name] as AgentSpec, id, indexOf(policy.registry).starters) ?? "none"
  const causes: Cause[] = [{ kind: "role", text: SOURCES[source] }]
  for (const [at, rule] of policy.rules.entries()) {
    const { for: bound, because } = rule
    if (!forbiddenBy(rule, policy.registry)?.has(id) || (bound && !bound.includes(grant.name))) continue
    causes.push({ kind: "rule", text: `rule ${at + 1} forbids it${because ? `: ${quote(because)}` : ""}` })
  }

  const levels = [...policy.levels, ...further]
  const position = catalog.positions[id] as number
  const affects = (some: readonly ToolConfig[]): Effect.Effect<boolean, LevelError> =>
    Effect.map(
      foldLevels(catalog, { levels: some }),
      ({ filter }) => filter.enables(position) || filter.denies(position),
    )
  const { filter } = yield* foldLevels(catalog, { levels })
  const denied = filter.denies(position)
  const futile = source === "none" ? ", to no effect" : denied ? ", to no effect: a denial is final" : ""

  for (const [at, level] of levels.entries()) {
    const says = (what: string): number =>
      causes.push({ kind: "level", text: `${levelWording(level, at).where} ${what}` })
    if (yield* affects([{ enabled: level.enabled }])) says(`enables it${futile}`)
    if (yield* affects([{ disabled: level.disabled }])) says("disables it")
    if (yield* affects([{ only: level.only }])) says("leaves it out of only")
    if (level.includeDefaults == null || source === "none" || source === "mayEnable") continue
    const overruled = filter.includeDefaults ? ", to no effect: another level includes them" : ""
    says(level.includeDefaults ? "includes the role's tools" : `leaves out the role's tools${overruled}`)
  }
  return causes
})
