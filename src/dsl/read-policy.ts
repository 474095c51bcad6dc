import { AGENT_FILE_HOST, HOST_NAMES, type HostName } from "../registry/hosts.js"
import { DEFAULT_OUT } from "../registry/protected-files.js"
import { isRegistry } from "../registry/registry.js"
import { indexOf } from "../registry/registry-data.js"
import { isRole } from "../registry/role.js"
import { errorOf, InvalidPolicyError, type UnknownToolError } from "../runtime/errors.js"
import { dictionary, isRecord, sorted } from "../runtime/lists.js"
import { inside, levelWording, type Place, Problems, resolvePlace } from "../runtime/problems.js"
import { readContextTypes } from "../runtime/read-data.js"
import { among, flag, listOf, nullable, type Reader, shape, strings } from "../runtime/readers.js"
import { quoteAll } from "../runtime/text.js"
import { checkAgentFiles } from "./agent-files.js"
import { checkSessionLimits } from "./bypasses.js"
import { type NameReaders, nameReaders, someText } from "./name-readers.js"
import type { LevelSpec, Policy } from "./policy.js"
import { agentReader } from "./read-agent.js"
import { checkRule, ruleReader } from "./rules.js"

const POLICY: Place = { path: [], where: "the policy" }

export type PolicyError = InvalidPolicyError | UnknownToolError

/** Checks a policy on its values, since tsc may not have run. Gives a frozen copy, or the error. */
export function readPolicy(value: unknown): Policy | PolicyError {
  const problems = new Problems()
  const fields = problems.fields(POLICY, value, [
    "registry",
    "agents",
    "levels",
    "rules",
    "context",
    "mode",
    "main",
    "hosts",
    "out",
  ])
  const { registry, levels = [], rules = [], mode = "enforce", out = DEFAULT_OUT } = fields
  const specs = isRecord(value) ? problems.fields(inside(POLICY, "agents"), fields.agents) : {}
  if (!isRegistry(registry)) {
    if (isRecord(value)) problems.expected(inside(POLICY, "registry"), "a registry", registry)
    return new InvalidPolicyError(problems.found)
  }

  const index = indexOf(registry)
  const names = nameReaders(index, new Set(Object.keys(specs)))
  const context = readContextTypes(problems, inside(POLICY, "context"), fields.context ?? {})
  const readAgent = agentReader(index, names, context)
  const agents = Object.entries(specs).map(
    ([name, spec]) => [name, readAgent(name)(problems, inside(POLICY, "agents"), spec)] as const,
  )
  const hosts = sorted(listOf(hostName)(problems, inside(POLICY, "hosts"), fields.hosts ?? []))
  const main = fields.main === undefined ? undefined : someText(problems, inside(POLICY, "main"), fields.main)
  if (main && !Object.hasOwn(specs, main))
    problems.unknown(inside(POLICY, "main"), "agent", main, Object.keys(specs))
  if (main && hosts.length === 0)
    problems.add(inside(POLICY, "main"), "main holds nothing without hosts", {
      hint: `Add hosts, from ${quoteAll(HOST_NAMES)}.`,
    })
  const policy: Policy = Object.freeze({
    ...(main && { main }),
    hosts,
    registry,
    agents: frozen(dictionary(agents)),
    levels: frozen(listOf(levelReader(names))(problems, inside(POLICY, "levels"), levels)),
    rules: frozen(listOf(ruleReader(index, names, context))(problems, inside(POLICY, "rules"), rules)),
    context: frozen(context),
    mode: among(["enforce", "observe"])(problems, inside(POLICY, "mode"), mode),
    out: someText(problems, inside(POLICY, "out"), out),
  })
  if (problems.found.length === 0) checkSessionLimits(problems, policy.agents, index)
  for (const rule of policy.rules) checkRule(problems, policy, rule)
  if (!hosts.includes(AGENT_FILE_HOST)) checkAgentFiles(problems, policy)
  return problems.found.length > 0 ? errorOf(problems, InvalidPolicyError) : policy
}

const hostName: Reader<HostName> = (problems, place, value) => {
  if (!HOST_NAMES.includes(value as HostName))
    problems.unknown(place, "host", value, HOST_NAMES, `The hosts are ${quoteAll(HOST_NAMES)}.`)
  return value as HostName
}

function levelReader({ tools }: NameReaders): Reader<LevelSpec> {
  const read = shape<LevelSpec>({
    name: nullable(someText),
    enabled: nullable(tools),
    disabled: nullable(tools),
    only: nullable(tools),
    includeDefaults: nullable(flag),
    requiredApps: nullable((...given) => sorted(strings(...given))),
  })
  return (problems, place, level) => {
    const { path } = resolvePlace(place)
    return read(problems, { path, where: () => levelWording(level, Number(path[1])) }, level ?? {})
  }
}

/** A role is frozen already. */
function frozen<Value>(value: Value): Value {
  if (typeof value !== "object" || value === null || isRole(value)) return value
  for (const inner of Object.values(value)) frozen(inner)
  return Object.freeze(value)
}
