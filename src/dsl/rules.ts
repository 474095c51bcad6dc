import type { Role } from "../registry/role.js"
import { inside, type Place } from "../runtime/problems.js"
import { printable, quote } from "../runtime/text.js"
import { grantingField, reachOf, wayTo } from "./ceiling.js"
import type { Policy, RuleSpec } from "./policy.js"
import type { Reading } from "./reading.js"

export function readRule(reading: Reading, value: unknown, at: number): RuleSpec {
  const place: Place = { path: ["rules", at], where: `rule ${at + 1}` }
  const before = reading.found.length
  const rule = reading.shape<RuleSpec>(place, value, {
    never: reading.role,
    neverTogether: (list, roles) =>
      reading.list(list, roles, (role, n) => reading.role(inside(list, n), role)),
    for: reading.agents,
    because: reading.text,
    direct: reading.flag,
  })
  const fault = reading.found.length === before && faultOf(rule)
  if (fault) reading.add(place, fault)
  // A rule that was misread would report breaks that are not there.
  return reading.found.length === before ? rule : { for: [] }
}

function faultOf({ never, neverTogether, for: agents }: RuleSpec): string | undefined {
  if (!never === !neverTogether) return "expected either never or neverTogether"
  if (neverTogether && neverTogether.length < 2) return "neverTogether needs two roles or more"
  if ([never, ...(neverTogether ?? [])].some((role) => role?.size === 0))
    return "a role has no tools, so nothing is forbidden"
  return agents?.length === 0 ? "for names no agent, so nobody is bound" : undefined
}

/** Reports each agent that breaks `rule`, with the way from it to the tool. */
export function checkRule(reading: Reading, { agents }: Policy, rule: RuleSpec): void {
  const roles = rule.never ? [rule.never] : (rule.neverTogether ?? [])
  const holders = roles.map((role) => holdersOf(agents, role))
  if (holders.some((held) => held.size === 0)) return

  for (const name of rule.for ?? Object.keys(agents)) {
    const reach = rule.direct ? new Map([[name, undefined]]) : reachOf(agents, name)
    const found = holders.flatMap((held) => {
      const holder = [...reach.keys()].find((other) => held.has(other))
      return holder === undefined ? [] : [{ way: wayTo(reach, holder), tools: held.get(holder) ?? [] }]
    })
    const [agent, last] = [agents[name], found.at(-1)]
    if (!agent || !last || found.length < roles.length) continue

    const value = last.way[1] ?? last.tools[0] ?? ""
    const link = agent.subagents?.includes(value) ? "subagents" : "reaches"
    const ways = found.map(({ way, tools }) => printable(`${way.join(" -> ")} holds ${shortList(tools)}`))
    reading.found.push({
      path: ["agents", name, last.way.length > 1 ? link : (grantingField(agent, value) ?? "role")],
      message: `agent ${quote(name)} breaks a ${rule.never ? "never" : "neverTogether"} rule: ${ways.join(", and ")}`,
      hint: rule.because && `Because ${printable(rule.because)}`,
      value,
    })
  }
}

/** The agents with some of `role` in their own ceiling, and which tools those are. */
function holdersOf(agents: Policy["agents"], role: Role): ReadonlyMap<string, readonly string[]> {
  const held = Object.entries(agents).map(
    ([name, agent]) => [name, role.tools.filter((id) => grantingField(agent, id))] as const,
  )
  return new Map(held.filter(([, tools]) => tools.length > 0))
}

function shortList(tools: readonly string[]): string {
  return tools.length > 5 ? `${tools.slice(0, 5).join(", ")} and ${tools.length - 5} more` : tools.join(", ")
}
