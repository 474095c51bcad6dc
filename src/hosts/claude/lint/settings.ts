import { getNodeValue, type Node } from "jsonc-parser"
import { error, warning } from "../../../review/lint.js"
import { quote } from "../../../runtime/text.js"
import type { ClaudeNames } from "../project/names.js"
import { parseRule } from "../project/rule.js"
import { judgeDenial, judgeOverridden, type Layer } from "./layers.js"
import { RULE_LISTS, RuleJudge } from "./permission-rules.js"
import { judgeAgentRule, judgeListedServer, judgeMainAgent } from "./references.js"
import type { Report, Verdict } from "./report.js"
import { jsonRewriter } from "./rewriters.js"
import { RuleSet } from "./rule-set.js"

/** What a settings file is judged against. */
export interface Surroundings {
  readonly root: string
  readonly names: ClaudeNames
  readonly agents: ReadonlySet<string>
  /** The files that Claude loads with it. */
  readonly others: readonly Layer[]
}

export function lintSettings(report: Report, layer: Layer, surroundings: Surroundings): void {
  const { source } = layer
  const { root, names, agents, others } = surroundings
  if (source.fault) report.findings.push({ ...source.fault, severity: "error" })
  const add = (node: Node, verdict: Verdict | undefined, index?: number): void =>
    verdict && report.add(source.locate(node.offset), verdict, jsonRewriter(source, node, index))
  for (const { node, verdict } of layer.faults)
    add(node, holdsBypass(node) ? { ...verdict, rewrite: undefined } : verdict)

  const main = layer.at("agent")
  if (main?.type === "string") add(main, judgeMainAgent(main.value, agents))
  for (const key of ["disabledMcpjsonServers", "enabledMcpjsonServers"]) {
    const listed = layer.at(key)
    for (const node of listed?.children ?? [listed])
      if (node?.type === "string") add(node, judgeListedServer(node.value, names))
  }
  const mode = layer.at("permissions", "defaultMode")
  if (mode?.value === "bypassPermissions") {
    const message = '"bypassPermissions" runs every call unasked, wherever Claude honours it'
    add(mode, warning(message, "Remove it, and allow what is needed."))
  }

  const layers = [layer, ...others]
  for (const list of RULE_LISTS) {
    const nearby = others.flatMap((each) => each.rules(list))
    const weaker = RULE_LISTS.slice(0, RULE_LISTS.indexOf(list)).flatMap((other) =>
      layers.flatMap((each) => each.rules(other)),
    )
    const place = { list, rules: layer.rules(list), nearby, root, isUsers: layer.isUsers }
    const judge = new RuleJudge(place, report, names)
    const judgeText = (text: string): Verdict | undefined => {
      const alone: Verdict | undefined = judge.verdictOn(text) ?? judgeAgentRule(text, agents)
      if (alone?.severity === "error")
        return overrides(alone.rewrite, weaker) ? { ...alone, rewrite: undefined } : alone
      return (
        (list === "deny" ? judgeDenial(text, layers) : judgeOverridden(list, text, layer, others)) ?? alone
      )
    }
    for (const [index, node] of layer.nodes(list).entries())
      add(node, node.type === "string" ? judgeText(node.value) : notText(node), index)
  }
}

/** Mending this key or its value would switch off every prompt, which is for a person to do. */
function holdsBypass({ parent }: Node): boolean {
  const value = parent?.type === "property" ? parent.children?.[1] : undefined
  return value !== undefined && /"bypass/i.test(JSON.stringify(getNodeValue(value)))
}

/** A rewrite that would undo one of the author's allow or ask rules may deny more than was meant. */
function overrides(rewrite: string | undefined, weaker: readonly string[]): boolean {
  if (!rewrite) return false
  const rewritten = new RuleSet([rewrite])
  return weaker.some((text) => rewritten.covering(text) ?? rewritten.ofAll(parseRule(text)?.tool ?? text))
}

function notText(node: Node): Verdict {
  const message = `Claude skips ${quote(getNodeValue(node))}: a rule is a string`
  return error(message, "Write Tool or Tool(scope), in quotes.")
}
