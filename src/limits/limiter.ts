import { isRecord } from "../runtime/lists.js"
import type { AgentData, CallCheck, Limit, ProtectedFiles } from "../runtime/policy-data.js"
import { quote, quoteAll } from "../runtime/text.js"
import { commandsCheck } from "./commands.js"
import { domainsCheck } from "./domains.js"
import { describePaths, fileChecks, protectedChecks } from "./files.js"
import { absolute, pathsCheck } from "./paths.js"
import { firstRefusal, onEach, type ValueCheck } from "./value-check.js"

type InputCheck = ValueCheck<Record<string, unknown>>

/** Enforces an agent's `files` and `limits`. A generated module hands it to `defineGrants`. */
export function limiter(agent: AgentData, protectedFiles?: ProtectedFiles): CallCheck {
  let checks: ReadonlyMap<string, readonly InputCheck[]> | undefined
  return (tool, input, cwd) => {
    checks ??= checksOf(agent, protectedFiles)
    const fields = isRecord(input) ? input : {}
    const refusal = firstRefusal(checks.get(tool.id) ?? [], (check) => check(fields, cwd))
    if (refusal !== undefined || tool.source.server === undefined) return refusal
    // A server reads a relative path from a folder of its own choice, so it is sent the one that was judged.
    const moved = Object.entries(agent.limits?.[tool.id] ?? {})
      .filter(([argument, limit]) => "paths" in limit && absolute(fields[argument], cwd) !== fields[argument])
      .map(([argument]) => [argument, absolute(fields[argument], cwd)])
    return moved.length > 0 ? { ...fields, ...Object.fromEntries(moved) } : undefined
  }
}

/** What a limit allows, in words. */
export function describeLimit(limit: Limit): string {
  if ("commands" in limit) return `the commands ${quoteAll(limit.commands) || "of an empty list"}`
  if ("paths" in limit) return `paths within ${describePaths(limit.paths, limit.except)}`
  if ("domains" in limit) return `URLs on ${quoteAll(limit.domains) || "no host"}`
  return `one of ${quoteAll(limit.oneOf) || "no values"}`
}

function checksOf(
  { files, limits = {} }: AgentData,
  protectedFiles: ProtectedFiles | undefined,
): ReadonlyMap<string, readonly InputCheck[]> {
  const checks = new Map((files ? fileChecks(files) : []).map(([tool, check]) => [tool, [check]]))
  for (const [tool, check] of protectedFiles ? protectedChecks(protectedFiles, files?.write) : [])
    checks.set(tool, [...(checks.get(tool) ?? []), check])
  for (const [tool, byArgument] of Object.entries(limits)) {
    const more = Object.entries(byArgument).map(([argument, limit]) => argumentCheck(argument, limit))
    checks.set(tool, [...(checks.get(tool) ?? []), ...more])
  }
  return checks
}

function argumentCheck(argument: string, limit: Limit): InputCheck {
  const check = valueCheck(limit)
  return (input, cwd) => {
    const value = Object.hasOwn(input, argument) ? input[argument] : undefined
    const refusal = value === undefined ? "it is missing" : check(value, cwd)
    return refusal && `${argument} is refused, as ${refusal}. Allowed: ${describeLimit(limit)}.`
  }
}

function valueCheck(limit: Limit): ValueCheck {
  if ("commands" in limit) return commandsCheck(limit.commands)
  if ("paths" in limit) return onEach(pathsCheck(limit.paths, limit.except, "contents"))
  if ("domains" in limit) return onEach(domainsCheck(limit.domains))
  const values = new Set<unknown>(limit.oneOf)
  return onEach((value) => (values.has(value) ? undefined : `it is ${quote(value)}`))
}
