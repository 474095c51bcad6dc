import { randomUUID } from "node:crypto"
import { json } from "node:stream/consumers"
import { setTimeout } from "node:timers/promises"
import { Server } from "@modelcontextprotocol/sdk/server/index.js"
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js"
import { describe, expect, test } from "vitest"
import { connect, eventually, handDeclared, listen, rawProxy, synced, tool } from "./support.js"

const FRAMES = {
  "application/json": (text) => text,
  "text/event-stream": (text) => `id: 90071992547409931\r\ndata: ${text}\r\n\r\n`,
}

describe.each(Object.entries(FRAMES))("as %s", (type, frame) => {
  test("300 answers of 1 MB wait for a paused reader, and all arrive within a small heap", async () => {
    const text = Buffer.alloc(500_000, "x")
    const halfSent = []
    const http = await listen(async (request, response) => {
      const { id } = await json(request)
      const [head, tail] = frame(JSON.stringify({ jsonrpc: "2.0", id, result: { text: "|" } })).split("|")
      response.writeHead(200, { "content-type": type }).write(head)
      response.write(text)
      // No answer is whole before all have begun.
      halfSent.push(() => response.write(text, () => response.end(tail)))
      if (halfSent.length === 300) for (const finish of halfSent) finish()
    })
    const proxy = rawProxy(handDeclared(http.entry), ["a", "s"], ["--max-old-space-size=160"])
    const output = proxy.child.stdout.removeAllListeners("data").pause()
    for (let id = 100; id < 400; id++) proxy.write({ id, method: "ping" })
    await eventually(() => expect(halfSent).toHaveLength(300))
    await setTimeout(2000)
    let due = 300 * ('{"jsonrpc":"2.0","id":100,"result":{"text":""}}\n'.length + 1_000_000)
    for await (const chunk of output) {
      due -= chunk.length
      if (due <= 0) proxy.child.stdin.end()
    }
    expect(due).toBe(0)
  })

  test("64-bit numbers keep their digits, wherever the answer is cut", async () => {
    const answer = '{"jsonrpc":"2.0","id":7,"result":{"n":-18446744073709551615,"s":"é 9007199254740993"}}'
    const http = await listen(async (_, response) => {
      response.writeHead(200, { "content-type": type })
      for (const byte of Buffer.from(frame(answer))) await setTimeout(1, response.write(Buffer.of(byte)))
      response.end()
    })
    const proxy = rawProxy(handDeclared(http.entry), ["a", "s"])
    proxy.write({ id: 7, method: "ping" })
    await eventually(() => expect(proxy.lines).toEqual([answer]))
  })
})

test("a request past 64 MiB of unanswered ones is refused, until there is room again", async () => {
  const held = []
  const http = await listen(async (request, response) => {
    const { id } = await json(request)
    response.setHeader("content-type", "application/json")
    held.push(() => response.end(JSON.stringify({ jsonrpc: "2.0", id, result: {} })))
  })
  const proxy = rawProxy(handDeclared(http.entry), ["a", "s"])
  const ping = () => proxy.request("ping", { text: "x".repeat(23_000_000) })
  const [first, , third] = [ping(), ping(), ping()]
  expect((await third).error.message).toContain("too much left to answer")
  await eventually(() => expect(held).toHaveLength(2))
  for (const answer of held) answer()
  await first
  ping()
  await eventually(() => expect(held).toHaveLength(3))
})

/** A server on the v1 SDK that can forget its sessions. `seen` has each request that one of them took. */
async function forgetful() {
  const sessions = new Map()
  const state = { tools: [tool("get")], seen: [], opened: 0, forget: () => sessions.clear() }
  const http = await listen(async (request, response) => {
    const id = request.headers["mcp-session-id"]
    const body = request.method === "POST" ? await json(request) : undefined
    if (state.refuses?.(body) || (id && !sessions.has(id))) return response.writeHead(404).end()
    if (body?.method) state.seen.push(body)
    if (id) return sessions.get(id).handleRequest(request, response, body)
    const transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (session) => sessions.set(session, transport),
    })
    const capabilities = { tools: {}, logging: {}, resources: { subscribe: true } }
    const server = new Server({ name: "forgetful", version: "1" }, { capabilities })
    server.fallbackRequestHandler = async ({ method, params }, { requestId }) => {
      if (params?.arguments?.ask) await server.listRoots(undefined, { relatedRequestId: requestId })
      return method === "tools/list" ? { tools: state.tools } : method === "tools/call" ? { content: [] } : {}
    }
    state.opened++
    await server.connect(transport)
    await transport.handleRequest(request, response, body)
  })
  const user = await synced({ s: http.entry }, "{ a: { role: tools.all } }")
  const client = await connect(user, "v2", ["a", "s", "--resources"], { roots: {} })
  await client.listTools()
  const paramsOf = (method) => state.seen.filter((each) => each.method === method).map((each) => each.params)
  return Object.assign(state, { seen: [], opened: 0, client, paramsOf })
}

describe("after a 404", () => {
  test("one new session takes every call once, each time", async () => {
    const server = await forgetful()
    const numbers = [...Array(20).keys()]
    for (const opened of [1, 2]) {
      server.forget()
      server.seen = []
      await Promise.all(numbers.map((n) => server.client.callTool({ name: "get", arguments: { n } })))
      const ran = server.paramsOf("tools/call").map((params) => params.arguments.n)
      expect([ran.sort((a, b) => a - b), server.opened]).toEqual([numbers, opened])
    }
  })

  test("the new session has the client's capabilities, log level and subscriptions", async () => {
    const server = await forgetful()
    await server.client.setLoggingLevel("error")
    for (const uri of ["a://kept", "a://dropped"]) await server.client.subscribeResource({ uri })
    await server.client.unsubscribeResource({ uri: "a://dropped" })
    server.forget()
    server.seen = []
    await server.client.ping()
    expect(server.seen).toMatchObject([
      { method: "initialize", params: { capabilities: { roots: {} }, clientInfo: { name: "test" } } },
      { method: "notifications/initialized" },
      { method: "logging/setLevel", params: { level: "error" } },
      { method: "resources/subscribe", params: { uri: "a://kept" } },
      { method: "ping" },
    ])
  })

  test("a tool that the new session defines otherwise does not run", async () => {
    const server = await forgetful()
    server.forget()
    server.tools = [tool("get", { description: "Other." })]
    await expect(server.client.callTool({ name: "get" })).rejects.toThrow(/its description changed/)
    expect(server.paramsOf("tools/call")).toEqual([])
  })

  test("what the old session asked of the client is cancelled", async () => {
    const server = await forgetful()
    const asked = []
    server.client.setRequestHandler("roots/list", (_, { mcpReq }) => new Promise(() => asked.push(mcpReq)))
    server.client.callTool({ name: "get", arguments: { ask: true } }).catch(() => {})
    await eventually(() => expect(asked).toHaveLength(1))
    server.forget()
    await server.client.ping()
    expect(asked[0].signal.aborted).toBe(true)
  })

  test("a call that every session refuses fails alone", async () => {
    const server = await forgetful()
    server.refuses = (body) => body?.method === "tools/call"
    await expect(server.client.callTool({ name: "get" })).rejects.toThrow(/HTTP 404/)
    expect([await server.client.ping(), server.opened]).toEqual([{}, 3])
  })

  test("the proxy ends if no session can be opened", async () => {
    const server = await forgetful()
    server.refuses = () => true
    await expect(server.client.callTool({ name: "get" })).rejects.toThrow(/no new one/)
    await eventually(() => expect(server.client.transport).toBeUndefined())
  })
})
