import { relative, sep } from "node:path"
import { literal, propertyKey } from "../../../codegen/write-value.js"
import { sorted, without } from "../../../runtime/lists.js"
import { printable } from "../../../runtime/text.js"
import type { AdoptedAgent, Adoption } from "./adoption.js"
import type { Bound } from "./scopes.js"
import { type Holder, pascalCase, type Recipe, recipeFor, sharedRoles } from "./shared-roles.js"

const WIDTH = 110
/** The keywords that look like an agent's job. */
const RESERVED = ["debugger", "super"]

/** An agent of the config. One with no file is an example. */
export type Member = Holder & Partial<Pick<AdoptedAgent, "agent" | "bounds" | "obstacles" | "startsTeam">>

/** What `toolcrib init` writes in `folder`. */
export function adoptedConfig(adoption: Adoption, members: readonly Member[], folder: string): string {
  const { servers, newer, rules, all, withheld, main, needsHook } = adoption
  const path = (file: string): string => relative(folder, file).replaceAll(sep, "/")
  const taken = new Set(RESERVED)
  const sources = servers.map((server) => ({ ...server, variable: variableFor(server.name, taken) }))
  const declared = sources.filter(({ module }) => module === undefined)
  // This role grows with the registry, as those files did, so no list is built from it.
  const hadEveryTool = ({ agent }: Member): boolean => agent?.hasEveryTool === true
  const everything = without(all, withheld)
  const roles = sharedRoles(
    members.filter((member) => !hadEveryTool(member)),
    taken,
  )
  const isAsked = ({ tools }: Member): boolean => tools.some((id) => rules.asked.includes(id))
  const imported = sorted([
    ...["claudeCode", "definePolicy", "registry"],
    ...(declared.length > 0 ? ["mcpServer"] : []),
    ...(newer.length > 0 ? ["toolset"] : []),
    ...members.flatMap(({ bounds = [] }) => bounds.filter(isLimit).map(({ kind }) => kind)),
  ])

  const entry = (member: Member): string[] => {
    const { name, tools, agent, bounds = [], obstacles = [] } = member
    const recipe = hadEveryTool(member)
      ? { base: "everyTool", added: without(tools, everything), removed: without(everything, tools) }
      : recipeFor(tools, roles)
    const fields = [
      `role: ${expression(recipe)}`,
      ...(member.startsTeam ? ["subagents: team"] : []),
      ...boundFields(bounds),
      ...(isAsked(member) ? ["confirm: needsApproval"] : []),
      ...(agent ? [`agentFile: ${literal(path(agent.file))}`] : []),
    ]
    const lines = [`${propertyKey(name)}: {`, ...fields.map((field) => indented(`${field},`)), "},"]
    const short = `${propertyKey(name)}: { ${fields.join(", ")} },`
    const own = (short.length + 4 <= WIDTH && !short.includes("\n") ? short : lines.join("\n")).split("\n")
    if (obstacles.length === 0) return own
    // With a hook, even a role with no agentFile would bind the agent of its name.
    return ["Not governed yet:", ...obstacles.map((why) => `- ${printable(why)}`), ...own].map(
      (line) => `// ${line}`,
    )
  }

  const paragraphs = [
    [
      `import { ${imported.join(", ")} } from "toolcrib"`,
      ...sources.flatMap(({ module, variable }) =>
        module ? `import ${variable} from ${literal(`./${path(module).replace(/ts$/, "js")}`)}` : [],
      ),
    ],
    declared.length > 0 && [
      "// Only the tools that the agent files name, and nothing has checked them. For a server of .mcp.json,",
      "// run toolcrib sync and import its module from generated/servers instead.",
      ...declared.map(
        ({ name, tools, variable }) => `const ${variable} = mcpServer(${literal(name)}, ${list(tools)})`,
      ),
    ],
    newer.length > 0 && [
      "// Built-ins that the agent files name and toolcrib does not know. Remove any that Claude does not have.",
      `const newerBuiltIns = toolset(${list(newer)}, { builtIn: true })`,
    ],
    [
      `const tools = registry(${filled([
        "claudeCode",
        ...(newer.length > 0 ? ["newerBuiltIns"] : []),
        ...sources.map(({ variable }) => variable),
      ])})`,
    ],
    roles.length > 0 && roles.map(({ name, recipe }) => `const ${name} = ${expression(recipe)}`),
    members.some(hadEveryTool) && [
      "// For the files that list no tools. It grows with the registry, so give each of them a smaller role.",
      `const everyTool = tools.all.difference(${role(withheld)})`,
    ],
    members.some(({ startsTeam }) => startsTeam) && [
      "// A subagent keeps its own tools only if its caller declares it.",
      `const team = ${list(members.flatMap(({ name, obstacles }) => (obstacles?.length ? [] : name)))} as const`,
    ],
    members.some(isAsked) && [
      "// Under ask in .claude/settings.json.",
      `const needsApproval = ${role(rules.asked)}`,
    ],
    [
      "export default definePolicy({",
      "  registry: tools,",
      ...(needsHook ? ['  hosts: ["claude"],'] : []),
      ...(main === undefined ? [] : [`  main: ${literal(main)},`]),
      "  agents: {",
      ...members.flatMap(entry).map((line) => `    ${line}`),
      "  },",
      ...(rules.denied.length > 0
        ? [indented(`rules: [{ never: ${role(rules.denied)}, because: ".claude/settings.json denies it" }],`)]
        : []),
      "})",
    ],
  ]
  return paragraphs.flatMap((lines) => (lines ? `${lines.join("\n")}\n` : [])).join("\n")
}

/** The ending keeps it apart from keywords and from the config's own names. */
function variableFor(server: string, taken: Set<string>): string {
  const stem = pascalCase(server).replace(/^./, (first) => first.toLowerCase())
  let variable = `${stem.replace(/^(?=\d|$)/, "_")}Tools`
  while (taken.has(variable)) variable += "_"
  taken.add(variable)
  return variable
}

function isLimit({ kind }: Bound): boolean {
  return kind !== "files" && kind !== "subagents"
}

function boundFields(bounds: readonly Bound[]): string[] {
  const limits = bounds
    .filter(isLimit)
    .map(({ tool, argument, kind, values }) => `${tool}: { ${argument}: ${kind}(${list(values)}) }`)
  return [
    ...bounds
      .filter((bound) => !isLimit(bound))
      .map(({ kind, values }) =>
        kind === "files" ? `files: { read: ${list(values)} }` : `${kind}: ${list(values)}`,
      ),
    ...(limits.length === 1 ? [`limits: { ${limits[0]} }`] : []),
    ...(limits.length > 1
      ? [["limits: {", ...limits.map((each) => indented(`${each},`)), "}"].join("\n")]
      : []),
  ]
}

function expression({ base, added, removed }: Recipe): string {
  if (base === undefined) return role(added)
  const step = (method: string, tools: readonly string[]): string =>
    tools.length > 0 ? `.${method}(${role(tools)})` : ""
  return base + step("union", added) + step("difference", removed)
}

function role(ids: readonly string[]): string {
  return `tools.role(${list(ids)})`
}

function list(texts: readonly string[]): string {
  return filled(texts.map(literal))
}

/** A long list fills its lines, and leaves room for what stands around it. */
function filled(items: readonly string[]): string {
  if (items.join(", ").length <= WIDTH - 50) return `[${items.join(", ")}]`
  const lines: string[] = []
  for (const item of items) {
    const last = lines.at(-1)
    if (last && last.length + item.length < WIDTH - 12) lines[lines.length - 1] = `${last} ${item},`
    else lines.push(`${item},`)
  }
  return `[\n${indented(lines.join("\n"))}\n]`
}

function indented(text: string): string {
  return text.replace(/^/gm, "  ")
}
