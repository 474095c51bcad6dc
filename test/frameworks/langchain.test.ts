import "./clean-environment.js"
import { Command, interrupt, MemorySaver } from "@langchain/langgraph"
import {
  AIMessage,
  createAgent,
  createMiddleware,
  humanInTheLoopMiddleware,
  MiddlewareError,
  providerToolSearchMiddleware,
  StructuredTool,
  todoListMiddleware,
  tool,
  toolRetryMiddleware,
  toolStrategy,
} from "langchain"
import { mcpServer } from "toolcrib"
import { langchainMiddleware } from "toolcrib/langchain"
import { describe, expect, test } from "vitest"
import { agents, only, soleAgent } from "../advertise/policy.js"
import { langchainModel, input as schema, spiedGuard } from "./hosts.js"
import { scriptedProvider } from "./provider.js"

const thread = { configurable: { thread_id: "1" } }

async function setUp(turns, build) {
  const provider = await scriptedProvider(turns)
  const ran = []
  const make = (name) =>
    tool(({ path }) => `result ${ran.push(`${name} ${path}`)}`, { name, description: name, schema })
  const agent = createAgent({ model: langchainModel(provider), ...build(make, provider) })
  const resume = (resume) => agent.invoke(new Command({ resume }), thread)
  return {
    provider,
    ran,
    start: (more = {}) => agent.invoke({ messages: "go" }, { ...thread, ...more }),
    resume,
  }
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

test.each([
  ["approve", { admitted: ["write approved"], settled: ["write true"] }],
  ["reject", { admitted: ["write not-approved"], settled: [] }],
])("the guard sees a call that is resumed with %s once", async (answer, expected) => {
  const { guard, seen } = spiedGuard(agents.careful)
  const { start, resume } = await paused(guard, [[["write"]]])
  await start()
  await resume(decided(answer))
  expect(seen()).toEqual(expected)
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

const CREATE = "mcp__notes__create"
const without = (...disallowedTools) => agents.careful.narrow({ disallowedTools })

describe.each(["v1", "v2"])("approval in version %s", (version) => {
  const asking = (grant, turns, before = []) =>
    setUp(turns, (make) => ({
      version,
      checkpointer: new MemorySaver(),
      middleware: [
        ...before,
        langchainMiddleware(grant, {
          tools: ["read", "write", "bash"].map(make),
          servers: { notes: [make("create")] },
        }),
      ],
    }))

  test.each([
    ["grows", agents.careful, agents.all, ["reject", "approve", "reject"], ["bash a"]],
    ["swaps tools", without("notes.create"), without("write"), ["approve", "reject"], []],
    ["loses another tool", agents.careful, without("bash"), ["approve", "approve", "reject"], ["write a"]],
  ])("a decision stays with its call when the grant %s", async (_, first, then, types, expected) => {
    let grant = first
    const { ran, start, resume } = await asking(() => grant, [[["write"], ["bash"], [CREATE]]])
    await start()
    grant = then
    expect((await resume(decided(...types))).messages.at(-1).text).toBe("done")
    expect(ran).toEqual(expected)
  })

  test("a turn is asked about once, and each of its calls runs once", async () => {
    const { ran, start, resume } = await asking(agents.careful, [[["read"], ["write"], [CREATE]]])
    expect((await start()).__interrupt__).toHaveLength(1)
    expect(ran).toEqual([])
    expect(Object.keys(await resume(decided("approve", "approve")))).toEqual(["messages"])
    expect(ran.sort()).toEqual(["create a", "read a", "write a"])
  })

  test("a rejection outlives middleware that rebuilds the message, and its words reach the model", async () => {
    const rebuild = createMiddleware({
      name: "rebuild",
      afterModel: ({ messages }) => {
        const { id, content, tool_calls } = messages.at(-1)
        return { messages: [new AIMessage({ id, content, tool_calls })] }
      },
    })
    let grant = agents.careful
    const { provider, ran, start, resume } = await asking(() => grant, [[["write"]]], [rebuild])
    await start()
    grant = agents.all
    await resume({ decisions: [{ type: "reject", message: "Try later." }] })
    expect(ran).toEqual([])
    expect(provider.told()).toContain("not approved. Try later.")
  })

  test("a rejection does not bind a later call with the same id", async () => {
    const turns = ["write", "read"].map((name) => [[name, undefined, "same"]])
    const { provider, start, resume } = await asking(agents.careful, turns)
    await start()
    await resume(decided("reject"))
    expect(provider.told().match(/not approved/g)).toHaveLength(1)
  })

  test.each([
    ["arguments", (request) => ({ toolCall: { ...request.toolCall, args: { path: "b" } } })],
    ["tool", () => ({ tool: tool(() => "", { name: "bash", schema }) })],
  ])("an approval does not cover a call whose %s changed", async (_, change) => {
    const changing = createMiddleware({
      name: "changing",
      wrapToolCall: (request, handler) => handler({ ...request, ...change(request) }),
    })
    const { provider, ran, start, resume } = await asking(agents.careful, [[["write"]]], [changing])
    await start()
    await resume(decided("approve"))
    expect(ran).toEqual([])
    expect(provider.told()).toContain("not approved")
  })
})

test("a grant without confirm adds no step to the graph", () => {
  expect(langchainMiddleware(agents.reader).afterModel).toBeUndefined()
})

class Busy extends Error {
  #status = 503
  get status() {
    return this.#status
  }
}

const running = (run, before = [], grant = agents.all) =>
  setUp([[["write"]]], () => ({
    checkpointer: new MemorySaver(),
    middleware: [...before, langchainMiddleware(grant, { tools: [tool(run, { name: "write", schema })] })],
  }))

test.each([
  new Busy("busy"),
  Object.freeze(new Error("busy")),
  new DOMException("busy", "AbortError"),
  MiddlewareError.wrap(new Error("busy"), "subagent"),
  "busy",
])("a tool that throws %s is reported to the model, and the run goes on", async (error) => {
  const { messages } = await (await running(() => Promise.reject(error))).start()
  expect(messages.slice(2)).toMatchObject([{ status: "error", content: "busy" }, { content: "done" }])
})

test.each([[[Busy]], [(error) => error.status === 503]])(
  "outer middleware retries an approved call by its error, without asking again",
  async (retryOn) => {
    let tries = 0
    const { provider, start, resume } = await running(
      () => (++tries < 3 ? Promise.reject(new Busy("busy")) : "written"),
      [toolRetryMiddleware({ retryOn, initialDelayMs: 0 })],
      agents.careful,
    )
    await start()
    await resume(decided("approve"))
    expect(tries).toBe(3)
    expect(provider.told()).toContain("written")
  },
)

test("a new error from outer middleware ends the run", async () => {
  const onFailure = () => {
    throw new Error("stop")
  }
  const retry = toolRetryMiddleware({ maxRetries: 0, onFailure })
  const { start } = await running(() => Promise.reject(new Busy("busy")), [retry])
  await expect(start()).rejects.toThrow("stop")
})

test("a tool's own interrupt pauses the run", async () => {
  const { provider, start, resume } = await running(() => interrupt("Which?"))
  expect((await start()).__interrupt__).toMatchObject([{ value: "Which?" }])
  await resume("the second")
  expect(provider.told()).toContain("the second")
})

test("an abort during a call ends the run", async () => {
  const controller = new AbortController()
  const { provider, start } = await running(() => controller.abort())
  await expect(start({ signal: controller.signal })).rejects.toThrow(/abort/i)
  expect(provider.requests).toHaveLength(1)
})

test("a call of a granted tool that the agent lacks names no hidden tool", async () => {
  const { provider, start } = await setUp([[["read"]]], (make) => ({
    middleware: [langchainMiddleware(agents.reader, { tools: [make("write")] })],
  }))
  await start()
  expect(provider.told()).toContain("is not available now")
  expect(provider.told()).not.toContain("write")
})

async function loaded(grant, names) {
  const { provider, ran, start } = await setUp([[["mcp__notes__search"], [CREATE]]], (make) => ({
    middleware: [langchainMiddleware(grant, { servers: { notes: names.map(make) } })],
  }))
  await start()
  return { shown: provider.shown()[0], ran }
}

test.each(["notes_", "notes__", "mcp__notes_", "mcp__notes__"])(
  "the prefix %s is taken off",
  async (prefix) => {
    const names = ["search", "create", "wipe"].map((name) => prefix + name)
    expect(await loaded(agents.reader, names)).toEqual({
      shown: ["mcp__notes__search"],
      ran: [`${prefix}search a`],
    })
  },
)

test("what only some names start with is no prefix", async () => {
  expect(await loaded(agents.reader, ["notes_search", "wipe"])).toEqual({ shown: [], ran: [] })
})

test("a server's own prefix stays", async () => {
  const { shown } = await loaded(soleAgent(mcpServer("notes", ["notes_search"])), ["notes_search"])
  expect(shown).toEqual(["mcp__notes__notes_search"])
})

test("names that fit with and without a prefix are an error", async () => {
  const grant = soleAgent(mcpServer("notes", ["search", "notes_search"]))
  await expect(loaded(grant, ["notes_search", "notes_notes_search"])).rejects.toThrow(
    "with and without a prefix",
  )
})

test("a server's tool keeps its private fields and returnDirect", async () => {
  class Search extends StructuredTool {
    name = "search"
    schema = schema
    returnDirect = true
    #found = "found"
    get description() {
      return this.#found
    }
    async _call() {
      return this.#found
    }
  }
  const { start } = await setUp([[["mcp__notes__search"]]], () => ({
    middleware: [langchainMiddleware(only("notes.search"), { servers: { notes: [new Search()] } })],
  }))
  expect((await start()).messages.at(-1)).toMatchObject({ name: "mcp__notes__search", content: "found" })
})

test.each([
  [
    ["read", "tool_search"],
    [{ name: "read", defer_loading: true }, { type: "tool_search" }],
  ],
  [["read"], [{ name: "read" }]],
  [["tool_search"], []],
])("a provider's search and its deferred tools stay valid with %j", async (ids, expected) => {
  for (const byMiddleware of [true, false]) {
    const { provider, start } = await setUp([], (_, provider) => ({
      model: langchainModel(provider, { useResponsesApi: true, model: "gpt-5.5" }),
      tools: [
        tool(() => "", { name: "read", schema, extras: { defer_loading: true } }),
        ...(byMiddleware ? [] : [{ type: "tool_search" }]),
      ],
      middleware: [
        ...(byMiddleware ? [providerToolSearchMiddleware()] : []),
        langchainMiddleware(only(...ids)),
      ],
    }))
    await start()
    expect(provider.routes()).toEqual(expected)
  }
})

test("a tool choice may have a name that was shortened", async () => {
  const long = "x".repeat(70)
  const force = createMiddleware({
    name: "force",
    wrapModelCall: (request, handler) =>
      handler({ ...request, toolChoice: { type: "function", function: { name: request.tools[0].name } } }),
  })
  const { provider, start } = await setUp([], (make) => ({
    middleware: [
      force,
      langchainMiddleware(soleAgent(mcpServer("notes", [long])), { servers: { notes: [make(long)] } }),
    ],
  }))
  await start()
  expect(provider.requests[0].tool_choice.function.name).toHaveLength(64)
})
