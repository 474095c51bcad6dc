import { json } from "node:stream/consumers"
import { setTimeout } from "node:timers/promises"
import { describe, expect, test } from "vitest"
import { eventually, FRAMES, handDeclared, listen, scripted, spawnedProxy, tool } from "./support.js"

const LIMIT = 32 * 1024 * 1024

test("oversized messages are refused under their ids, and it carries on", async () => {
  const user = handDeclared(scripted())
  const proxy = spawnedProxy(user, ["a", "s"])
  expect((await proxy.call("get", { text: "x".repeat(LIMIT) })).error.message).toContain(
    `larger than ${LIMIT} bytes`,
  )
  expect((await proxy.call("get", { large: LIMIT })).error.message).toMatch(/from server "s": it is larger/)
  expect((await proxy.call("get", { large: LIMIT - 1000 })).result.content[0].text).toHaveLength(LIMIT - 1000)
  expect(user.received().filter((line) => line.includes("tools/call"))).toHaveLength(2)
})

test.each([
  ["application/json", "", /larger than/],
  ["text/event-stream", "data: ", /no answer/],
])("an oversized %s answer over HTTP fails its request alone", async (type, prefix, message) => {
  const http = await listen(async (request, response) => {
    const { id, params } = JSON.parse(Buffer.concat(await request.toArray()))
    const answer = JSON.stringify({ jsonrpc: "2.0", id, result: { text: "x".repeat(params.size) } })
    response.writeHead(200, { "content-type": type }).end(`${prefix}${answer}\n\n`)
  })
  const proxy = spawnedProxy(handDeclared(http.entry), ["a", "s"])
  expect((await proxy.request("ping", { size: LIMIT + 1e6 })).error.message).toMatch(message)
  expect((await proxy.request("ping", { size: 1 })).result).toEqual({ text: "x" })
})

test("pages that add up to more than the limit fail the list", async () => {
  const tools = ["a", "b", "c"].map((name) => tool(name, { description: "x".repeat(LIMIT / 3) }))
  const proxy = spawnedProxy(handDeclared(scripted(), { tools, pageSize: 1 }), ["a", "s"])
  expect((await proxy.request("tools/list")).error.message).toContain(`more than ${LIMIT} bytes of tools`)
})

test("its heap is the same after 100,000 calls as after 10,000", async () => {
  const report =
    "process.on('SIGUSR2', () => { gc(); console.error('heap', process.memoryUsage().heapUsed) })"
  const proxy = spawnedProxy(
    handDeclared(scripted(), { quiet: true }),
    ["a", "s"],
    ["--expose-gc", "--import", `data:text/javascript,${report}`],
  )
  const heapAfter = async (calls) => {
    for (let done = 0; done < calls; done += 500)
      await Promise.all(Array.from({ length: 500 }, () => proxy.call("get")))
    proxy.stderr = ""
    proxy.child.kill("SIGUSR2")
    await eventually(() => expect(proxy.stderr).toMatch(/heap \d+\n/))
    return Number(/heap (\d+)/.exec(proxy.stderr)[1])
  }
  const early = await heapAfter(10_000)
  expect((await heapAfter(90_000)) - early).toBeLessThan(500_000)
})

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
    const proxy = spawnedProxy(handDeclared(http.entry), ["a", "s"], ["--max-old-space-size=160"])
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
})

test("a request past 64 MiB of unanswered ones is refused, until there is room again", async () => {
  const held = []
  const http = await listen(async (request, response) => {
    const { id } = await json(request)
    response.setHeader("content-type", "application/json")
    held.push(() => response.end(JSON.stringify({ jsonrpc: "2.0", id, result: {} })))
  })
  const proxy = spawnedProxy(handDeclared(http.entry), ["a", "s"])
  const ping = () => proxy.request("ping", { text: "x".repeat(23_000_000) })
  const [first, , third] = [ping(), ping(), ping()]
  expect((await third).error.message).toContain("too much left to answer")
  await eventually(() => expect(held).toHaveLength(2))
  for (const answer of held) answer()
  await first
  ping()
  await eventually(() => expect(held).toHaveLength(3))
})
