import { spawn, spawnSync } from "node:child_process"
import { randomUUID } from "node:crypto"
import { once } from "node:events"
import { existsSync } from "node:fs"
import { createServer } from "node:http"
import { join } from "node:path"
import { createInterface } from "node:readline"
import { PassThrough, Readable } from "node:stream"
import { pipeline } from "node:stream/promises"
import { Client } from "@modelcontextprotocol/client"
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio"
import { Client as ClientV1 } from "@modelcontextprotocol/sdk/client/index.js"
import { StdioClientTransport as TransportV1 } from "@modelcontextprotocol/sdk/client/stdio.js"
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js"
import { createMcpHandler } from "@modelcontextprotocol/server"
import { createServer as createEverything } from "@modelcontextprotocol/server-everything/dist/server/index.js"
import { expect, onTestFinished, test, vi } from "vitest"
import { main } from "../../dist/bin/main.js"
import { CLI, cleanEnv, project, REPOSITORY } from "../support/project.js"
import { notesServer } from "./servers/notes.js"

const node = (...args) => ({ command: process.execPath, args })
export const official = (name, ...args) =>
  node(join(REPOSITORY, `node_modules/@modelcontextprotocol/server-${name}/dist/index.js`), ...args)
export const scripted = (...args) => node(join(REPOSITORY, "test/mcp/servers/scripted.js"), ...args)
export const notes = (...args) => node(join(REPOSITORY, "test/mcp/servers/notes-stdio.js"), ...args)

export const tool = (name, more = {}) => ({
  name,
  description: `Does ${name}.`,
  inputSchema: { type: "object" },
  ...more,
})
export const eventually = (check) => vi.waitFor(check, { timeout: 20_000, interval: 20 })

/** One test for cases that mostly wait, so that they wait together. A failure names its case. */
export function sideBySide(name, cases, check) {
  const named = (label) => (error) =>
    Promise.reject(Object.assign(error, { message: `${label}: ${error.message}` }))
  test(name, async () => {
    await Promise.all(cases.map(([label, ...rest]) => check(...rest).catch(named(label))))
  })
}

/** A config over the synced modules of these servers. `agents` and `more` are code. */
export function configOf(servers, agents, more = "") {
  return `import { definePolicy, oneOf, paths, registry } from "toolcrib"
${servers.map((name) => `import ${name} from "./generated/servers/${name}.js"`).join("\n")}
const tools = registry([${servers}])
export default definePolicy({ registry: tools, agents: ${agents}, ${more} })
`
}

export function mcpProject(mcpServers, script = { tools: [] }) {
  const user = project({ ".mcp.json": JSON.stringify({ mcpServers }, null, 2) })
  const has = (name) => existsSync(join(user.root, name))
  const linesOf = (name) => (has(name) ? user.read(name).split("\n").filter(Boolean) : [])
  const setScript = (next) => user.write({ "script.json": JSON.stringify(next) })
  setScript(script)
  const state = (pid) => spawnSync("ps", ["-o", "stat=", "-p", pid], { encoding: "utf8" }).stdout.trim()
  return {
    ...user,
    toolcrib: (args, options) => user.toolcrib(args, { spawn: false, ...options }),
    has,
    setScript,
    received: () => linesOf("received"),
    started: () => linesOf("pids"),
    running: () => linesOf("pids").filter((pid) => /^[^Z]/.test(state(pid))),
  }
}

/** A project in which agent `a` holds the one tool of server `s`, which has no digest. */
export function handDeclared(entry, script = {}) {
  const user = mcpProject({ s: entry }, { tools: [tool("get")], ...script })
  user.write({
    "toolcrib.config.ts": `import { definePolicy, mcpServer, registry } from "toolcrib"
const tools = registry([mcpServer("s", ["get"])])
export default definePolicy({ registry: tools, agents: { a: { role: tools.all } } })`,
  })
  return user
}

/** A project whose servers are synced, with these agents. */
export async function synced(mcpServers, agents, script) {
  const user = mcpProject(mcpServers, script)
  expect(await user.toolcrib(["sync"])).toMatchObject({ code: 0 })
  user.write({ "toolcrib.config.ts": configOf(Object.keys(mcpServers), agents), received: "", pids: "" })
  return user
}

/** An official client behind the proxy. `kind` is v1, v2, or auto for v2 with the newest protocol on offer. */
export async function connect(user, kind, args, capabilities = {}, prepare = () => {}) {
  const launch = {
    ...node(CLI, "proxy", ...args),
    cwd: user.root,
    env: cleanEnv(user.root),
    stderr: "ignore",
  }
  const info = { name: "test", version: "1" }
  const versionNegotiation = { mode: kind === "auto" ? "auto" : "legacy" }
  const client =
    kind === "v1"
      ? new ClientV1(info, { capabilities })
      : new Client(info, { capabilities, versionNegotiation })
  onTestFinished(() => client.close())
  prepare(client)
  await client.connect(kind === "v1" ? new TransportV1(launch) : new StdioClientTransport(launch))
  return client
}

/** The proxy in this process, spoken to line by line. */
export function rawProxy(user, args, env = {}) {
  const [stdin, stdout, stderr] = [new PassThrough(), new PassThrough(), new PassThrough()]
  const exited = main(["proxy", ...args], {
    cwd: user.root,
    env: cleanEnv(user.root, env),
    stdin,
    stdout,
    stderr,
  })
  onTestFinished(async () => {
    // As when its reader goes, so that it waits for no answer.
    stdout.emit("error", new Error("closed"))
    stdin.end()
    await exited
  })
  return lineClient({ stdin, stdout, stderr }, exited)
}

/** The same in a process of its own, for signals, pipes and memory. */
export function spawnedProxy(user, args, nodeArgs = []) {
  const child = spawn(process.execPath, [...nodeArgs, CLI, "proxy", ...args], {
    cwd: user.root,
    env: cleanEnv(user.root),
  })
  const exited = once(child, "close").then(([code]) => code)
  onTestFinished(async () => {
    child.kill()
    await exited
  })
  return lineClient(child, exited)
}

function lineClient(child, exited) {
  const waiting = new Map()
  let ids = 1_000_000
  const proxy = {
    child,
    exited,
    stderr: "",
    /** Every line that no `request` waited for. */
    lines: [],
    others: () => proxy.lines.map((line) => JSON.parse(line)),
    write: (line) =>
      child.stdin.write(`${typeof line === "string" ? line : JSON.stringify({ jsonrpc: "2.0", ...line })}\n`),
    request: (method, params) =>
      new Promise((resolve) => {
        waiting.set(++ids, resolve)
        proxy.write({ id: ids, method, params })
      }),
    call: (name, input) => proxy.request("tools/call", { name, arguments: input }),
    names: async () => (await proxy.request("tools/list")).result.tools.map(({ name }) => name),
  }
  child.stdin.on("error", () => {})
  child.stderr.on("data", (text) => {
    proxy.stderr += text
  })
  createInterface({ input: child.stdout })
    .on("error", () => {})
    .on("line", (line) => {
      const message = JSON.parse(line)
      waiting.get(message.id)?.(message)
      if (!waiting.delete(message.id)) proxy.lines.push(line)
    })
  return proxy
}

export async function listen(handle) {
  const requests = []
  const server = createServer((request, response) => {
    requests.push({ method: request.method, headers: request.headers })
    handle(request, response)
  })
  await once(server.listen(0, "127.0.0.1"), "listening")
  const close = () => {
    server.close()
    server.closeAllConnections()
  }
  onTestFinished(close)
  const url = `http://127.0.0.1:${server.address().port}/mcp`
  return { url, entry: { type: "http", url }, requests, close }
}

export async function notesOverHttp(options) {
  const events = []
  const handler = createMcpHandler(() => notesServer((event) => events.push(event)), options)
  const http = await listen(async (request, response) => {
    const gone = new AbortController()
    response.on("close", () => gone.abort())
    const { method, headers } = request
    const body = method === "POST" ? Buffer.concat(await request.toArray()) : undefined
    const answer = await handler.fetch(new Request(http.url, { method, headers, body, signal: gone.signal }))
    response.writeHead(answer.status, Object.fromEntries(answer.headers)).flushHeaders()
    await pipeline(answer.body ? Readable.fromWeb(answer.body) : [], response).catch(() => {})
  })
  return { ...http, events }
}

/** The official server, with sessions, on the v1 SDK. */
export function everythingOverHttp() {
  const sessions = new Map()
  return listen(async (request, response) => {
    let transport = sessions.get(request.headers["mcp-session-id"])
    if (!transport) {
      const onsessioninitialized = (id) => sessions.set(id, transport)
      transport = new StreamableHTTPServerTransport({ sessionIdGenerator: randomUUID, onsessioninitialized })
      const { server, cleanup } = createEverything()
      await server.connect(transport)
      server.server.onclose = () => cleanup(transport.sessionId)
    }
    await transport.handleRequest(request, response)
  })
}

/** How a message is sent under each content type. */
export const FRAMES = {
  "application/json": (text) => text,
  "text/event-stream": (text) => `id: 90071992547409931\r\ndata: ${text}\r\n\r\n`,
}
