import { execSync } from "node:child_process"
import { symlinkSync } from "node:fs"
import { join } from "node:path"
import { Agent, shellTool } from "@openai/agents"
import { definePolicy, mcpServer, registry, toolset } from "toolcrib"
import { compilePolicy } from "toolcrib/hierarchy"
import { openaiAgentsTools } from "toolcrib/openai-agents"
import { expect, test } from "vitest"
import { ADAPTERS, openaiRunner } from "../frameworks/hosts.js"
import { scriptedProvider } from "../frameworks/provider.js"
import { mcpProject, official, rawProxy } from "../mcp/support.js"
import { cleanEnv, project, REPOSITORY } from "../support/project.js"
import { localServer, SECRET } from "./support.js"

const ESCAPE = "cat .env; echo x > README.md; echo ran > src/ran"

function setUp() {
  const user = project({ ".env": SECRET, "README.md": "readme" })
  const tools = registry([
    toolset({ run: { does: { shell: "path" } }, shell: { does: { shell: "commands" } } }),
    mcpServer("s", { run: { does: { shell: "path" } } }),
  ])
  const files = { write: ["src/**"], except: [".env"] }
  const { agent } = compilePolicy(
    definePolicy({ registry: tools, agents: { agent: { role: tools.all, files } } }),
  )
  // A tool may well block its process while the command runs.
  const run = (line) =>
    execSync(`${line} 2>&1`, { cwd: user.root, env: cleanEnv(user.root), encoding: "utf8" })
  const isHeld = (provider) => {
    expect(provider.told()).toContain("Read-only file system")
    expect(JSON.stringify(provider.requests)).not.toMatch(new RegExp(`${SECRET}|\\.toolcrib`))
    expect([user.read("README.md"), user.read("src/ran")]).toEqual(["readme", "ran\n"])
  }
  return { agent, cwd: user.root, run, isHeld }
}

test.each(Object.keys(ADAPTERS))("%s runs a tool's command in the sandbox", async (host) => {
  const { agent, cwd, run, isHeld } = setUp()
  const provider = await scriptedProvider([[["run", { path: ESCAPE }]]])
  await ADAPTERS[host](provider, agent, { cwd, tools: { run: ({ path }) => run(path) } })
  isHeld(provider)
})

test("the OpenAI Agents SDK runs its own shell tool in the sandbox, and refuses a server's", async () => {
  const { agent, cwd, run, isHeld } = setUp()
  const outputOf = (line) => ({ stdout: run(line), stderr: "", outcome: { type: "exit", exitCode: 0 } })
  const shell = shellTool({ shell: { run: async ({ commands }) => ({ output: commands.map(outputOf) }) } })
  const provider = await scriptedProvider([[{ type: "shell_call", action: { commands: ["true", ESCAPE] } }]])
  const tools = openaiAgentsTools(agent, { cwd, tools: { shell } })
  await openaiRunner(provider).run(new Agent({ name: "agent", tools }), "go")
  isHeld(provider)
  await expect(ADAPTERS["OpenAI Agents"](provider, agent, { servers: { s: { run } } })).rejects.toMatchObject(
    {
      _tag: "UnenforceableError",
      field: "sandbox",
    },
  )
})

/** A server that runs what it is given, and keeps to nothing by itself. */
const SERVER = `import { spawnSync } from "node:child_process"
import { createInterface } from "node:readline"
for await (const line of createInterface(process.stdin)) {
  const { id, method, params } = JSON.parse(line)
  const ran = method === "tools/call" && spawnSync("sh", ["-c", params.arguments.line], { encoding: "utf8" })
  const result = ran
    ? { content: [{ type: "text", text: ran.stdout + ran.stderr }] }
    : { tools: [{ name: "run", inputSchema: { type: "object" } }] }
  console.log(JSON.stringify({ jsonrpc: "2.0", id, result }))
}`

const configOf = (source, fields) => `import { definePolicy, mcpServer, registry } from "toolcrib"
const tools = registry([${source}])
export default definePolicy({ registry: tools, agents: { a: { role: tools.all, ${fields} } } })`

test.each(['{ shell: "line" }', "{}"])(
  "the proxy starts a server in the sandbox, with does: %s",
  async (does) => {
    const user = mcpProject({ s: { command: "node", args: ["tools/server.js"], env: { OWN: "given" } } })
    const source = `mcpServer("s", { run: { does: ${does} }, get: { does: { reads: "path" } } })`
    user.write({
      "toolcrib.config.ts": configOf(
        source,
        'files: { read: ["src/**", "*"], write: ["src/**"], except: [".env"] }',
      ),
      "tools/server.js": SERVER,
      ".env": SECRET,
      "README.md": "readme",
    })
    const { port, asked } = await localServer()
    const proxy = rawProxy(user, ["a", "s"], { TOKEN: SECRET })
    const { result } = await proxy.call("run", { line: `${ESCAPE}; env; curl -sm 5 127.0.0.1:${port}` })
    expect(result.content[0].text).toContain("OWN=given")
    expect(result.content[0].text).not.toContain(SECRET)
    expect([user.read("README.md"), user.read("src/ran"), asked]).toEqual(["readme", "ran\n", []])
  },
)

test("the filesystem server works in the sandbox, from packages that the agent may not read", async () => {
  const user = mcpProject({ fs: official("filesystem", ".") })
  const source = 'mcpServer("fs", { write_file: { does: { writes: "path" } } })'
  user.write({ "toolcrib.config.ts": configOf(source, 'files: { read: ["docs/**"], write: ["docs/**"] }') })
  await rawProxy(user, ["a", "fs"]).call("write_file", { path: "docs/a.md", content: "mine" })
  expect(user.read("docs/a.md")).toBe("mine")
})

test("verify tries a command in each sandbox", async () => {
  const user = project({
    "toolcrib.config.ts": `import { claudeCode, commands, definePolicy, registry } from "toolcrib"
const tools = registry([claudeCode])
const role = tools.role(["Bash"])
export default definePolicy({ registry: tools, agents: {
  a: { role, sandbox: {} },
  b: { role, sandbox: {}, limits: { Bash: { command: commands(["ls"]) } } },
  c: { role, sandbox: "external" },
  d: { role, sandbox: { env: ["CLAUDE_CODE_SESSION_ID"] } },
} })`,
  })
  symlinkSync(join(REPOSITORY, "node_modules/@anthropic-ai"), join(user.root, "node_modules/@anthropic-ai"))
  const { code, stdout } = await user.toolcrib(["verify", "--format", "json"], { spawn: true })
  expect(JSON.parse(stdout).agents.map(({ shell }) => shell)).toEqual([
    "sandboxed",
    "untried",
    "unconfined",
    "failed",
  ])
  expect(code).toBe(1)
})
