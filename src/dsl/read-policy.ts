import { DEFAULT_OUT } from "../registry/protected-files.js"
import { isRegistry } from "../registry/registry.js"
import { indexOf } from "../registry/registry-data.js"
import { InvalidPolicyError, throwIfAny } from "../runtime/errors.js"
import { dictionary, isRecord, sorted } from "../runtime/lists.js"
import { inside, levelPlace, type Place, Problems } from "../runtime/problems.js"
import type { LevelSpec, Policy } from "./policy.js"
import { readAgent } from "./read-agent.js"
import { Reading } from "./reading.js"
import { checkRule, readRule } from "./rules.js"

const POLICY: Place = { path: [], where: "the policy" }

/** Checks a policy on its values, since tsc may not have run, and gives a frozen copy. */
export function readPolicy(value: unknown): Policy {
  const outline = new Problems()
  const fields = outline.fields(POLICY, value, ["registry", "agents", "levels", "rules", "out"])
  const { registry, levels = [], rules = [], out = DEFAULT_OUT } = fields
  const specs = isRecord(value) ? outline.fields(inside(POLICY, "agents"), fields.agents) : {}
  if (!isRegistry(registry)) {
    if (isRecord(value)) outline.expected(inside(POLICY, "registry"), "a registry", registry)
    throw new InvalidPolicyError(outline.found)
  }

  const reading = new Reading(indexOf(registry), new Set(Object.keys(specs)))
  reading.found.push(...outline.found)
  const policy: Policy = Object.freeze({
    registry,
    agents: dictionary(Object.entries(specs).map(([name, spec]) => [name, readAgent(reading, name, spec)])),
    levels: reading.list(inside(POLICY, "levels"), levels, (level, at) => readLevel(reading, level, at)),
    rules: reading.list(inside(POLICY, "rules"), rules, (rule, at) => readRule(reading, rule, at)),
    out: reading.text(inside(POLICY, "out"), out),
  })
  for (const rule of policy.rules) checkRule(reading, policy, rule)
  throwIfAny(reading, InvalidPolicyError)
  return policy
}

function readLevel(reading: Reading, level: unknown, at: number): LevelSpec {
  const given = isRecord(level)
    ? Object.fromEntries(Object.entries(level).map(([key, value]) => [key, value ?? undefined]))
    : (level ?? {})
  return reading.shape<LevelSpec>(levelPlace(level, at), given, {
    name: reading.text,
    enabled: reading.tools,
    disabled: reading.tools,
    only: reading.tools,
    includeDefaults: reading.flag,
    requiredApps: (place, apps) => sorted(reading.strings(place, apps)),
  })
}
