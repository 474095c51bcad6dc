// A restriction binds every route to what it guards. These checks refuse an agent that holds a way around one.

import { comparePaths } from "../limits/fs/glob-cover.js"
import type { Paths } from "../limits/fs/paths-check.js"
import { declaredBy, isReadOnly, isUndeclared, type KnownTool, pathArguments } from "../registry/does.js"
import type { RegistryIndex } from "../registry/registry-data.js"
import { isFromContext, namesContext } from "../runtime/context.js"
import { limitsOn, whenGiven } from "../runtime/limits.js"
import { suggests } from "../runtime/names.js"
import { EVERY_TOOL, type LimitsData } from "../runtime/policy-data.js"
import { inside, type Place, type Problems } from "../runtime/problems.js"
import { printable, quote } from "../runtime/text.js"
import { ceilingOf, grantingField, reachOf } from "./ceiling.js"
import type { AgentSpec, Policy } from "./policy.js"
import { LIMITS } from "./read-limits.js"

const USE_FILES = "Use files: { read: [...], except: [...] } for these paths. It binds what a search shows."

const RECIPIENTS = /^(to|cc|bcc|recipients?)([_-]?(address(es)?|emails?|recipients))?$/i

type Report = (what: string, hint?: string) => void

export function checkBypasses(
  problems: Problems,
  place: Place,
  agent: AgentSpec,
  index: RegistryIndex,
): void {
  const at =
    (...keys: readonly string[]): Report =>
    (what, hint) =>
      problems.add(keys.reduce(inside, place), what, { hint })
  const { starters, tools } = index
  if (agent.subagents?.length && starters.length === 0)
    at("subagents")(
      "subagents need a tool that starts them",
      'Register one with does: { starts: "argument" }.',
    )
  // Only a host's own adapter can hold an undeclared child to its caller's grant.
  for (const id of agent.subagents ? [] : starters) {
    const field = !tools.get(id)?.builtIn && grantingField(agent, id, starters)
    if (field) at(field)(`${quote(id)} could start any agent`, "Name those that it may start in subagents.")
  }
  if (!agent.files && !agent.sandbox && !agent.limits && !agent.confirmUnless) return

  const ceiling = ceilingOf(agent, starters).map((id) => tools.get(id) as KnownTool)
  const named = Object.keys({ ...agent.limits, ...agent.confirmUnless }).flatMap((id) => tools.get(id) ?? [])
  const limited = [...new Set([...ceiling, ...named])]
  checkLimits(problems, inside(place, "confirmUnless"), agent.confirmUnless, limited)
  checkLimits(problems, inside(place, "limits"), agent.limits, limited, (report, tool, argument, limit) => {
    const searcher =
      declaredBy(tool).reads?.includes(argument) &&
      ceiling.find((other) => showsMore(other, tool, limit, agent))
    if (searcher)
      report(printable(`${searcher.id} shows the files that this keeps from ${tool.id}`), USE_FILES)
  })
  if (agent.files) checkFiles(at("files"), ceiling, agent)
  if (agent.sandbox) checkSandbox(at("sandbox"), ceiling, agent)
}

type LimitCheck = (report: Report, tool: KnownTool, argument: string, limit: object) => void

/** Reports each limit on one of these tools that a call could pass and still do more than it says. */
export function checkLimits(
  problems: Problems,
  place: Place,
  limits: LimitsData | undefined,
  tools: readonly KnownTool[],
  further?: LimitCheck,
): void {
  for (const tool of tools) {
    for (const [argument, limit] of limitsOn(limits, tool.id, tool.spec.args)) {
      const under = limits?.[tool.id]?.[argument] === limit ? tool.id : EVERY_TOOL
      const report: Report = (what, hint) =>
        problems.add(inside(inside(place, under), argument), what, { hint })
      checkLimit(report, tool, argument, limit)
      const limited = limitsOn(limits, tool.id, tool.spec.args).map(([name]) => name)
      const recipients =
        "emails" in (whenGiven(limit) ?? {}) && RECIPIENTS.test(argument) ? (tool.spec.args ?? []) : []
      for (const other of recipients.filter((name) => RECIPIENTS.test(name) && !limited.includes(name)))
        report(
          `${quote(other)} of ${quote(tool.id)} can still name any address`,
          `Beside it, add ${key(other)}: absent(), or optional(emails([...])).`,
        )
      further?.(report, tool, argument, whenGiven(limit) ?? {})
    }
  }
}

/** A limit from the context, such as a tenant's, is for the whole session. An agent must not shed it by setting another to work. */
export function checkSessionLimits(problems: Problems, agents: Policy["agents"], index: RegistryIndex): void {
  const reported = new Set<string>()
  for (const [name, { limits }] of Object.entries(agents)) {
    if (!namesContext(limits)) continue
    for (const child of reachOf(agents, name).keys()) {
      const spec = agents[child] as AgentSpec
      for (const id of child === name || reported.has(child) ? [] : ceilingOf(spec, index.starters)) {
        const args = index.tools.get(id)?.spec.args
        const own = limitsOn(spec.limits, id, args).map(([argument]) => argument)
        // A tool whose arguments are unknown may have any.
        const binding = limitsOn(limits, id, args ?? Object.keys(limits?.[EVERY_TOOL] ?? {}))
        const [argument] = binding.find(([each, limit]) => namesContext(limit) && !own.includes(each)) ?? []
        if (argument === undefined || reported.has(child)) continue
        reported.add(child)
        problems.add(
          { path: ["agents", child], where: `agent ${quote(child)}` },
          `${quote(name)} has a limit from the context on ${quote(argument)} of ${quote(id)}, and gets round it through this agent, which has none`,
          { hint: `Give ${quote(child)} a limit on ${quote(argument)} too.` },
        )
      }
    }
  }
}

/** Does `other`, of the same source, search beyond the paths that `limit` lets `reader` read? */
function showsMore(
  other: KnownTool,
  reader: KnownTool,
  limit: object,
  { files, limits }: AgentSpec,
): boolean {
  const isWithin = (bounds: object | undefined): boolean =>
    "paths" in limit &&
    bounds !== undefined &&
    "paths" in bounds &&
    ![limit.paths, bounds.paths].some(isFromContext) &&
    Object.values(comparePaths(limit as Paths, bounds as Paths)).flat().length === 0
  const sameSource =
    (other.source.server ?? other.source) === (reader.source.server ?? reader.source) ||
    (other.builtIn && reader.builtIn)
  const { searches = [] } = declaredBy(other)
  return (
    sameSource &&
    searches.some((argument) => !isWithin(limits?.[other.id]?.[argument])) &&
    !isWithin(files && { paths: files.read ?? ["**"], except: files.except })
  )
}

function checkLimit(report: Report, tool: KnownTool, argument: string, limit: object): void {
  const { searches, globs, shell } = declaredBy(tool)
  const given = whenGiven(limit)
  const holds = given ? LIMITS.kindOf(limit)?.holdsShell : "any"
  // A command line that is judged as a path or a URL can go on with "; rm".
  if (shell?.includes(argument) && !holds) report("only commands() or oneOf() can limit a command line")
  if (tool.spec.does?.opaque && holds === "bash") report("commands can judge bash syntax only")
  if ((globs && searches?.includes(argument)) || (searches && tool.builtIn && given && "paths" in given))
    report(`this cannot keep ${tool.id} to its paths`, USE_FILES)
}

function checkFiles(report: Report, ceiling: readonly KnownTool[], agent: AgentSpec): void {
  let binds = false
  for (const tool of ceiling.filter(({ source }) => source.local)) {
    const { reads, writes, searches, shell } = declaredBy(tool)
    const hint = isUndeclared(tool) && lineToAdd(tool, agent)
    if (tool.spec.does?.opaque && !(shell && agent.sandbox === "external"))
      report(`${printable(tool.id)} gets at any file, which voids files`, "Remove one of the two.")
    else if (hint) report(`${quote(tool.id)} does not say what it does, so files cannot bind it`, hint)
    binds ||= Boolean(reads ?? writes ?? searches ?? shell ?? tool.spec.does?.opaque ?? hint)
  }
  if (!binds) report("files binds no tool", "Remove it, or say in does which argument of a tool is a path.")
}

/** Beside `files`, the check for that has reported each tool that goes round the sandbox. */
function checkSandbox(report: Report, ceiling: readonly KnownTool[], agent: AgentSpec): void {
  const local = ceiling.filter(({ source }) => source.local)
  const unbound = agent.files || agent.sandbox === "external" ? [] : local
  for (const tool of unbound) {
    const runs = isUndeclared(tool) && tool.spec.args?.some((name) => suggests("shell", name))
    if (tool.spec.does?.opaque)
      report(`${printable(tool.id)} cannot be kept in the sandbox`, "Remove one of the two.")
    else if (runs)
      report(
        `${quote(tool.id)} does not say what it does, so the sandbox cannot bind it`,
        lineToAdd(tool, agent) || undefined,
      )
  }
  if (!local.some((tool) => declaredBy(tool).shell ?? tool.source.server))
    report("sandbox binds no tool", "Remove it, or say in does which argument of a tool is a command line.")
}

/** How to declare a tool that may touch files, or `false` if its arguments rule that out. */
function lineToAdd(tool: KnownTool, { limits }: AgentSpec): string | false {
  const known = pathArguments(tool, [limits])
  const paths = tool.spec.args || known.length > 0 ? known : ["path"]
  const shell = (tool.spec.args ?? []).filter((name) => suggests("shell", name))
  const list = (names: readonly string[]): string =>
    names.length > 1 ? `[${names.map(quote).join(", ")}]` : quote(names[0])
  const guess = [
    ...(paths.length > 0 ? [`${isReadOnly(tool) ? "reads" : "writes"}: ${list(paths)}`] : []),
    ...(shell.length > 0 ? [`shell: ${list(shell)}`] : []),
  ]
  return (
    guess.length > 0 &&
    `Add .with({ does: { ${key(tool.name)}: { ${guess.join(", ")} } } }) to its source, with reads, writes or searches as fits. ` +
      "Write {} if it touches no file, or .with({ local: false }) if none of that source's tools touches this machine's."
  )
}

function key(name: string): string {
  return /^[a-z_$][\w$]*$/i.test(name) ? name : quote(name)
}
