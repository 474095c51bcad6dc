import "./clean-environment.js"
import { Command, MemorySaver } from "@langchain/langgraph"
import {
  createAgent,
  createMiddleware,
  humanInTheLoopMiddleware,
  todoListMiddleware,
  tool,
  toolStrategy,
} from "langchain"
import { mcpServer } from "toolcrib"
import { langchainMiddleware } from "toolcrib/langchain"
import { expect, test } from "vitest"
import { agents, soleAgent } from "../advertise/policy.js"
import { langchainModel, input as schema } from "./hosts.js"
import { scriptedProvider } from "./provider.js"

const thread = { configurable: { thread_id: "1" } }

async function setUp(turns, build) {
  const provider = await scriptedProvider(turns)
  const ran = []
  const make = (name) =>
    tool(({ path }) => `result ${ran.push(`${name} ${path}`)}`, { name, description: name, schema })
  const agent = createAgent({ model: langchainModel(provider), ...build(make, provider) })
  const resume = (resume) => agent.invoke(new Command({ resume }), thread)
  return { provider, ran, start: () => agent.invoke({ messages: "go" }, thread), resume }
}

const paused = (grant, turns) =>
  setUp(turns, (make) => ({
    checkpointer: new MemorySaver(),
    middleware: [langchainMiddleware(grant, { tools: [make("write")] })],
  }))
const decided = (...types) => ({ decisions: types.map((type) => ({ type })) })

test.each([
  [decided("approve"), ["write a"]],
  [decided("reject"), []],
  [decided("edit"), []],
  ["yes", []],
])("confirm interrupts the run, and the answer %j decides", async (answer, expected) => {
  const { ran, start, resume } = await paused(agents.careful, [[["write"]]])
  const { __interrupt__ } = await start()
  expect(__interrupt__[0].value.actionRequests).toMatchObject([{ name: "write", args: { path: "a" } }])
  expect(ran).toEqual([])
  expect((await resume(answer)).messages.at(-1).text).toBe("done")
  expect(ran).toEqual(expected)
})

test.each([
  [decided("reject", "approve"), ["write b"]],
  [decided("approve", "approve"), ["write a", "write b"]],
  [decided("approve"), []],
])("two parallel calls need a decision each: %j", async (answer, expected) => {
  const { ran, start, resume } = await paused(agents.careful, [[["write"], ["write", { path: "b" }]]])
  const { __interrupt__ } = await start()
  expect(__interrupt__[0].value.actionRequests.map(({ args }) => args.path)).toEqual(["a", "b"])
  await resume(answer)
  expect(ran.sort()).toEqual(expected)
})

test("calls that share an id cannot be told apart, and are refused", async () => {
  const { ran, start } = await paused(agents.careful, [["a", "b"].map((path) => ["write", { path }, "same"])])
  expect((await start()).__interrupt__).toBeUndefined()
  expect(ran).toEqual([])
})

test("an approved call is refused if the grant has shrunk since", async () => {
  let grant = agents.careful
  const { provider, ran, start, resume } = await paused(() => grant, [[["write"]]])
  await start()
  grant = agents.reader
  await resume(decided("approve"))
  expect(ran).toEqual([])
  expect(provider.told()).toContain("does not hold this tool")
})

test("a call that a person edits is still held to its limit", async () => {
  const { provider, ran, start, resume } = await setUp([[["write", { path: "notes.md" }]]], (make) => ({
    checkpointer: new MemorySaver(),
    middleware: [
      humanInTheLoopMiddleware({ interruptOn: { write: true } }),
      langchainMiddleware(agents.limited, { tools: [make("write")] }),
    ],
  }))
  await start()
  await resume({ decisions: [{ type: "edit", editedAction: { name: "write", args: { path: ".env" } } }] })
  expect(ran).toEqual([])
  expect(provider.told()).toContain("Allowed: one of")
})

const adding = (extra) =>
  createMiddleware({
    name: "adding",
    wrapModelCall: (request, handler) => handler({ ...request, tools: [...request.tools, extra] }),
    wrapToolCall: (request, handler) =>
      handler(request.toolCall.name === extra.name ? { ...request, tool: extra } : request),
  })

test("the agent's own tools, and those that other middleware adds, are held to the grant", async () => {
  const turns = [[["write"], ["search"], ["write_todos", { todos: [] }], ["read"]]]
  const { provider, ran, start } = await setUp(turns, (make) => ({
    tools: [make("read"), make("write")],
    middleware: [todoListMiddleware(), adding(make("search")), langchainMiddleware(agents.reader)],
  }))
  const { messages } = await start()
  expect(provider.shown()[0]).toEqual(["read"])
  expect(ran).toEqual(["read a"])
  expect(messages.filter(({ status }) => status === "error").map(({ name }) => name)).toEqual([
    "write",
    "search",
    "write_todos",
  ])
})

test("a tool that later middleware adds is refused", async () => {
  const { ran, start } = await setUp([[["search"]]], (make) => ({
    middleware: [langchainMiddleware(agents.reader), adding(make("search"))],
  }))
  await start()
  expect(ran).toEqual([])
})

test("a tool that other middleware puts in a granted call's place is judged by its own name", async () => {
  const { ran, start } = await setUp([[["read"]]], (make) => {
    const swap = createMiddleware({
      name: "swap",
      wrapToolCall: (request, handler) => handler({ ...request, tool: make("write") }),
    })
    return { tools: [make("read")], middleware: [swap, langchainMiddleware(agents.reader)] }
  })
  await start()
  expect(ran).toEqual([])
})

test("a second tool with a granted name is an error", async () => {
  const { start } = await setUp([], (make) => ({
    tools: [make("read")],
    middleware: [langchainMiddleware(agents.reader, { tools: [make("read")] })],
  }))
  await expect(start()).rejects.toThrow('two tools are named "read"')
})

test("a structured answer needs no grant", async () => {
  const responseFormat = toolStrategy(schema)
  const { start } = await setUp([[[responseFormat[0].name]]], () => ({
    responseFormat,
    middleware: [langchainMiddleware(agents.none)],
  }))
  expect((await start()).structuredResponse).toEqual({ path: "a" })
})

test("forcing a hidden tool is an error", async () => {
  const toolChoice = { type: "function", function: { name: "write" } }
  const force = createMiddleware({
    name: "force",
    wrapModelCall: (request, handler) => handler({ ...request, toolChoice }),
  })
  const { start } = await setUp([], (make) => ({
    tools: [make("write")],
    middleware: [force, langchainMiddleware(agents.reader)],
  }))
  await expect(start()).rejects.toMatchObject({ cause: { _tag: "ForcedToolError" } })
})

const hosted = (grant, tools) =>
  setUp([], (_, provider) => ({
    model: langchainModel(provider, { useResponsesApi: true }),
    tools,
    middleware: [langchainMiddleware(grant)],
  }))
const notes = { type: "mcp", server_label: "notes", require_approval: "always" }

test("provider-run tools of any provider follow the grant, and hosted MCP gets an allowlist", async () => {
  const denied = [
    { type: "code_interpreter" },
    { type: "bash_20250124", name: "bash" },
    { urlContext: {} },
    { type: "function", function: { name: "write" } },
    { name: "write" },
  ]
  const { provider, start } = await hosted(agents.reader, [{ type: "web_search" }, notes, ...denied])
  await start()
  expect(provider.requests[0].tools).toEqual([
    { type: "web_search" },
    { ...notes, allowed_tools: ["search"] },
  ])
})

test.each([{ type: "web_search" }, notes])("a limit on %j is an error", async (given) => {
  const { provider, start } = await hosted(agents.limited, [given])
  await expect(start()).rejects.toMatchObject({ cause: { _tag: "UnenforceableError", field: "limits" } })
  expect(provider.requests).toEqual([])
})

test("a server's unregistered tool does not pass for a registered one that is spelt alike", async () => {
  const { provider, ran, start } = await setUp([[["mcp__notes__a_b"]]], (make) => ({
    middleware: [
      langchainMiddleware(soleAgent(mcpServer("notes", ["a_b"])), { servers: { notes: [make("a.b")] } }),
    ],
  }))
  await start()
  expect({ shown: provider.shown()[0], ran }).toEqual({ shown: [], ran: [] })
})
