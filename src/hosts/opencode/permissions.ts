// A plugin can refuse a call, but only opencode's permissions make it ask. These are laid over the user's own.

import type { CompiledGrant } from "../../runtime/compiled-grant.js"
import { groupBy } from "../../runtime/lists.js"
import { mayNeedApproval } from "../../runtime/needs.js"
import { holdsBuiltIn } from "../coding/built-ins.js"
import { type Gate, isBounded } from "../coding/gate.js"
import type { McpNames } from "../coding/mcp-names.js"
import { type Action, type AgentConfig, type Config, LOCK, PRIMARY } from "./config.js"
import { chooseAgent } from "./start-agent.js"
import { BUILT_INS, permissionOf } from "./tools.js"

/** A command that does nothing. Put before another, it makes opencode ask for that one call. */
export const ASKING_COMMAND = ": needs approval"
const SANDBOX_COMMAND = "exec node * sandbox *"
/** With a pattern under one of these, the terminal interface does not start. */
const TAKE_NO_PATTERN = ["question", "todowrite", "webfetch", "websearch"]
const ALLOW = { pattern: "*", action: "allow" } as const
/** What opencode asks about by itself. */
const READ_PROMPTS = [
  { pattern: "*.env", action: "ask" },
  { pattern: "*.env.*", action: "ask" },
  { pattern: "*.env.example", action: "allow" },
] as const

export interface Rule {
  readonly permission: string
  readonly pattern: string
  readonly action: Action
}

function matches(wildcard: string, text: string): boolean {
  const source = wildcard
    .replace(/[.+^${}()|[\]\\]/g, "\\$&")
    .replaceAll("?", ".")
    .replace(/\*+/g, ".*")
    .replace(/ \.\*$/, "( .*)?")
  return new RegExp(`^${source}$`, "s").test(text)
}

/** An agent's rules for one permission, in order. `later` are those of its session. */
export function rulesFor(config: Config, agent: string, name: string, later: readonly Rule[] = []): Rule[] {
  return [config.permission, config.agent?.[agent]?.permission]
    .flatMap((permissions) => Object.entries(permissions ?? {}))
    .flatMap(([permission, rules]) =>
      Object.entries<Action>(typeof rules === "string" ? { "*": rules } : rules).map(
        ([pattern, action]): Rule => ({ permission, pattern, action }),
      ),
    )
    .concat(later)
    .filter(({ permission }) => matches(permission, name))
}

const actionOn = (rules: readonly Rule[], text: string): Action =>
  rules.filter(({ pattern }) => matches(pattern, text)).at(-1)?.action ?? "allow"

/** Is it sure that a call under these rules does not run unasked? */
export function asks(permission: string, rules: readonly Rule[]): boolean {
  if (permission === "bash") return actionOn(rules, ASKING_COMMAND) !== "allow"
  const from = rules.map(({ pattern }) => pattern).lastIndexOf("*")
  return permission !== "question" && from >= 0 && rules.slice(from).every(({ action }) => action !== "allow")
}

/** Defines the policy's agents, lifts the lock, and sets what each of opencode's agents asks for. */
export function configure(config: Config, gate: Gate, names: McpNames): void {
  const { main, policy } = gate
  config.agent ??= {}
  const agents = config.agent
  for (const name of Object.keys(policy.grants)) agents[name] ??= {}
  for (const { permission } of [config, ...Object.values(agents)]) delete permission?.[LOCK]
  if (main !== undefined) {
    for (const name of PRIMARY) agents[name] ??= {}
    chooseAgent(config, gate, main)
  }
  if (gate.observes) return

  const children = Object.values(policy.grants).flatMap((grant) => Object.values(grant.subagents))
  if (children.some((child) => child.can("Agent"))) config.subagent_depth ??= policy.agents.size
  for (const [name, agent] of Object.entries(agents)) {
    const own = policy.grants[name]
    if (own && !PRIMARY.includes(name)) agent.description ??= `The agent ${name} of this project's policy.`
    const grant = own ?? (main === undefined ? undefined : gate.grantOf(main))
    if (grant) overlay(config, name, agent, grant, names)
  }
}

function overlay(
  config: Config,
  name: string,
  agent: AgentConfig,
  grant: CompiledGrant,
  names: McpNames,
): void {
  const held = [
    ...Object.entries(BUILT_INS).flatMap(([tool, { as }]) =>
      as.flatMap((id) => (holdsBuiltIn(grant, id) ? { id, name: tool } : [])),
    ),
    ...names.tools.filter(({ id }) => grant.can(id)),
  ]
  const set = (permission: string, rules: readonly Omit<Rule, "permission">[]): void => {
    // An object would keep the place of a pattern's first rule, and only its last one counts.
    const live = rules.filter(
      (rule, at) => !rules.slice(at + 1).some(({ pattern }) => pattern === rule.pattern || pattern === "*"),
    )
    const patterns = Object.fromEntries(live.map(({ pattern, action }) => [pattern, action]))
    const plain = live.length === 1 ? patterns["*"] : undefined
    if (!plain && TAKE_NO_PATTERN.includes(permission)) return
    const { [permission]: _, ...others } = agent.permission ?? {}
    agent.permission = { ...others, [permission]: plain ?? patterns }
  }

  // Unless a rule names it, opencode takes this from a subagent and from all that it starts.
  if (grant.name === name) set("todowrite", [ALLOW, ...rulesFor(config, name, "todowrite")])
  if (name === config.default_agent && grant.name === name)
    set("question", [ALLOW, ...rulesFor(config, name, "question")])
  // Any other of the user's agents may also be started by one that has no bounds.
  const isSure = grant.name === name || PRIMARY.includes(name) || agent.mode === "primary"
  for (const [permission, tools] of groupBy(held, (tool) => permissionOf(tool.name))) {
    // Plan mode's own denials stand before the config's rules, where these would undo them.
    if (name === "plan" && ["edit", "task"].includes(permission)) continue
    const theirs = rulesFor(config, name, permission)
    const last = theirs.at(-1)
    if (last?.pattern === "*" && last.action === "deny") continue

    const mayAsk = tools.some(({ id }) => mayNeedApproval(grant, id))
    const bounded = isSure && tools.every(({ id }) => isBounded(grant, id))
    let rules: Omit<Rule, "permission">[] = theirs
    // A subagent has this tool only if a rule names it.
    if (permission === "task") rules = [ALLOW, ...theirs]
    if (permission === "task" && grant.agent.data.subagents) {
      const each = Object.keys(grant.subagents).map((pattern) => ({
        pattern,
        action: actionOn(theirs, pattern),
      }))
      rules = [{ pattern: "*", action: "deny" }, ...each]
    }
    if (mayAsk && permission !== "bash")
      rules = [{ pattern: "*", action: "ask" } as const, ...rules].map((rule) =>
        rule.action === "allow" ? { ...rule, action: "ask" } : rule,
      )
    else if (bounded)
      rules = rules.flatMap((rule) =>
        rule.pattern === "*" && rule.action === "ask"
          ? [ALLOW, ...(permission === "read" ? READ_PROMPTS : [])]
          : rule,
      )
    if (permission === "bash") {
      if (grant.restrictionsOn("Bash").some(({ confine }) => confine))
        rules = [...rules, { pattern: SANDBOX_COMMAND, action: "allow" }]
      rules = [...rules, { pattern: ASKING_COMMAND, action: "ask" }]
    }
    if (rules.length > 0) set(permission, rules)
  }
  // The system prompt lists skills unless they are denied.
  if (!holdsBuiltIn(grant, "Skill")) set("skill", [{ pattern: "*", action: "deny" }])
}
