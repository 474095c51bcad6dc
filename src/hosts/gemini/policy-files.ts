// The two files for Gemini's policy engine that decide what an agent is shown, and what runs unasked.

import type { CompiledGrant } from "../../runtime/compiled-grant.js"
import { without } from "../../runtime/lists.js"
import { grantedBuiltIns } from "../coding/built-ins.js"
import { isBounded } from "../coding/gate.js"
import { GENERATED } from "../coding/hook-data.js"
import { BUILT_INS, mcpNames, SHELL, WITHOUT_COUNTERPART } from "./names.js"
import { stampPatterns, takesStamp } from "./stamp.js"

/** Of the admin tier, above all that the user allows. It only denies. */
export const DENIALS = "denials.toml"
/** Of the user tier and its lowest priorities, so that the user's own rules win. */
export const DEFAULTS = "defaults.toml"

const NOT_PLAN = ["default", "autoEdit", "yolo"]

interface Rule {
  readonly toolName: string | readonly string[]
  readonly [field: string]: unknown
}

/** By file name. `servers` are those in Gemini's settings. Throws an `UnenforceableError`. */
export function policyFiles(grant: CompiledGrant, servers: readonly string[]): Record<string, string> {
  const names = mcpNames(grant.catalog)
  const held = names.granted(grant)
  const builtIns = grantedBuiltIns(BUILT_INS, grant)
  const stampedOnes = builtIns.filter(takesStamp)
  const heldNames = held.map(({ name }) => name)
  const all = [...Object.keys(BUILT_INS), ...WITHOUT_COUNTERPART, ...names.tools.map(({ name }) => name)]
  // The shell has a stamp of its own.
  const byStamp = (tools: readonly string[], which: "present" | "absent", rule: object): Rule[] =>
    [without(tools, [SHELL]), tools.filter((name) => name === SHELL)].map((toolName) => ({
      toolName,
      argsPattern: stampPatterns(toolName[0] ?? "")[which],
      ...rule,
    }))

  const deny = { decision: "deny", priority: 999 }
  const denials: Rule[] = [
    { toolName: without(all, [...builtIns, ...heldNames]), ...deny },
    ...without(
      servers,
      held.map(({ server }) => server),
    ).map((mcpName) => ({ toolName: "*", mcpName, ...deny })),
    ...byStamp(stampedOnes, "absent", { ...deny, denyMessage: "toolcrib's hook did not see this call." }),
  ]

  const allow = { decision: "allow", priority: 2, modes: NOT_PLAN }
  const ask = { decision: "ask_user", priority: 1, interactive: true }
  const defaults: Rule[] = [
    ...byStamp(
      stampedOnes.filter((name) => isBounded(grant, BUILT_INS[name]?.as[0] ?? "")),
      "present",
      { ...allow, allowRedirection: true, allowCommandSubstitution: true },
    ),
    { toolName: held.filter(({ id }) => isBounded(grant, id)).map(({ name }) => name), ...allow },
    // No rule can leave a tool out, so what Gemini does by default is said again for those that are granted.
    { toolName: heldNames, ...allow, modes: ["yolo"] },
    { toolName: heldNames, ...ask, modes: NOT_PLAN },
    { toolName: heldNames, ...ask, modes: ["plan"], toolAnnotations: { readOnlyHint: true } },
    { toolName: "*", mcpName: "*", decision: "deny", priority: 0 },
  ]
  return { [DENIALS]: toml(denials), [DEFAULTS]: toml(defaults) }
}

function toml(rules: readonly Rule[]): string {
  const tables = rules
    .filter(({ toolName }) => toolName.length > 0)
    .map((rule) => `[[rule]]\n${pairs(rule).join("\n")}\n`)
  return [`# ${GENERATED}\n`, ...tables].join("\n")
}

function pairs(table: object): string[] {
  return Object.entries(table).map(([key, value]) => {
    const isTable = typeof value === "object" && !Array.isArray(value)
    return `${key} = ${isTable ? `{ ${pairs(value).join(", ")} }` : JSON.stringify(value)}`
  })
}
