// Passes one opencode agent's rules to another, and lifts no denial on the way.

import type { Action, Permissions } from "./config.js"

type Patterns = Record<string, Action>

const WILDCARD = /[*?]/

/** An agent's rules win over those for all. One that would lift a denial is left out, or if it asks, is followed by that denial. */
export function within(forAll: Permissions, rules: Permissions): Permissions {
  const all = Object.entries(forAll)
  const kept: Permissions = {}
  const repeated: Record<string, Patterns> = {}
  for (const [name, given] of Object.entries(rules)) {
    // A plain action for this very tool ends what came before it.
    const from = all.findIndex(([other, its]) => other === name && typeof its === "string")
    const lifted = all
      .slice(Math.max(from, 0))
      .filter(([other, its]) => mayOverlap(name, other) && has(its, "deny"))
    for (const [other, its] of has(given, "ask") ? lifted : []) {
      // It is repeated no wider than the rule that would lift it.
      const key = WILDCARD.test(name) ? other : name
      const denied = only(its, "deny")
      for (const pattern of Object.keys(denied["*"] ? byPattern(given) : denied))
        repeated[key] = { ...repeated[key], [pattern]: "deny" }
    }
    kept[name] = lifted.length === 0 || has(given, "ask") ? given : only(given, "deny")
  }
  return { ...kept, ...denialsIn(repeated) }
}

function mayOverlap(one: string, other: string): boolean {
  const mayCover = (wide: string, name: string): boolean =>
    WILDCARD.test(wide) && name.startsWith(wide.replace(/ ?[*?].*/s, ""))
  return one === other || mayCover(one, other) || mayCover(other, one)
}

function byPattern(given: Permissions[string]): Patterns {
  return typeof given === "string" ? { "*": given } : given
}

function only(given: Permissions[string], action: Action): Patterns {
  return Object.fromEntries(Object.entries(byPattern(given)).filter(([, its]) => its === action))
}

function has(given: Permissions[string], action: Action): boolean {
  return Object.keys(only(given, action)).length > 0
}

/** Each has a key of its own, which matches the same tools. So it comes after an agent's rules, and moves none of them. */
export function denialsIn(rules: Permissions): Permissions {
  const denying = Object.entries(rules).filter(([, given]) => has(given, "deny"))
  return Object.fromEntries(denying.map(([name, given]) => [`${name} *`, only(given, "deny")]))
}
