// toolcrib proxy beside a proxy glued from the MCP SDK's Client and Server, and beside no proxy at all.

import assert from "node:assert/strict"
import { spawn, spawnSync } from "node:child_process"
import { once } from "node:events"
import { mkdirSync, rmSync, writeFileSync } from "node:fs"
import { resolve } from "node:path"
import { createInterface } from "node:readline"
import { duration, random, ratio, sample, table, timeRuns } from "./measure.js"

const CLI = resolve("dist/bin/toolcrib.js")
const cwd = resolve(".bench/proxy")

// With no SDK, so that the server's own time hides as little as possible.
const SERVER = `import { readFileSync } from "node:fs"
import { createInterface } from "node:readline"
const { tools } = JSON.parse(readFileSync("tools.json", "utf8"))
createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line)
  if (id === undefined) return
  const result = method === "tools/list" ? { tools }
    : method === "tools/call" ? { content: [{ type: "text", text: params.arguments.text }] }
    : { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "s", version: "1" } }
  process.stdout.write(JSON.stringify({ jsonrpc: "2.0", id, result }) + "\\n")
})`

const glue = (granted: readonly string[]): string => `import { Client } from "@modelcontextprotocol/client"
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio"
import { Server } from "@modelcontextprotocol/server"
import { StdioServerTransport } from "@modelcontextprotocol/server/stdio"
const granted = new Set(${JSON.stringify(granted)})
const client = new Client({ name: "glue", version: "1" })
await client.connect(new StdioClientTransport({ command: process.execPath, args: ["server.js"] }))
const server = new Server({ name: "glue", version: "1" }, { capabilities: { tools: {} } })
server.setRequestHandler("tools/list", async () => ({ tools: (await client.listTools()).tools.filter((tool) => granted.has(tool.name)) }))
server.setRequestHandler("tools/call", ({ params }) => {
  if (!granted.has(params.name)) throw new Error("not granted")
  return client.callTool(params)
})
await server.connect(new StdioServerTransport())
process.stdin.on("end", () => client.close())`

const COMMANDS = {
  direct: ["server.js"],
  toolcrib: [CLI, "proxy", "a", "s", "--", process.execPath, "server.js"],
  glue: ["glue.js"],
}
type Side = keyof typeof COMMANDS

interface Session {
  readonly names: readonly string[]
  ask(method: string, params: object): Promise<{ tools: { name: string }[]; content: { text: string }[] }>
  close(): Promise<unknown>
}

/** From starting the process to holding the list of tools. */
async function open(side: Side): Promise<Session> {
  const child = spawn(process.execPath, COMMANDS[side], { cwd, stdio: ["pipe", "pipe", "inherit"] })
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]()
  const send = (message: object): unknown =>
    child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`)
  let id = 0
  const ask: Session["ask"] = async (method, params) => {
    send({ id: ++id, method, params })
    return JSON.parse((await lines.next()).value).result
  }
  await ask("initialize", {
    protocolVersion: "2025-11-25",
    capabilities: {},
    clientInfo: { name: "bench", version: "1" },
  })
  send({ method: "notifications/initialized" })
  const names = (await ask("tools/list", {})).tools.map((tool) => tool.name).sort()
  return { names, ask, close: () => once(child.stdin.end() && child, "close") }
}

function prepare(size: number): readonly string[] {
  const inputSchema = { type: "object", properties: { text: { type: "string" } } }
  const tools = Array.from({ length: size }, (_, at) => ({
    name: `tool_${at}`,
    description: `Does ${random(1e9)}. `.repeat(12),
    inputSchema,
  }))
  const granted = sample(tools, size / 5)
    .map((tool) => tool.name)
    .sort()
  const files = {
    "tools.json": JSON.stringify({ tools }),
    ".mcp.json": JSON.stringify({ mcpServers: { s: { toolsFile: "tools.json" } } }),
    "server.js": SERVER,
    "glue.js": glue(granted),
    "toolcrib.config.ts": `import { definePolicy, registry } from "toolcrib"
import s from "./generated/servers/s.js"
const tools = registry([s])
export default definePolicy({ registry: tools, agents: { a: { role: tools.role(${JSON.stringify(granted.map((name) => `s.${name}`))}) } } })`,
  }
  rmSync(cwd, { recursive: true, force: true })
  mkdirSync(cwd, { recursive: true })
  for (const [name, text] of Object.entries(files)) writeFileSync(resolve(cwd, name), text)
  assert.equal(spawnSync(process.execPath, [CLI, "sync"], { cwd }).status, 0)
  return granted
}

const bySide = <Value>(make: (side: Side) => Value): Record<Side, Value> => ({
  direct: make("direct"),
  toolcrib: make("toolcrib"),
  glue: make("glue"),
})

function row(work: string, times: Record<Side, number>, calls = 1): Record<string, string> {
  const [ours, theirs] = [times.toolcrib - times.direct, times.glue - times.direct]
  return {
    Work: work,
    "No proxy": duration(times.direct / calls),
    "toolcrib adds": duration(ours / calls),
    "SDK glue adds": duration(theirs / calls),
    "Glue / toolcrib": ratio(theirs, ours),
  }
}

const rows: Record<string, string>[] = []
let granted: readonly string[] = []
for (const size of [1000, 100]) {
  granted = prepare(size)
  let close = (): unknown => undefined
  const start = async (side: Side): Promise<void> => {
    const session = await open(side)
    if (side !== "direct") assert.deepEqual(session.names, granted)
    close = () => session.close()
  }
  rows.unshift(
    row(
      `start and list, ${size} tools`,
      await timeRuns(
        bySide((side) => () => start(side)),
        15,
        () => close(),
      ),
    ),
  )
}

const sessions = { direct: await open("direct"), toolcrib: await open("toolcrib"), glue: await open("glue") }
for (const [label, bytes, calls] of [
  ["100 bytes", 100, 200],
  ["1 MB", 1e6, 1],
] as const) {
  const text = Array.from({ length: bytes / 10 }, () => `${random(1e9)}\n`.padStart(10)).join("")
  const echo = async (side: Side): Promise<void> => {
    for (let call = 0; call < calls; call++) {
      const { content } = await sessions[side].ask("tools/call", { name: granted[0], arguments: { text } })
      assert.equal(content[0]?.text, text)
    }
  }
  rows.push(
    row(
      `one call, ${label} each way`,
      await timeRuns(
        bySide((side) => () => echo(side)),
        61,
      ),
      calls,
    ),
  )
}
await Promise.all(Object.values(sessions).map((session) => session.close()))
table("toolcrib proxy", rows)
