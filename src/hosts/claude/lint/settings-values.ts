import { getNodeValue, type Node } from "jsonc-parser"
import { error } from "../../../review/lint.js"
import { quote } from "../../../runtime/text.js"
import { holdsGuard } from "../project/hook-shape.js"
import { SETTINGS } from "./generated/settings-shape.js"
import { repeatedKey, type Verdict } from "./report.js"
import { IGNORED } from "./settings-file.js"
import { judgeKey } from "./settings-keys.js"
import { judgeValue, type Shape, variantOf } from "./shape.js"

export interface Fault {
  readonly node: Node
  readonly verdict: Verdict
  /** Claude ignores the whole file over it. */
  readonly voids?: true
}

/** The value that counts for a key, which is the last. */
export function valueAt(object: Node | undefined, key: string): Node | undefined {
  if (object?.type !== "object") return undefined
  return object.children?.findLast(({ children }) => children?.[0]?.value === key)?.children?.[1]
}

/** What is wrong with the keys and values of a settings file, its rules apart. */
export function faultsOfSettings(root: Node): Fault[] {
  if (root.type !== "object") {
    const verdict = error(`expected an object, ${IGNORED}`, 'Write { "permissions": { ... } }.')
    return [{ node: root, verdict, voids: true }]
  }
  const misplaced = [...misplacedHooksIn(root)]
  const told = new Set(misplaced.map(({ node }) => node))
  return [...misplaced, ...[...faultsIn(root, "", { keys: SETTINGS })].filter(({ node }) => !told.has(node))]
}

/** Claude does not look for hooks among names that the user chooses. */
const FREE_NAMES = ["mcpServers", "lspServers"]

function* misplacedHooksIn(root: Node): Iterable<Fault> {
  const hint = 'Write "hooks": { "PreToolUse": [{ "matcher": ..., "hooks": [...] }] }, or remove them.'
  const fault = (node: Node, what: string): Fault => ({
    node,
    verdict: error(`${what}, ${IGNORED}`, hint),
    voids: true,
  })
  for (const { children: [key, value] = [] } of root.children ?? []) {
    if (!key || !value || FREE_NAMES.includes(key.value)) continue
    const searched = key.value === "permissions" || !Object.hasOwn(SETTINGS, key.value)
    if (searched && holdsGuard(key.value, getNodeValue(value)))
      yield fault(key, `${quote(key.value)} holds hooks that guard tool calls, outside "hooks"`)
  }
  const hooks = valueAt(root, "hooks")
  const matchers =
    hooks?.type === "array" ? hooks.children?.filter(({ type }) => type === "object") : undefined
  for (const node of matchers ?? []) yield fault(node, "these hooks have no event")
  const inner = valueAt(hooks, "hooks")
  if (inner?.type === "array" && inner.children?.length && valueAt(hooks, "matcher"))
    yield fault(inner, "these hooks have no event")
}

function* faultsIn(node: Node, name: string, shape: Shape): Iterable<Fault> {
  const value: unknown = getNodeValue(node)
  const verdict = judgeValue(name, shape, value)
  if (verdict) yield { node, verdict, voids: true }
  if (node.type === "array" && shape.items)
    for (const [at, item] of (node.children ?? []).entries())
      yield* faultsIn(item, `${name}[${at}]`, shape.items)
  if (node.type === "object")
    yield* faultsInObject(node, name, variantOf(shape, value as Record<string, unknown>))
}

function* faultsInObject(object: Node, name: string, { keys = {}, rest }: Shape): Iterable<Fault> {
  const known = Object.keys(keys)
  const properties = (object.children ?? []).map(({ children = [] }) => children)
  const taken = new Set<string>(properties.map(([key]) => key?.value))
  const seen = new Set<string>()
  const pathTo = (key: string): string => {
    const step = /^[\w$-]{1,64}$/.test(key) ? key : quote(key)
    return name === "" ? step : `${name}.${step}`
  }
  for (const [key, value] of properties.toReversed()) {
    if (!key || !value) continue
    const shape = Object.hasOwn(keys, key.value) ? keys[key.value] : rest
    if (shape && seen.has(key.value)) yield { node: key, verdict: repeatedKey(key.value) }
    else if (shape) yield* faultsIn(value, pathTo(key.value), shape)
    seen.add(key.value)

    const verdict = Object.hasOwn(keys, key.value) ? undefined : judgeKey(name, key.value, known)
    if (!verdict) continue
    // Under its right name, a value must neither replace another nor void the file.
    const meant = verdict.rewrite ?? ""
    const safe =
      !taken.has(meant) && ![...faultsIn(value, meant, keys[meant] ?? {})].some(({ voids }) => voids)
    taken.add(meant)
    yield { node: key, verdict: safe ? verdict : { ...verdict, rewrite: undefined } }
  }
}
