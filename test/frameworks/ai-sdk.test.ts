import "./clean-environment.js"
import {
  experimental_toolCaller,
  generateText,
  jsonSchema,
  stepCountIs,
  streamText,
  tool,
  toolSearch,
  validateUIMessages,
} from "ai"
import { definePolicy, mcpServer, oneOf, paths, registry, toolset } from "toolcrib"
import { rewrite } from "toolcrib/advertise"
import { aiSdkTools, guardCallbacks } from "toolcrib/ai-sdk"
import { compilePolicy } from "toolcrib/hierarchy"
import { memoryLedger } from "toolcrib/runtime"
import { expect, test, vi } from "vitest"
import { agents, only, soleAgent } from "../advertise/policy.js"
import { aiSdkProvider, IS_AI_6, input as inputSchema, spiedGuard } from "./hosts.js"
import { scriptedProvider, toolsIn } from "./provider.js"

const since7 = test.skipIf(IS_AI_6)

async function setUp(grant, turns, own = {}, options = {}) {
  const provider = await scriptedProvider(turns)
  const execute = vi.fn(() => "written")
  const tools = aiSdkTools(grant, { tools: { write: tool({ inputSchema, execute, ...own }) }, ...options })
  const settings = {
    model: aiSdkProvider(provider).chat("scripted"),
    tools,
    stopWhen: stepCountIs(9),
    messages: [{ role: "user", content: "go" }],
  }
  const resume = (paused, approved, more = {}) => {
    const { approvalId } = paused.content.find(({ type }) => type === "tool-approval-request")
    const answer = { role: "tool", content: [{ type: "tool-approval-response", approvalId, approved }] }
    return generateText({
      ...settings,
      messages: [...settings.messages, ...paused.response.messages, answer],
      ...more,
    })
  }
  return { provider, execute, settings, resume }
}

test.each([
  ["confirm", agents.careful, {}, true],
  ["confirm", agents.careful, {}, false],
  ["the tool's own setting", agents.all, { needsApproval: true }, true],
  ["the tool's own function", agents.all, { needsApproval: ({ path }) => path === "a" }, false],
])("%s pauses the run for the SDK's approval", async (_, grant, own, approved) => {
  const { execute, settings, resume } = await setUp(grant, [[["write"]]], own)
  const paused = await generateText(settings)
  expect(execute).not.toHaveBeenCalled()
  expect((await resume(paused, approved)).text).toBe("done")
  expect(execute).toHaveBeenCalledTimes(approved ? 1 : 0)
})

test("an approved call is refused if the grant has shrunk since", async () => {
  let grant = agents.careful
  const { provider, execute, settings, resume } = await setUp(() => grant, [[["write"]]])
  const paused = await generateText(settings)
  grant = agents.reader
  expect((await resume(paused, true)).text).toBe("done")
  expect(execute).not.toHaveBeenCalled()
  expect(provider.told()).toContain("does not hold this tool")
})

since7.each([undefined, "approved"])(
  "a toolApproval that answers %s does not stand in for a person",
  async (answer) => {
    const { provider, execute, settings } = await setUp(agents.careful, [[["write"]]])
    await generateText({ ...settings, toolApproval: () => answer })
    expect(execute).not.toHaveBeenCalled()
    expect(provider.told()).toContain("was not approved")
  },
)

since7("one approval does not cover a later call with the same id", async () => {
  const call = [["write", undefined, "same"]]
  const { execute, settings, resume } = await setUp(agents.careful, [call, call])
  await resume(await generateText(settings), true, { toolApproval: () => undefined })
  expect(execute).toHaveBeenCalledTimes(1)
})

test.each([
  ["is of another call", "other", [{ approved: true }]],
  ["is of the tool that calls this one", "same", [{ approved: true }], "shell"],
  ["is a refusal", "same", [{ approved: false }]],
  ["has its result", "same", [{ approved: true }, { type: "tool-result", toolCallId: "same" }]],
])("an answer that %s approves nothing", async (_, toolCallId, parts, toolName = "write") => {
  const { execute, settings } = await setUp(agents.careful, [])
  const messages = [
    {
      role: "assistant",
      content: [
        { type: "tool-call", toolCallId: "same", toolName },
        { type: "tool-approval-request", approvalId: "1", toolCallId },
      ],
    },
    {
      role: "tool",
      content: parts.map((part) => ({ type: "tool-approval-response", approvalId: "1", ...part })),
    },
  ]
  await expect(
    settings.tools.write.execute({ path: "a" }, { toolCallId: "same", messages }),
  ).rejects.toMatchObject({ _tag: "RefusedCallError" })
  expect(execute).not.toHaveBeenCalled()
})

test("a refused call asks for no approval and fires no hook", async () => {
  const onInputAvailable = vi.fn()
  const { settings } = await setUp(agents.limited, [[["write"]]], { needsApproval: true, onInputAvailable })
  expect((await generateText(settings)).text).toBe("done")
  expect(onInputAvailable).not.toHaveBeenCalled()
})

test("activeTools and prepareStep cannot widen the grant", async () => {
  const { provider, execute, settings } = await setUp(agents.reader, [[["write"]]])
  await generateText({ ...settings, activeTools: ["write"], prepareStep: () => ({ activeTools: ["write"] }) })
  expect(provider.shown()).toEqual([[], []])
  expect(execute).not.toHaveBeenCalled()
})

test("a copy of the set still refuses, and the set takes no further tool", async () => {
  let grant = agents.all
  const { execute, settings } = await setUp(() => grant, [[["write"]]])
  const tools = { ...settings.tools }
  grant = agents.reader
  await generateText({ ...settings, tools })
  expect(execute).not.toHaveBeenCalled()
  expect(() => Object.assign(settings.tools, { more: tool({ inputSchema }) })).toThrow(TypeError)
})

test.each([
  ["allowed", agents.all],
  ["approved", agents.careful],
])("an %s tool streams its results", async (_, grant) => {
  async function* execute() {
    yield "half"
    yield "whole"
  }
  const { settings } = await setUp(grant, [[["write"]]], { execute }, { approve: () => true })
  const results = []
  for await (const part of streamText(settings).fullStream) {
    if (part.type === "tool-result") results.push([part.output, Boolean(part.preliminary)])
  }
  expect(results).toEqual([
    ["half", true],
    ["whole", true],
    ["whole", false],
  ])
})

test.each([
  ["granted", agents.all, true],
  ["hidden", agents.reader, false],
  ["outside a limit", agents.limited, false],
  ["not approved", agents.careful, false],
])("a tool without execute that is %s reaches the application: %#", async (_, grant, reaches) => {
  const { settings } = await setUp(grant, [[["write"]]], { execute: undefined })
  const { steps, text } = await generateText(settings)
  expect(steps[0].staticToolCalls).toHaveLength(reaches ? 1 : 0)
  expect(text).toBe(reaches ? "" : "done")
})

since7("a rewrite keeps validation, and builds on a description that is a function", async () => {
  const steps = [
    rewrite("write", ({ description }) => ({
      description: `${description} Twice.`,
      schema: { type: "object" },
    })),
  ]
  const { provider, execute, settings } = await setUp(
    agents.all,
    [[["write", { path: 1 }]]],
    { description: () => "Once." },
    { steps },
  )
  await generateText(settings)
  expect(toolsIn(provider.requests[0])[0].description).toBe("Once. Twice.")
  expect(execute).not.toHaveBeenCalled()
})

test("provider-run tools follow the grant, and hosted MCP gets an allowlist", async () => {
  const provider = await scriptedProvider()
  const openai = aiSdkProvider(provider)
  const given = {
    web_search: openai.tools.webSearch(),
    code_interpreter: openai.tools.codeInterpreter(),
    hosted: openai.tools.mcp({ serverLabel: "notes", serverUrl: provider.baseURL }),
  }
  await generateText({
    model: openai.responses("scripted"),
    prompt: "go",
    tools: aiSdkTools(agents.reader, { tools: given }),
  })
  expect(provider.requests[0].tools).toMatchObject([
    { type: "web_search" },
    { type: "mcp", allowed_tools: ["search"] },
  ])
  expect(Object.keys(aiSdkTools(only("read"), { tools: given }))).toEqual([])

  const shell = openai.tools.shell({ environment: { type: "containerAuto" } })
  for (const tools of [{ web_search: given.web_search }, { hosted: given.hosted }, { shell }]) {
    expect(() => aiSdkTools(agents.careful, { tools })).toThrow(
      expect.objectContaining({ _tag: "UnenforceableError", field: "confirm" }),
    )
    expect(() => aiSdkTools(agents.limited, { tools })).toThrow(expect.objectContaining({ field: "limits" }))
  }
})

test("approve is asked even about a call that has the SDK's approval", async () => {
  const { execute, settings, resume } = await setUp(
    agents.careful,
    [[["write"]]],
    { needsApproval: true },
    { approve: () => false },
  )
  await resume(await generateText(settings), true)
  expect(execute).not.toHaveBeenCalled()
})

test("a streaming tool that is not approved does not start", async () => {
  const started = vi.fn()
  async function* execute() {
    yield started()
  }
  const { provider, settings } = await setUp(
    agents.careful,
    [[["write"]]],
    { execute },
    { approve: () => false },
  )
  await generateText(settings)
  expect(started).not.toHaveBeenCalled()
  expect(provider.told()).toContain("was not approved")
})

const RUNS = [
  ["generateText", async (settings) => (await generateText(settings)).text],
  ["streamText", (settings) => streamText(settings).text],
]

test.each(RUNS)(
  "%s: a call that skipped approval as denied stays denied when the grant widens",
  async (_, run) => {
    let grant = agents.reader
    const { provider, execute, settings } = await setUp(agents.all, [
      [["read"], ["write", undefined, "same"]],
      [["write", undefined, "same"]],
    ])
    const read = tool({
      inputSchema,
      execute: () => {
        grant = agents.all
      },
    })
    const write = tool({ inputSchema, execute, needsApproval: () => provider.requests.length === 1 })
    await run({ ...settings, tools: aiSdkTools(() => grant, { tools: { read, write } }) })
    expect(JSON.stringify(provider.requests[1].messages)).toContain("does not hold this tool")
    expect(execute).toHaveBeenCalledTimes(1)
  },
)

test.each(RUNS)("%s: input hooks run for a shown tool alone", async (_, run) => {
  for (const own of [{}, { execute: undefined }]) {
    for (const grant of [agents.reader, agents.all]) {
      const hooks = { onInputStart: vi.fn(), onInputDelta: vi.fn(), onInputAvailable: vi.fn() }
      await run((await setUp(grant, [[["write"]]], { ...own, ...hooks })).settings)
      const fired = Object.values(hooks).map((hook) => hook.mock.calls.length > 0)
      const shown = grant === agents.all
      expect(fired).toEqual([shown, shown && _ === "streamText", shown])
    }
  }
})

test("a provider's tool under another tool's key is an error", () => {
  const tools = { read: aiSdkProvider({ baseURL: "http://127.0.0.1" }).tools.codeInterpreter() }
  expect(() => aiSdkTools(agents.reader, { tools })).toThrow('the tool "code_interpreter" is given as "read"')
})

/** `bash` calls whichever tools the SDK binds it to, as code mode does. */
async function calling(grant, options = {}) {
  const { provider, execute, settings } = await setUp(agents.all, [[["bash"]]])
  const started = vi.fn()
  const bash = experimental_toolCaller(tool({ inputSchema, execute: () => "unbound" }), {
    type: "local",
    bind: (tools) =>
      tool({
        description: `Calls ${Object.keys(tools)}.`,
        inputSchema,
        execute: (input, call) => {
          started()
          return tools.write?.execute(input, call)
        },
      }),
  })
  const tools = aiSdkTools(grant, { tools: { bash, write: tool({ inputSchema, execute }) }, ...options })
  const run = (more = {}) =>
    generateText({ ...settings, tools, experimental_toolCallers: { write: ["bash"] }, ...more })
  return { provider, execute, started, tools, run }
}

since7.each([
  ["granted", agents.all, 1, 1],
  ["hidden", only("bash"), 1, 0],
  ["outside a limit", agents.limited, 1, 0],
  ["behind a hidden caller", only("write"), 0, 0],
  ["behind a caller that is not approved", agents.careful, 0, 0],
])("a tool caller's call of a tool that is %s goes through the guard", async (_, grant, starts, runs) => {
  const { execute, started, run } = await calling(grant, { approve: () => false })
  expect((await run()).text).toBe("done")
  expect([started.mock.calls.length, execute.mock.calls.length]).toEqual([starts, runs])
})

since7("steps rewrite a caller as it was bound", async () => {
  const steps = [rewrite("bash", ({ description }) => ({ description: `${description} Gently.` }))]
  const { provider, run } = await calling(agents.all, { steps })
  await run()
  expect(toolsIn(provider.requests[0])).toMatchObject([{ name: "bash", description: "Calls write. Gently." }])
})

since7("a caller that is bound to a tool from outside the set is an error", async () => {
  const { execute, tools, run } = await calling(only("bash"))
  await expect(run({ tools: { ...tools, write: tool({ inputSchema, execute }) } })).rejects.toMatchObject({
    _tag: "UnenforceableError",
    field: "experimental_toolCallers",
  })
  expect(execute).not.toHaveBeenCalled()
})

since7.each(RUNS)("%s: toolApproval is not asked about a denied call", async (_, run) => {
  const steps = [rewrite("write", { schema: { type: "object" } })]
  for (const [grant, options] of [[agents.reader], [agents.limited], [agents.limited, { steps }]]) {
    const { provider, execute, settings } = await setUp(grant, [[["write"]]], {}, options)
    const toolApproval = vi.fn(() => "user-approval")
    expect(await run({ ...settings, toolApproval })).toBe("done")
    expect([toolApproval.mock.calls, execute.mock.calls]).toEqual([[], []])
    expect(provider.told()).toContain("may not make this call")
  }
})

test.each([agents.reader, agents.limited])(
  "a stored chat opens though $name may not repeat its call",
  async (grant) => {
    const { settings } = await setUp(grant, [[["write"]]])
    await generateText(settings)
    const stored = (input) => {
      const part = {
        type: "tool-write",
        toolCallId: "1",
        state: "output-available",
        input,
        output: "written",
      }
      return [{ id: "1", role: "assistant", parts: [part] }]
    }
    const { tools } = settings
    expect(await validateUIMessages({ messages: stored({ path: "a" }), tools })).toEqual(
      stored({ path: "a" }),
    )
    await expect(validateUIMessages({ messages: stored({ path: 1 }), tools })).rejects.toThrow(
      "expected string",
    )
  },
)

const storedChat = [
  {
    id: "1",
    role: "assistant",
    parts: [
      { type: "tool-write", toolCallId: "1", state: "output-available", input: { path: "a" }, output: "" },
    ],
  },
]

since7(
  "a stored chat and a new call that are validated side by side are each taken for what they are",
  async () => {
    const { guard, seen } = spiedGuard(agents.limited)
    const { settings } = await setUp(guard, [[["write"]]])
    const toolApproval = vi.fn()
    const opened = []
    // From the model's answer on, a chat is opened in each promise tick.
    const openChats = async () => {
      for (let tick = 0; tick < 200; tick++)
        await opened.push(validateUIMessages({ messages: storedChat, tools: settings.tools }))
    }
    const doGenerate = (options) => settings.model.doGenerate(options).finally(() => void openChats())
    const model = Object.create(settings.model, { doGenerate: { value: doGenerate } })
    await generateText({ ...settings, model, toolApproval })
    expect(opened.length).toBeGreaterThan(200)
    for (const chat of await Promise.all(opened)) expect(chat).toEqual(storedChat)
    expect(toolApproval).not.toHaveBeenCalled()
    expect(seen().admitted).toEqual(["write limit"])
  },
)

since7(
  "a toolApproval map is not asked about a denied call, which is invalid for the guard's reason",
  async () => {
    const { provider, settings } = await setUp(agents.limited, [[["write"]]])
    const { steps, text } = await generateText({ ...settings, toolApproval: { write: "user-approval" } })
    expect(text).toBe("done")
    expect(steps[0].toolCalls[0].error.cause.cause).toMatchObject({ _tag: "RefusedCallError", code: "limit" })
    expect(provider.told()).toContain("Allowed: one of")
    expect(provider.told()).not.toContain("Type validation failed")
  },
)

test("a tool that the grant cannot deny keeps its schema, and its refusal is a RefusedCallError", async () => {
  const grant = soleAgent(toolset({ write: { does: {} } }), (tools) => ({ confirm: tools.all }))
  const { settings } = await setUp(grant, [[["write"]]], {}, { approve: () => false })
  expect(settings.tools.write.inputSchema).toBe(inputSchema)
  const { error } = (await generateText(settings)).steps[0].content.find(({ type }) => type === "tool-error")
  expect(error).toMatchObject({ _tag: "RefusedCallError", tool: "write", code: "not-approved" })
})

test("a tool that may be denied is shown with its own schema, and still validates", async () => {
  const open = { type: "object", properties: { path: { type: "string" }, more: { type: "object" } } }
  const validate = () => ({ success: false, error: new Error("Too short.") })
  const own = { inputSchema: jsonSchema(structuredClone(open), { validate }) }
  const { provider, execute, settings } = await setUp(() => agents.all, [[["write"]]], own)
  await generateText(settings)
  expect(toolsIn(provider.requests[0])[0].schema).toEqual(open)
  expect(provider.told()).toContain("Too short.")
  expect(execute).not.toHaveBeenCalled()
})

test.each([
  [agents.careful, { admitted: ["write approved"], settled: ["write true"] }],
  [agents.reader, { admitted: ["write not-granted"], settled: [] }],
  [agents.limited, { admitted: ["write limit"], settled: [] }],
])("the guard sees a call that is resumed under $name once", async (then, expected) => {
  let grant = agents.careful
  const { guard, seen } = spiedGuard(() => grant)
  const { settings, resume } = await setUp(guard, [[["write"]]])
  const paused = await generateText(settings)
  grant = then
  await resume(paused, true)
  expect(seen()).toEqual(expected)
})

test.each([true, false])("a stream is settled when it ends (ok: %s)", async (ok) => {
  const { guard, seen } = spiedGuard(agents.all)
  async function* execute() {
    yield "half"
    if (!ok || seen().settled.length > 0) throw new Error("broken")
  }
  await generateText((await setUp(guard, [[["write"]]], { execute })).settings)
  expect(seen().settled).toEqual([`write ${ok}`])
})

test("an MCP error result is settled as a failure", async () => {
  const { guard, seen } = spiedGuard(agents.all)
  await generateText((await setUp(guard, [[["write"]]], { execute: () => ({ isError: true }) })).settings)
  expect(seen().settled).toEqual(["write false"])
})

const searcher = (fields) => soleAgent(toolset({ find: { args: ["query"] }, read: {}, bash: {} }), fields)
const limitedTo = (query) => searcher(() => ({ limits: { find: { query: oneOf([query]) } } }))
const confirming = searcher((tools) => ({ confirm: tools.role(["find"]) }))

async function searching(grant, turns, options = {}, more = {}) {
  const { provider, settings } = await setUp(agents.all, turns)
  const read = tool({ description: "Reads.", inputSchema, deferLoading: true, execute: () => "" })
  const tools = aiSdkTools(grant, { tools: { find: toolSearch(), read, ...more.tools }, ...options })
  await generateText({ ...settings, ...more, tools })
  return provider
}

since7.each([
  ["within its limit", limitedTo("read"), undefined, true],
  ["outside its limit", limitedTo("other"), undefined, false],
  ["approved", confirming, () => true, true],
  ["not approved", confirming, () => false, false],
  ["without an approver", confirming, undefined, false],
])("a toolSearch() that is %s goes through the guard", async (_, grant, approve, finds) => {
  const provider = await searching(grant, [[["find", { query: "read" }]]], { approve })
  expect(provider.shown()).toEqual([["find"], finds ? ["find", "read"] : ["find"]])
})

since7.each([
  ["read", true],
  ["other", false],
])("a tool caller's toolSearch() is held to the limit %s", async (allowed, finds) => {
  const bash = experimental_toolCaller(tool({ inputSchema, execute: () => "unbound" }), {
    type: "local",
    prepareModelMessage: () => "Code mode.",
    bind: ({ find }) => tool({ inputSchema, execute: (_, call) => find.execute({ query: "read" }, call) }),
  })
  const more = { tools: { bash }, experimental_toolCallers: { find: ["bash"], read: ["bash"] } }
  const provider = await searching(limitedTo(allowed), [[["bash"]]], {}, more)
  expect(provider.told()).toContain(finds ? "Reads." : "Allowed: one of")
})

since7("without toolSearch(), a deferred tool is shown at once", async () => {
  const provider = await searching(searcher().narrow({ allowedTools: ["read"] }), [])
  expect(provider.shown()).toEqual([["read"]])
})

test.each([
  [
    ["read", "tool_search"],
    [{ type: "tool_search" }, { name: "read", defer_loading: true }],
  ],
  [["read"], [{ name: "read" }]],
  [["tool_search"], []],
])("a provider's search and its deferred tools stay valid with %j", async (ids, expected) => {
  const provider = await scriptedProvider()
  const openai = aiSdkProvider(provider)
  const read = tool({ inputSchema, execute: () => "", providerOptions: { openai: { deferLoading: true } } })
  const tools = aiSdkTools(only(...ids), { tools: { tool_search: openai.tools.toolSearch(), read } })
  await generateText({ model: openai.responses("scripted"), prompt: "go", tools })
  expect(provider.routes()).toEqual(expected)
})

test("a server's tool without execute reaches the application with the path that was judged", async () => {
  const grant = soleAgent(mcpServer("files", { open: { args: ["path"] } }), () => ({
    limits: { "files.open": { path: paths(["docs/**"]) } },
  }))
  const { settings } = await setUp(agents.all, [[["mcp__files__open", { path: "docs/a" }]]])
  const tools = aiSdkTools(grant, { servers: { files: { open: tool({ inputSchema }) } } })
  const { toolCalls } = await generateText({ ...settings, tools })
  expect(toolCalls[0].input).toEqual({ path: `${process.cwd()}/docs/a` })
})

test("of five approved tools that stream, three start if the grant shrinks after three", async () => {
  let runs = 0
  async function* execute() {
    yield ++runs
  }
  const grant = () => (runs < 3 ? agents.careful : agents.reader)
  const { settings } = await setUp(grant, [Array(5).fill(["write"])], { execute }, { approve: () => true })
  await generateText(settings)
  expect(runs).toBe(3)
})

test("a stream that ends early on an abort is no success", async () => {
  const { guard, seen } = spiedGuard(agents.all)
  const aborter = new AbortController()
  async function* execute() {
    yield "started"
    aborter.abort()
  }
  const { settings } = await setUp(guard, [[["write"]]], { execute })
  await expect(generateText({ ...settings, abortSignal: aborter.signal })).rejects.toThrow(/abort/i)
  expect(seen().settled).toEqual(["write false"])
})

test("with guardCallbacks, the guard sees a call of an inactive tool, and takes no copy of the set", async () => {
  const { guard, seen } = spiedGuard(agents.all)
  const { settings } = await setUp(guard, [[["write"]]])
  await generateText({ ...settings, ...guardCallbacks(settings.tools), activeTools: [] })
  expect(seen().admitted).toEqual(["write unavailable"])
  expect(() => guardCallbacks({ ...settings.tools })).toThrow("not a copy")
})

since7("with guardCallbacks, the guard sees a call that toolApproval denies", async () => {
  const { guard, seen } = spiedGuard(agents.all)
  const { settings } = await setUp(guard, [[["write"]]])
  await generateText({ ...settings, ...guardCallbacks(settings.tools), toolApproval: () => "denied" })
  expect(seen().admitted).toEqual(["write not-approved"])
})

test("a counted tool without execute is asked about through approve, and a declined call is not counted", async () => {
  const known = registry([toolset({ write: { args: ["path"] } })])
  const rules = [{ atMost: 1, of: known.all }]
  const { a } = compilePolicy(
    definePolicy({ registry: known, agents: { a: { role: known.all, confirm: known.all } }, rules }),
  )
  const [codes, answers] = [[], [false, true]]
  const options = {
    ledger: memoryLedger(),
    approve: () => answers.shift(),
    onDecision: ({ code }) => codes.push(code),
  }
  await expect(setUp(a, [], { execute: undefined, needsApproval: true }, options)).rejects.toMatchObject({
    _tag: "UnenforceableError",
    field: "needsApproval",
  })
  const { settings } = await setUp(a, [[["write"]], [["write"]]], { execute: undefined }, options)
  await generateText({ ...settings, ...guardCallbacks(settings.tools) })
  expect(codes).toEqual(["not-approved", "approved"])
})
