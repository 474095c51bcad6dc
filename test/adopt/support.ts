import { readdirSync } from "node:fs"
import { join } from "node:path"
import { createJiti } from "jiti"
import { probeClaude } from "toolcrib/testing"
import { project } from "../support/project.js"

export const AGENT = ".claude/agents/a.md"
export const SETTINGS = ".claude/settings.json"

export const agentFile = (lines, name = "a") => `---\nname: ${name}\ndescription: d\n${lines}\n---\nBody.\n`
export const mcpJson = (...names) =>
  JSON.stringify({ mcpServers: Object.fromEntries(names.map((name) => [name, { command: "none" }])) })
export const synced = (name, tools, options = {}) => ({
  [`generated/servers/${name.replace(/\W/g, "_")}.ts`]: `import { mcpServer } from "toolcrib"
export default mcpServer(${JSON.stringify(name)}, ${JSON.stringify(tools)}, ${JSON.stringify(options)})`,
})

/** A config over the built-ins and a server `s`. `agents` is source text. */
export const config = (agents, sources = 'claudeCode, mcpServer("s", ["a", "b"])', more = "") => ({
  "toolcrib.config.ts": `import { claudeCode, definePolicy, mcpServer, registry, toolset } from "toolcrib"
const tools = registry([${sources}])
export default definePolicy({ registry: tools, agents: { ${agents} }, ${more} })`,
})
export const governed = (tools, name = "a") =>
  `${name}: { role: tools.role(${JSON.stringify(tools)}), agentFile: ".claude/agents/${name}.md" }`

export async function lintOf(files, args = []) {
  const { code, stdout } = await project(files).toolcrib(["lint", "--format", "json", ...args])
  return { code, ...JSON.parse(stdout) }
}

export async function grantsOf(user) {
  const jiti = createJiti(user.root, { moduleCache: false })
  return (await jiti.import(join(user.root, "generated/agents.ts"))).agents
}

export const agentFilesOf = (user) =>
  Object.fromEntries(
    readdirSync(join(user.root, ".claude/agents")).map((name) => [
      `.claude/agents/${name}`,
      user.read(`.claude/agents/${name}`),
    ]),
  )

export const start = (name, child = []) => ({
  tool: "Agent",
  input: { subagent_type: name, description: "d", run_in_background: false },
  child,
})

/** What the real SDK shows each of these subagents, or `undefined` for one that it did not load. */
export async function shownTo(names, files) {
  const { calls } = await probeClaude(
    { settingSources: ["project"], permissionMode: "dontAsk", allowedTools: ["Glob", "Grep"] },
    { files, servers: { s: ["a", "b"] }, calls: names.map((name) => start(name)) },
  )
  const shown = ({ child, result }) => child?.shown ?? (/zero tools/.test(result) ? [] : undefined)
  return Object.fromEntries(calls.map((call, at) => [names[at], shown(call)]))
}
