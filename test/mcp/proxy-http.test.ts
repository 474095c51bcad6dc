import { randomUUID } from "node:crypto"
import { json } from "node:stream/consumers"
import { setTimeout } from "node:timers/promises"
import { Client } from "@modelcontextprotocol/client"
import { Server } from "@modelcontextprotocol/sdk/server/index.js"
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js"
import { StdioServerTransport } from "@modelcontextprotocol/server/stdio"
import { describe, expect, test } from "vitest"
import { eventually, FRAMES, handDeclared, listen, rawProxy, synced, tool } from "./support.js"

describe.each(Object.entries(FRAMES))("as %s", (type, frame) => {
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

/** A server on the v1 SDK that can forget its sessions. `seen` has each request that one of them took. */
async function forgetful() {
  const sessions = new Map()
  const state = { tools: [tool("get")], seen: [], opened: 0, forget: () => sessions.clear() }
  const http = await listen(async (request, response) => {
    const id = request.headers["mcp-session-id"]
    const body = request.method === "POST" ? await json(request) : undefined
    const status = state.refuses?.(body) || (id && !sessions.has(id) && 404)
    if (status) return response.writeHead(status).end()
    if (state.version && body?.method === "initialize") body.params.protocolVersion = state.version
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
  const proxy = rawProxy(user, ["a", "s", "--resources"])
  const client = new Client({ name: "test", version: "1" }, { capabilities: { roots: {} } })
  // Of the SDK's two stdio transports, only this one takes streams.
  await client.connect(new StdioServerTransport(proxy.child.stdout, proxy.child.stdin))
  await client.listTools()
  const paramsOf = (method) => state.seen.filter((each) => each.method === method).map((each) => each.params)
  return Object.assign(state, { seen: [], opened: 0, client, proxy, paramsOf })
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
    server.refuses = (body) => body?.method === "tools/call" && 404
    await expect(server.client.callTool({ name: "get" })).rejects.toThrow(/HTTP 404/)
    expect([await server.client.ping(), server.opened]).toEqual([{}, 3])
  })

  test.each(["initialize", "notifications/initialized"])("one 503 on %s loses no call", async (method) => {
    const server = await forgetful()
    const statuses = [503]
    server.forget()
    server.refuses = (body) => body?.method === method && statuses.pop()
    await server.client.callTool({ name: "get" })
    expect([statuses, server.paramsOf("tools/call").length]).toEqual([[], 1])
  })

  test("while the server answers 503, requests fail with that, and afterwards they run", async () => {
    const server = await forgetful()
    server.forget()
    server.refuses = (body) => body?.method === "initialize" && 503
    await expect(server.client.callTool({ name: "get" })).rejects.toThrow(/no new one: it answered HTTP 503/)
    await expect(server.client.ping()).rejects.toThrow(/HTTP 503/)
    server.refuses = undefined
    await server.client.callTool({ name: "get" })
    expect(server.paramsOf("tools/call")).toHaveLength(1)
    expect(server.proxy.lines.filter((line) => line.includes("list_changed"))).toHaveLength(1)
  })

  test.each([
    [{ refuses: () => 404 }, "no new one: it answered HTTP 404"],
    [{ version: "2025-03-26" }, 'no new one: it now speaks protocol "2025-03-26", not "2025-11-25"'],
  ])("the proxy ends if no session can be opened, and says why (%#)", async (change, message) => {
    const server = Object.assign(await forgetful(), change)
    server.forget()
    await expect(server.client.callTool({ name: "get" })).rejects.toThrow(message)
    expect([await server.proxy.exited, server.paramsOf("tools/call")]).toEqual([2, []])
    expect(server.proxy.stderr).toContain(message)
  })
})
