// Which of a settings file's rules a policy can say with the same meaning. The file itself is never changed.

import { missingFor } from "../../../limits/shell/sandbox-needs.js"
import type { Finding } from "../../../project/project-error.js"
import { groupBy, sorted } from "../../../runtime/lists.js"
import { idOf, spellingOf } from "../../../runtime/names.js"
import { quoteAll, quoteSome } from "../../../runtime/text.js"
import type { Layer } from "../lint/layers.js"
import { RULE_LISTS, type RuleList } from "../lint/permission-rules.js"
import { RuleSet } from "../lint/rule-set.js"
import { parseRule } from "../project/rule.js"

export type Tool = readonly [server: string | undefined, name: string]

export interface CarriedRules {
  /** The ids that no agent may hold, and those of which each call needs approval. */
  readonly denied: readonly string[]
  readonly asked: readonly string[]
  readonly carried: readonly Finding[]
  readonly staying: readonly Finding[]
}

const CARRIED = {
  deny: "No role has these tools, and a never rule keeps it so.",
  ask: "Each agent that has one of these tools has it in confirm.",
}

/** `known` is the config's registry. Only a hook can ask for an agent file. */
export function carriedRules(
  settings: Layer | undefined,
  known: readonly Tool[],
  canAsk: boolean,
): CarriedRules {
  const ids: Record<RuleList, string[]> = { allow: [], ask: [], deny: [] }
  const carried: Finding[] = []
  const staying: Finding[] = []
  for (const list of settings?.loads ? [...RULE_LISTS].reverse() : []) {
    const fateOf = (text: string): string => {
      if (list === "allow")
        return "These spare a prompt and restrict nothing, so a limit would not mean the same."
      const rule = new RuleSet([text])
      const tools = known.filter((tool) => rule.ofAll(spellingOf(...tool)) !== undefined)
      if (tools.length === 0) return whyNot(list, text)
      if (list === "ask" && !canAsk) return "confirm needs the config to lie beside .claude."
      ids[list].push(...tools.map((tool) => idOf(...tool)))
      return CARRIED[list]
    }
    const nodes = (settings as Layer).nodes(list).filter(({ type }) => type === "string")
    for (const [hint, own] of groupBy(nodes, ({ value }) => fateOf(value))) {
      const rules = own.map(({ value }) => value)
      const message = `${list}: ${list === "allow" ? quoteSome(rules) : quoteAll(rules)}`
      const finding = { ...(settings as Layer).source.locate(own[0]?.offset ?? 0), message, hint }
      ;(Object.values(CARRIED).includes(hint) ? carried : staying).push(finding)
    }
  }
  // Claude takes Monitor away with Bash.
  const denied = sorted([...ids.deny, ...(ids.deny.includes("Bash") ? ["Monitor"] : [])])
  return { denied, asked: sorted(ids.ask), carried, staying }
}

function whyNot(list: RuleList, text: string): string {
  const { tool, scope } = parseRule(text) ?? {}
  if (scope === undefined)
    return "These name no tool that the config knows. toolcrib lint says if they are wrong."
  if (list === "deny" && (tool === "Read" || tool === "Edit")) {
    const field = tool === "Read" ? "files: { except: [...] }" : 'files: { write: ["**", "!..."] }'
    const missing = missingFor({})
    return (
      `A command can get round these. ${field} on an agent closes that route, but does more: it keeps the agent to ` +
      `the project, lets it edit there unasked, and runs its commands in a sandbox.${missing ? ` Here ${missing}` : ""}`
    )
  }
  return list === "deny"
    ? "A limit lists what a call may do, and cannot list what it may not."
    : "confirmUnless lists the calls that need no approval, and cannot list those that do."
}
