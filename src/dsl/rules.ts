import { indexOf, type RegistryIndex } from "../registry/registry-data.js"
import type { Role } from "../registry/role.js"
import { readAmount } from "../runtime/history.js"
import { sorted, without } from "../runtime/lists.js"
import type { ContextTypes } from "../runtime/policy-data.js"
import { type Problems, resolvePlace } from "../runtime/problems.js"
import { flag, listOf, type Reader, shape } from "../runtime/readers.js"
import { printable, quote } from "../runtime/text.js"
import { ceilingOf, delegationPath, grantingField, reachOf } from "./ceiling.js"
import { checkHistoryRule, isHistoryRule } from "./history-rules.js"
import { type NameReaders, someText } from "./name-readers.js"
import type { LimitsSpec, Policy, RuleSpec } from "./policy.js"
import { limitsReader } from "./read-limits.js"

export function ruleReader(
  index: RegistryIndex,
  { role, agents }: NameReaders,
  context: ContextTypes,
): Reader<RuleSpec> {
  const read = shape<RuleSpec>({
    never: role,
    only: role,
    neverTogether: listOf(role),
    atMost: readAmount,
    of: role,
    sum: someText,
    until: role,
    after: role,
    deny: role,
    confirm: role,
    unless: limitsReader(index, context) as Reader<LimitsSpec>,
    for: agents,
    because: someText,
    direct: flag,
  })
  return (problems, listed, value) => {
    const { path } = resolvePlace(listed)
    const place = { path, where: `rule ${Number(path[1]) + 1}` }
    const before = problems.found.length
    const rule = read(problems, place, value)
    const fault = problems.found.length === before && faultOf(rule)
    if (fault) problems.add(place, fault)
    if (problems.found.length === before && isHistoryRule(rule))
      checkHistoryRule(problems, place, rule, index, context)
    // A rule that was misread would report breaks that are not there.
    return problems.found.length === before ? rule : { for: [] }
  }
}

/** By the key that makes a rule's kind: the keys of which it needs one, and those that it may have. */
const SHAPES: Readonly<
  Record<string, { readonly needs?: readonly string[]; readonly takes: readonly string[] }>
> = {
  never: { takes: ["direct"] },
  only: { takes: ["direct"] },
  neverTogether: { takes: ["direct"] },
  atMost: { needs: ["of"], takes: ["sum"] },
  until: { needs: ["deny"], takes: [] },
  after: { needs: ["deny", "confirm"], takes: ["unless"] },
}

function faultOf(rule: RuleSpec): string | undefined {
  const keys = Object.keys(rule)
  const [kind, ...others] = keys.filter((key) => key in SHAPES)
  if (kind === undefined || others.length > 0)
    return "expected one of never, only, neverTogether, atMost, until and after"
  const { needs, takes } = SHAPES[kind] as (typeof SHAPES)[string]
  if (needs && keys.filter((key) => needs.includes(key)).length !== 1)
    return `${kind} needs ${needs.length > 1 ? "either " : ""}${needs.join(" or ")}`
  const [stray] = without(keys, [kind, ...(needs ?? []), ...takes, "for", "because"])
  if (stray) return `${stray} cannot stand beside ${kind}`
  const { never, neverTogether, of, until, after, deny, confirm, for: agents } = rule
  if (neverTogether && neverTogether.length < 2) return "neverTogether needs two roles or more"
  if ([never, ...(neverTogether ?? []), of, until, after, deny, confirm].some((role) => role?.size === 0))
    return "a role has no tools, so nothing is forbidden"
  return agents?.length === 0 ? "for names no agent, so nobody is bound" : undefined
}

/** The tools that a rule forbids each on its own, if it is such a rule. */
export function forbiddenBy({ never, only }: RuleSpec, { all }: Policy["registry"]): Role | undefined {
  return only ? all.difference(only) : never
}

/** Reports each agent that breaks `rule`, with the path from it to the tool. */
export function checkRule(problems: Problems, { agents, registry }: Policy, rule: RuleSpec): void {
  const { starters } = indexOf(registry)
  const forbidden = forbiddenBy(rule, registry)
  const roles = forbidden ? [forbidden] : (rule.neverTogether ?? [])
  const kind = rule.only ? "an only" : rule.never ? "a never" : "a neverTogether"
  const holders = roles.map((role) => holdersOf(agents, role, starters))
  if (holders.some((held) => held.size === 0)) return

  for (const name of rule.for ?? Object.keys(agents)) {
    const reach = rule.direct ? new Map([[name, undefined]]) : reachOf(agents, name)
    const found = holders.flatMap((held) => {
      const holder = [...reach.keys()].find((other) => held.has(other))
      return holder === undefined
        ? []
        : [{ through: delegationPath(reach, holder), tools: held.get(holder) ?? [] }]
    })
    const [agent, last] = [agents[name], found.at(-1)]
    if (!agent || !last || found.length < roles.length) continue

    const value = last.through[1] ?? last.tools[0] ?? ""
    const link = agent.subagents?.includes(value) ? "subagents" : "reaches"
    const paths = found.map(({ through, tools }) =>
      printable(`${through.join(" -> ")} holds ${shortList(tools)}`),
    )
    problems.found.push({
      path: [
        "agents",
        name,
        last.through.length > 1 ? link : (grantingField(agent, value, starters) ?? "role"),
      ],
      message: `agent ${quote(name)} breaks ${kind} rule: ${paths.join(", and ")}`,
      hint: rule.because && `Because ${printable(rule.because)}`,
      value,
    })
  }
}

/** The agents with some of `role` in their own ceiling, and which tools those are. */
function holdersOf(
  agents: Policy["agents"],
  role: Role,
  starters: readonly string[],
): ReadonlyMap<string, readonly string[]> {
  const held = Object.entries(agents).map(
    ([name, agent]) => [name, sorted(ceilingOf(agent, starters).filter((id) => role.has(id)))] as const,
  )
  return new Map(held.filter(([, tools]) => tools.length > 0))
}

function shortList(tools: readonly string[]): string {
  return tools.length > 5 ? `${tools.slice(0, 5).join(", ")} and ${tools.length - 5} more` : tools.join(", ")
}
