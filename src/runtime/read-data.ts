import { Limits } from "./limits.js"
import { isRecord } from "./lists.js"
import {
  ACTIONS,
  type AgentData,
  CONTEXT_TYPES,
  type ContextTypes,
  DATA_VERSION,
  type DoesData,
  EVERY_TOOL,
  type PolicyData,
  type SourceData,
} from "./policy-data.js"
import { inside, type Path, type Problems } from "./problems.js"
import {
  among,
  flag,
  listOf,
  type Reader,
  type Readers,
  recordOf,
  satisfying,
  shape,
  strings,
  text,
} from "./readers.js"
import { fieldReaders, type Kind } from "./restriction.js"
import { printable } from "./text.js"

const version = satisfying(`version ${DATA_VERSION}`, (value) => value === DATA_VERSION, DATA_VERSION as 2)
const sameAs = shape<{ sameAs: string }>({ sameAs: text }, ["sameAs"])
const does = shape(Object.fromEntries(ACTIONS.map((action) => [action, strings])) as Readers<DoesData>)
const source = shape<SourceData>(
  {
    server: text,
    app: text,
    builtIn: flag,
    local: flag,
    open: flag,
    tools: recordOf(text),
    does: recordOf(does),
    args: recordOf(strings),
    types: recordOf(satisfying("types", isRecord, {})),
    optional: recordOf(strings),
    aliases: recordOf(text),
    retired: strings,
  },
  ["tools"],
)

export const readContextTypes: Reader<ContextTypes> = recordOf(among(CONTEXT_TYPES))

/** Checks a generated module's data. A field that this version does not know may be a restriction, so it is a problem. */
export function readData(problems: Problems, data: unknown, kinds: readonly Kind[]): PolicyData {
  // With no kinds at all the module has lost its imports. It opens, and refuses each limited call.
  const limits = new Limits(kinds)
  const limit: Reader<object> = kinds.length > 0 ? limits.read : satisfying("a limit", isRecord, {})
  const agent = shape(
    {
      tools: strings,
      role: strings,
      mayEnable: (problems, place, value) => (isRecord(value) ? sameAs : strings)(problems, place, value),
      subagents: strings,
      reaches: strings,
      confirm: strings,
      limits: recordOf(recordOf(limit)),
      confirmUnless: recordOf(recordOf(limit)),
      agentFile: text,
      ...fieldReaders(kinds),
    } as Readers<AgentData>,
    ["tools"],
  )
  const shared = kinds.flatMap((kind) =>
    "on" in kind && kind.readShared ? [[kind.key, kind.readShared(limits)]] : [],
  )
  const place = {
    path: [],
    where: (path: Path) => ({
      where: printable(["the generated policy", path.join(".")].filter(Boolean).join(" at ")),
    }),
  }
  const policy = shape(
    {
      version,
      sources: listOf(source),
      retired: strings,
      enabled: strings,
      includeDefaults: flag,
      requiredApps: strings,
      context: readContextTypes,
      mode: among(["observe"]),
      hosts: strings,
      main: text,
      ...Object.fromEntries(shared),
      agents: recordOf(agent),
    } as Readers<PolicyData>,
    ["sources", "agents"],
  )(problems, place, data)

  const ids = new Set(policy.sources.flatMap(({ tools }) => Object.keys(tools)))
  for (const [name, { mayEnable = [], confirm = [], ...agent }] of Object.entries(policy.agents)) {
    const at = inside(inside(place, "agents"), name)
    if ("sameAs" in mayEnable && !Array.isArray(policy.agents[mayEnable.sameAs]?.mayEnable))
      problems.expected(at, "an agent with a list", mayEnable.sameAs)
    const limited = Object.keys({ ...agent.limits, ...agent.confirmUnless }).filter((id) => id !== EVERY_TOOL)
    for (const id of [...confirm, ...limited]) if (!ids.has(id)) problems.unknown(at, "tool", id, [])
  }
  for (const { of = [], until = [], after = [], deny = [], confirm = [] } of policy.history ?? [])
    for (const id of [of, until, after, deny, confirm].flat())
      if (!ids.has(id)) problems.unknown(inside(place, "history"), "tool", id, [])
  return policy
}
