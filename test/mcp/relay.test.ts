import { setImmediate } from "node:timers/promises"
import { definePolicy, mcpServer, oneOf, registry } from "toolcrib"
import { compilePolicy } from "toolcrib/hierarchy"
import { guard } from "toolcrib/runtime"
import { expect, test } from "vitest"
import { Relay } from "../../dist/mcp/proxy/relay.js"

const source = mcpServer("s", { get: {}, post: {}, gone: {}, wipe: {}, changed: { digest: "a.b.c" } })
const tools = registry([source])
const role = tools.all.difference(tools.role(["s.wipe"]))
const { a } = compilePolicy(
  definePolicy({ registry: tools, agents: { a: { role, limits: { "s.post": { task: oneOf(["mine"]) } } } } }),
)

/** The command line makes its own guard, so only the relay can be given one that tells what it sees. */
async function called(params) {
  const seen = []
  const sent = []
  const real = guard(a)
  const relay = new Relay({
    guard: {
      ...real,
      admit: (call) => real.admit(call).then((decision) => seen.push(decision.code) && decision),
      settle: async (_, { ok }) => seen.push(ok),
    },
    server: "s",
    sources: [source],
    features: {},
    log() {},
    toClient() {},
    toServer(message) {
      const listed = ["get", "post", "wipe", "changed"].map((name) => ({ name }))
      if (message.method === "tools/call") sent.push(message)
      if (message.method === "tools/list")
        relay.fromServer.message({ id: message.id, result: { tools: listed } })
    },
  })
  relay.fromClient.message({ id: 1, method: "tools/call", params })
  await setImmediate()
  return { relay, seen, sent }
}

test.each([
  [{ name: "wipe" }, "not-granted"],
  [{ name: ["get"] }, "not-granted"],
  [{ name: "post", arguments: { task: "theirs" } }, "limit"],
  [{ name: "changed" }, "unavailable"],
  [{ name: "gone" }, "unavailable"],
  [{ name: "get", arguments: [] }, "unavailable"],
  [{ name: "get", Name: "wipe" }, "unavailable"],
])("the guard sees the refused call %j once, as %s", async (params, code) => {
  const { seen, sent } = await called(params)
  expect([seen, sent]).toEqual([[code], []])
})

const answers = (fields) => (relay) => relay.fromServer.message({ id: 1, ...fields })

test.each([
  ["a result", answers({ result: { content: [] } }), true],
  ["a failed result", answers({ result: { content: [], isError: true } }), false],
  ["an error", answers({ error: { code: 1 } }), false],
  ["a request for input", answers({ result: { resultType: "input_required" } }), false],
  [
    "a cancellation",
    (relay) => relay.fromClient.message({ method: "notifications/cancelled", params: { requestId: 1 } }),
    false,
  ],
  ["the proxy's end", (relay) => relay.failAll("Ended."), false],
])("a call that is sent twice is admitted once, and settled once by %s", async (_, end, ok) => {
  const { relay, seen, sent } = await called({ name: "get" })
  relay.callAgain(sent[0])
  expect([seen, sent.length]).toEqual([["granted"], 2])
  end(relay)
  end(relay)
  expect(seen).toEqual(["granted", ok])
})
