// What the build checks of the rules that the guard judges at run time.

import type { KnownTool } from "../registry/does.js"
import type { RegistryIndex } from "../registry/registry-data.js"
import { reachable, sorted } from "../runtime/lists.js"
import { type ContextTypes, EVERY_TOOL } from "../runtime/policy-data.js"
import { inside, type Place, type Problems } from "../runtime/problems.js"
import { quote } from "../runtime/text.js"
import { checkLimits } from "./bypasses.js"
import type { Policy, RuleSpec } from "./policy.js"
import { checkEveryTool, typeOf } from "./read-limits.js"

export function isHistoryRule({ atMost, until, after }: RuleSpec): boolean {
  return (atMost ?? until ?? after) !== undefined
}

/** The agents that a rule with `for` binds. An agent does not get round it by starting another. */
export function boundBy(rule: RuleSpec, agents: Policy["agents"]): readonly string[] | undefined {
  const started = (name: string) => [...reachable(name, (from) => agents[from]?.subagents ?? []).keys()]
  return rule.for && sorted(rule.for.flatMap(started))
}

export function checkHistoryRule(
  problems: Problems,
  place: Place,
  { atMost, of, sum, until, deny, confirm, unless }: RuleSpec,
  index: RegistryIndex,
  context: ContextTypes,
): void {
  const known = (id: string): KnownTool => index.tools.get(id) as KnownTool
  if (of && sum === undefined && !Number.isInteger(atMost))
    problems.expected(inside(place, "atMost"), "a whole number of calls", atMost)
  for (const tool of sum === undefined ? [] : (of?.tools.map(known) ?? [])) {
    const [at, { args }] = [inside(place, "sum"), tool.spec]
    if (args && !args.includes(sum as string))
      problems.unknown(at, "argument", sum, args, `${quote(tool.id)} takes ${args.join(", ") || "none"}.`)
    else if (!["number", "unknown"].includes(typeOf(tool, sum as string) as string))
      problems.add(at, `${quote(sum)} of ${quote(tool.id)} is not a number`)
  }
  if (until && deny && until.isSubsetOf(deny))
    problems.add(inside(place, "deny"), "every tool of until is denied too, so none could ever succeed")

  const guarded = deny ?? confirm
  if (!unless || !guarded) return
  const at = inside(place, "unless")
  for (const id of Object.keys(unless).filter((each) => each !== EVERY_TOOL && !guarded.has(each)))
    problems.add(inside(at, id), `unless names ${quote(id)}, which the rule does not restrict,`)
  checkEveryTool(problems, at, unless, () => guarded.tools.map(known), context)
  checkLimits(problems, at, unless, guarded.tools.map(known))
}
