import { relative, sep } from "node:path"
import { literal, propertyKey } from "../../../codegen/write-value.js"
import { printable } from "../../../runtime/text.js"
import type { AdoptedAgent, AdoptedServer, Adoption } from "./adoption.js"

const WIDTH = 100

/** What `toolcrib init` writes in `folder` for a project that has agent files. */
export function adoptedConfig({ agents, servers }: Adoption, folder: string): string {
  const path = (file: string): string => relative(folder, file).replaceAll(sep, "/")
  const taken = new Set<string>()
  const sources = servers.map((server) => ({ ...server, variable: variableFor(server.name, taken) }))
  const declared = sources.filter(({ module }) => module === undefined)
  const imported = ["claudeCode", "definePolicy", ...(declared.length > 0 ? ["mcpServer"] : []), "registry"]

  return [
    `import { ${imported.join(", ")} } from "toolcrib"`,
    ...sources.flatMap(({ module, variable }) =>
      module ? `import ${variable} from ${literal(`./${path(module).replace(/ts$/, "js")}`)}` : [],
    ),
    "",
    ...(declared.length > 0
      ? [
          "// Only the tools that the agent files name, and nothing has checked them. For a server of .mcp.json,",
          "// run toolcrib sync and import its module from generated/servers instead.",
          ...declared.map(declaration),
          "",
        ]
      : []),
    list("", "const tools = registry(", ["claudeCode", ...sources.map(({ variable }) => variable)], ")"),
    "",
    "export default definePolicy({",
    "  registry: tools,",
    "  agents: {",
    ...agents.flatMap((adopted) => entry(adopted, path(adopted.agent.file))),
    "  },",
    "})",
    "",
  ].join("\n")
}

/** The ending keeps it apart from keywords and from the config's own names. */
function variableFor(server: string, taken: Set<string>): string {
  const words = server.match(/[A-Za-z0-9]+/g) ?? []
  const stem = words
    .map((word, at) => word.replace(/^./, (first) => (at ? first.toUpperCase() : first.toLowerCase())))
    .join("")
  let variable = `${stem.replace(/^(?=\d|$)/, "_")}Tools`
  while (taken.has(variable)) variable += "_"
  taken.add(variable)
  return variable
}

function declaration({ name, tools, variable }: AdoptedServer & { readonly variable: string }): string {
  return list("", `const ${variable} = mcpServer(${literal(name)}, `, tools.map(literal), ")")
}

function entry({ agent: { name }, tools, obstacles }: AdoptedAgent, file: string): string[] {
  const agentFile = `agentFile: ${literal(file)},`
  return [
    `    ${propertyKey(name)}: {`,
    list("      ", "role: tools.role(", tools.map(literal), "),"),
    ...(obstacles.length === 0
      ? [agentFile]
      : [
          "// This role does not govern the file yet:",
          ...obstacles.map((obstacle) => `// - ${printable(obstacle)}`),
          `// ${agentFile}`,
        ]
    ).map((line) => `      ${line}`),
    "    },",
  ]
}

function list(indent: string, before: string, items: readonly string[], after: string): string {
  const line = `${indent}${before}[${items.join(", ")}]${after}`
  if (line.length <= WIDTH) return line
  return [`${before}[`, ...items.map((item) => `  ${item},`), `]${after}`]
    .map((each) => indent + each)
    .join("\n")
}
