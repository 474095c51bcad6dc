import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs"
import { join, resolve } from "node:path"
import { idsOf, randomServers } from "./inputs.js"
import { sample } from "./measure.js"

const made: string[] = []
process.on("exit", () => {
  for (const folder of made) rmSync(folder, { recursive: true, force: true })
})

/** A folder inside the repository, where `toolcrib` resolves, that is removed at exit. */
export function scratch(files: Record<string, string>): string {
  mkdirSync(".bench", { recursive: true })
  const folder = resolve(mkdtempSync(".bench/project-"))
  made.push(folder)
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text)
  return folder
}

const TYPES = { tenantId: "string", count: "number", rows: { list: { fields: { sku: "string" } } } }

/** A config with four arguments to a tool, as `sync` writes them, and limits on three tools of each agent. */
export function limitedConfig(toolCount: number, agentCount: number, declared: "args" | "types"): string {
  const servers = randomServers(toolCount)
  const ids = idsOf(servers)
  const spec = (name: string) => {
    const types = { ...TYPES, [`${name}_note`]: "string" }
    return `${JSON.stringify(name)}: ${JSON.stringify(declared === "args" ? { args: Object.keys(types) } : { types, optional: ["rows"] })}`
  }
  const agent = (role: string[]) => {
    const limits = role.slice(0, 3).map((id) => `"${id}": { tenantId: oneOf(["a"]), count: oneOf([1, 2]) }`)
    return `{ role: tools.role(${JSON.stringify(role)}), limits: { ${limits.join(", ")} } }`
  }
  return `import { definePolicy, mcpServer, oneOf, registry } from "toolcrib"
const tools = registry([
${Object.entries(servers)
  .map(([name, list]) => `  mcpServer("${name}", { ${list.map(spec).join(", ")} }),`)
  .join("\n")}
])
export default definePolicy({
  registry: tools,
  agents: {
${Array.from({ length: agentCount }, (_, at) => `    agent${at}: ${agent(sample(ids, 40))},`).join("\n")}
  },
})
`
}

/** A config with 40 tools to an agent and one `never` rule, and what it was made from. */
export function randomConfig(toolCount: number, agentCount: number) {
  const servers = randomServers(toolCount)
  const ids = idsOf(servers)
  const banned = sample(ids, 3)
  const free = ids.filter((id) => !banned.includes(id))
  const roles = Array.from({ length: agentCount }, () => sample(free, 40))
  const text = `import { definePolicy, mcpServer, registry } from "toolcrib"
const tools = registry([
${Object.entries(servers)
  .map(([name, list]) => `  mcpServer("${name}", ${JSON.stringify(list)}),`)
  .join("\n")}
])
export default definePolicy({
  registry: tools,
  agents: {
${roles.map((role, at) => `    agent${at}: { role: tools.role(${JSON.stringify(role)}) },`).join("\n")}
  },
  rules: [{ never: tools.role(${JSON.stringify(banned)}) }],
})
`
  return { text, ids, roles }
}
