import { isRecord } from "./lists.js"
import {
  ACTIONS,
  type AgentData,
  DATA_VERSION,
  type DoesData,
  type PolicyData,
  type ProtectedFiles,
  type SourceData,
} from "./policy-data.js"
import { inside, type Path, type Problems } from "./problems.js"
import {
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
import { fieldReaders, type Kind, limitReader } from "./restriction.js"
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
    tools: recordOf(text),
    does: recordOf(does),
    aliases: recordOf(text),
    retired: strings,
  },
  ["tools"],
)

/** Checks a generated module's data. A field that this version does not know may be a restriction, so it is a problem. */
export function readData(problems: Problems, data: unknown, kinds: readonly Kind[]): PolicyData {
  // With no kinds at all the module has lost its imports. It opens, and refuses each limited call.
  const limit: Reader<object> = kinds.length > 0 ? limitReader(kinds) : satisfying("a limit", isRecord, {})
  const agent = shape(
    {
      tools: strings,
      role: strings,
      mayEnable: (problems, place, value) => (isRecord(value) ? sameAs : strings)(problems, place, value),
      subagents: strings,
      reaches: strings,
      confirm: strings,
      limits: recordOf(recordOf(limit)),
      agentFile: text,
      ...fieldReaders(kinds),
    } as Readers<AgentData>,
    ["tools"],
  )
  const own = shape<ProtectedFiles>({ anywhere: strings, project: strings, except: strings }, [
    "anywhere",
    "project",
    "except",
  ])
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
      ...(kinds.some(({ key }) => key === "protected") && { protected: own }),
      agents: recordOf(agent),
    } as Readers<PolicyData>,
    ["sources", "agents"],
  )(problems, place, data)

  const ids = new Set(policy.sources.flatMap(({ tools }) => Object.keys(tools)))
  for (const [name, { mayEnable = [], confirm = [], limits = {} }] of Object.entries(policy.agents)) {
    const at = inside(inside(place, "agents"), name)
    if ("sameAs" in mayEnable && !Array.isArray(policy.agents[mayEnable.sameAs]?.mayEnable))
      problems.expected(at, "an agent with a list", mayEnable.sameAs)
    for (const id of [...confirm, ...Object.keys(limits)])
      if (!ids.has(id)) problems.unknown(at, "tool", id, [])
  }
  return policy
}
