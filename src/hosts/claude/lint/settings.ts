import { getNodeValue, type Node } from "jsonc-parser"
import type { Unplaced } from "../../../project/project-error.js"
import { likelyTypo } from "../../../review/likely-typo.js"
import { error, warning } from "../../../review/lint.js"
import { quote } from "../../../runtime/text.js"
import type { ClaudeNames } from "../project/names.js"
import { Denials } from "./denials.js"
import { judgeAmongDenials, judgeRule, RULE_LISTS } from "./permission-rules.js"
import { judgeAgentRule, judgeListedServer, judgeMainAgent } from "./references.js"
import { type Report, repeatedKey, wrongKey } from "./report.js"
import { IGNORED, type SettingsFile } from "./settings-file.js"
import { PERMISSIONS, permissionKeyFor, SETTINGS, type Shape } from "./settings-shape.js"

type Add = (node: Node, found: Unplaced | undefined) => void

export function lintSettings(
  report: Report,
  { root, locate, fault }: SettingsFile,
  names: ClaudeNames,
  agents: ReadonlySet<string>,
): void {
  if (fault) report.add(fault, error(fault.message, fault.hint))
  if (!root) return
  const add: Add = (node, found) => found && report.add(locate(node.offset), found)
  if (root.type !== "object") {
    add(root, error(`expected an object, ${IGNORED}`, 'Write { "permissions": { ... } }.'))
    return
  }

  const settings = readObject(add, root, SETTINGS, judgeSettingsKey)
  const main = settings.get("agent")
  if (main?.type === "string") add(main, judgeMainAgent(main.value, agents))
  for (const key of ["disabledMcpjsonServers", "enabledMcpjsonServers"]) {
    const listed = settings.get(key)
    for (const node of listed?.children ?? [listed])
      if (node?.type === "string") add(node, judgeListedServer(node.value, names))
  }

  const permissions = settings.get("permissions")
  if (permissions?.type !== "object") return
  const lists = readObject(add, permissions, PERMISSIONS, judgePermissionsKey)
  const rulesOf = (list: string): Node[] =>
    (lists.get(list)?.type === "array" && lists.get(list)?.children) || []
  const denied = new Denials(rulesOf("deny").flatMap((node) => (node.type === "string" ? node.value : [])))
  for (const list of RULE_LISTS) {
    for (const node of rulesOf(list)) {
      const found =
        node.type === "string"
          ? (judgeRule(list, node.value, (name) => report.meaningOf(names, name)) ??
            judgeAgentRule(node.value, agents) ??
            judgeAmongDenials(list, node.value, denied))
          : error(
              `Claude skips ${quote(getNodeValue(node))}: a rule is a string`,
              "Write Tool or Tool(scope), in quotes.",
            )
      add(node, found)
    }
  }
}

/** The values that count, by key, after reporting what is wrong with each key and value. */
function readObject(
  add: Add,
  object: Node,
  shapes: ReadonlyMap<string, Shape>,
  judgeKey: (key: string) => Unplaced | undefined,
): ReadonlyMap<string, Node> {
  const values = new Map<string, Node>()
  for (const { children: [key, value] = [] } of object.children?.toReversed() ?? []) {
    if (!key || !value || COMMENT.test(key.value)) continue
    const shape = shapes.get(key.value)
    if (!shape) add(key, judgeKey(key.value))
    else if (values.has(key.value)) add(key, repeatedKey(key.value))
    else {
      values.set(key.value, value)
      if (shape.fits(getNodeValue(value))) continue
      const found = value.children ? "this" : quote(value.value)
      add(value, error(`${key.value} cannot be ${found}, ${IGNORED}`, `Write ${shape.expected}.`))
    }
  }
  return values
}

/** JSON has no comments, so people make them of keys. */
const COMMENT = /^([$_#]|\/\/|comment)/

function judgeSettingsKey(key: string): Unplaced | undefined {
  // The one key that Claude reads in both places.
  if (key === "disableAutoMode") return undefined
  if (key === "mcpServers") return wrongKey(key, "Move the servers to .mcp.json.")
  if (key === "agents") return wrongKey(key, "Give each agent a file in .claude/agents.")
  const setting = likelyTypo(key, SETTINGS.keys())
  if (setting) return wrongKey(key, `Write ${quote(setting)}.`)
  const meant = permissionKeyFor(key)
  return meant ? wrongKey(key, `Write it as ${quote(meant)} inside "permissions".`) : undefined
}

function judgePermissionsKey(key: string): Unplaced | undefined {
  const meant = permissionKeyFor(key)
  if (meant) return wrongKey(key, `Write ${quote(meant)}.`)
  return warning(`unknown key ${quote(key)} in permissions`, 'Rules go under "allow", "ask" and "deny".')
}
