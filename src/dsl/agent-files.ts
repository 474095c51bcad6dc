import { AGENT_FILE_HOST } from "../registry/hosts.js"
import { indexOf } from "../registry/registry-data.js"
import type { Problems } from "../runtime/problems.js"
import { quote } from "../runtime/text.js"
import { ceilingOf } from "./ceiling.js"
import { boundBy } from "./history-rules.js"
import type { Policy } from "./policy.js"

const NEED_A_HOOK = ["subagents", "confirm", "confirmUnless", "files", "sandbox", "limits"] as const
const HINT = `An agent file alone enforces tool names only. Add hosts: [${quote(AGENT_FILE_HOST)}], so that a hook enforces the rest.`

/** Reports what would bind nothing in an agent file that no hook stands behind. */
export function checkAgentFiles(problems: Problems, { agents, registry, rules }: Policy): void {
  for (const [name, agent] of Object.entries(agents).filter(([, { agentFile }]) => agentFile !== undefined)) {
    const report = (field: string, what: string): void =>
      problems.add(
        { path: ["agents", name, field], where: `agent ${quote(name)}` },
        `${what} cannot stand beside agentFile`,
        { hint: HINT },
      )
    for (const field of NEED_A_HOOK) if (agent[field] !== undefined) report(field, field)
    const roles = rules
      .filter((rule) => boundBy(rule, agents)?.includes(name) ?? true)
      .flatMap(({ of, after, deny, confirm }) => [of, after, deny, confirm])
    const ruled = ceilingOf(agent, indexOf(registry).starters).find((id) =>
      roles.some((role) => role?.has(id)),
    )
    if (ruled !== undefined) report("agentFile", `a history rule on ${quote(ruled)}`)
  }
}
