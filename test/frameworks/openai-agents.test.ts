import "./clean-environment.js"
import { join } from "node:path"
import {
  Agent,
  applyPatchTool,
  codeInterpreterTool,
  computerTool,
  getAllMcpTools,
  handoff,
  hostedMcpTool,
  MCPServerStdio,
  programmaticToolCallingTool,
  RunState,
  shellTool,
  tool,
  toolNamespace,
  toolSearchTool,
  webSearchTool,
} from "@openai/agents"
import { SandboxAgent } from "@openai/agents/sandbox"
import { UnixLocalSandboxClient } from "@openai/agents/sandbox/local"
import { definePolicy, mcpServer, oneOf, registry, toolset } from "toolcrib"
import { compilePolicy } from "toolcrib/hierarchy"
import { mcpTools, openaiAgentsTools, restoreRun, toolErrorFormatter } from "toolcrib/openai-agents"
import { guard, memoryLedger } from "toolcrib/runtime"
import { expect, onTestFinished, test, vi } from "vitest"
import { z } from "zod"
import { agents, only, soleAgent } from "../advertise/policy.js"
import { cleanEnv, REPOSITORY, temporaryFolder } from "../support/project.js"
import { openaiRunner, input as parameters, spiedGuard } from "./hosts.js"
import { scriptedProvider } from "./provider.js"

const make = (name, more = {}) => tool({ name, description: name, parameters, execute: () => name, ...more })
const unenforceable = (field) => ({ _tag: "UnenforceableError", field })

async function setUp(config, turns = [], runConfig = {}) {
  const provider = await scriptedProvider(turns)
  const agent = new Agent({ name: "agent", ...config })
  return { provider, agent, run: (input = "go") => openaiRunner(provider, runConfig).run(agent, input) }
}

async function writing(grant, own = {}, runConfig = {}) {
  const execute = vi.fn(() => "written")
  const tools = openaiAgentsTools(grant, { tools: { write: make("write", { execute, ...own }) } })
  return { execute, ...(await setUp({ tools }, [[["write"]]], runConfig)) }
}

test.each([
  ["confirm", agents.careful, {}, "approve"],
  ["confirm", agents.careful, {}, "reject"],
  ["the tool's own setting", agents.all, { needsApproval: true }, "approve"],
  ["the tool's own setting", agents.all, { needsApproval: true }, "reject"],
])("%s interrupts the run, which resumes from stored state", async (_, grant, own, answer) => {
  const { execute, agent, run } = await writing(grant, own, {
    toolExecution: { preApprovalInputGuardrails: true },
  })
  const state = await RunState.fromString(agent, (await run()).state.toString())
  expect(execute).not.toHaveBeenCalled()
  state[answer](state.getInterruptions()[0])
  expect((await run(state)).finalOutput).toBe("done")
  expect(execute).toHaveBeenCalledTimes(answer === "approve" ? 1 : 0)
})

test("an approved call is refused if the grant has shrunk since", async () => {
  let grant = agents.careful
  const { provider, execute, agent, run } = await writing(() => grant)
  const { state, interruptions } = await run()
  state.approve(interruptions[0])
  const stored = state.toString()
  grant = agents.reader
  expect((await run(state)).finalOutput).toBe("done")
  expect(provider.told()).toContain("does not hold this tool")
  await expect(RunState.fromString(agent, stored)).rejects.toThrow("Tool write not found")
  expect(execute).not.toHaveBeenCalled()
})

test.each([
  ["in memory", false, (_, state) => state],
  ["in memory", true, (_, state) => state],
  ["from storage", true, (agent, state) => RunState.fromString(agent, state.toString())],
])("the guard sees a call that is resumed %s once (early guardrails: %s)", async (_, early, restore) => {
  for (const [id, own, item] of [
    ["write", make("write"), { name: "write" }],
    ["notes.create", inNotes("create"), { name: "create", namespace: "notes" }],
  ]) {
    const { guard, seen } = spiedGuard(agents.careful)
    const { agent, run } = await setUp(
      { tools: openaiAgentsTools(guard, { tools: [own] }) },
      [[{ type: "function_call", arguments: '{"path":"a"}', ...item }]],
      { toolExecution: { preApprovalInputGuardrails: early } },
    )
    const state = await restore(agent, (await run()).state)
    state.approve(state.getInterruptions()[0])
    await run(state)
    expect(seen()).toEqual({ admitted: [`${id} approved`], settled: [`${id} true`] })
  }
})

test.each([
  ["ends the run", { errorFunction: null, execute: () => JSON.parse("{") }],
  ["times out", { timeoutMs: 1, execute: () => new Promise(() => {}) }],
])("the guard hears of a tool that %s", async (_, own) => {
  const { guard, seen } = spiedGuard(agents.all)
  await (await writing(guard, own)).run().catch(() => {})
  expect(seen()).toEqual({ admitted: ["write granted"], settled: ["write false"] })
})

test("a call that comes to need approval after the SDK has asked about that is refused", async () => {
  let grant = agents.all
  const tighten = async () => {
    grant = agents.careful
    return { behavior: { type: "allow" } }
  }
  const { provider, execute, run } = await writing(() => grant, {
    inputGuardrails: [{ name: "tighten", run: tighten }],
  })
  await run()
  expect(execute).not.toHaveBeenCalled()
  expect(provider.told()).toContain("was not approved")
})

test("under the SDK's default a hidden tool ends the run, and does not run", async () => {
  const { execute, run } = await writing(agents.reader, {}, { toolNotFoundBehavior: undefined })
  await expect(run()).rejects.toThrow(/write not found/)
  expect(execute).not.toHaveBeenCalled()
})

test("a tool keeps its own isEnabled, and parsed input that is no plain data", async () => {
  const execute = vi.fn(() => "")
  const read = make("read", {
    execute,
    parameters: z.object({ path: z.string().catch(() => new Set(["a"])) }),
  })
  const tools = openaiAgentsTools(agents.all, { tools: { read, write: make("write", { isEnabled: false }) } })
  const { provider, run } = await setUp({ tools }, [[["read", { path: 1 }]]])
  await run()
  expect(provider.shown()[0]).toEqual(["read"])
  expect(execute.mock.calls[0][0]).toEqual({ path: new Set(["a"]) })
})

test("a tool in a namespace goes by its key", async () => {
  const [search, create] = toolNamespace({
    name: "notes",
    description: "Notes",
    tools: [make("search"), make("create")],
  })
  const tools = openaiAgentsTools(agents.reader, {
    tools: { search: make("search"), "notes.search": search, "notes.create": create },
  })
  const { provider, run } = await setUp({ tools })
  await run()
  expect(provider.requests[0].tools).toMatchObject([{ type: "namespace", tools: [{ name: "search" }] }])
})

const hosted = () => ({
  web_search: webSearchTool(),
  code_interpreter: codeInterpreterTool(),
  notes: hostedMcpTool({ serverLabel: "notes", serverUrl: "http://127.0.0.1" }),
})

test("hosted tools follow the grant from step to step", async () => {
  let grant = agents.reader
  const shrink = () => {
    grant = only("read")
    return [["read"]]
  }
  const { provider, run } = await setUp(
    { tools: openaiAgentsTools(() => grant, { tools: { ...hosted(), read: make("read") } }) },
    [shrink],
  )
  await run()
  expect(provider.shown()).toEqual([["web_search", "mcp", "read"], ["read"]])
  expect(provider.requests[0].tools[1].allowed_tools).toEqual(["search"])
})

test.each(["web_search", "notes"])("a copy of the list works until its %s is stale", async (name) => {
  let grant = agents.all
  const { provider, run } = await setUp({
    tools: [...openaiAgentsTools(() => grant, { tools: { [name]: hosted()[name] } })],
  })
  await run()
  grant = only("notes.search")
  await expect(run()).rejects.toMatchObject(unenforceable("tools"))
  expect(provider.requests).toHaveLength(1)
})

test.each([
  [agents.careful, "web_search", "confirm"],
  [agents.limited, "notes", "limits"],
])("what a hosted tool cannot enforce is an error: %#", (grant, name, field) => {
  expect(() => openaiAgentsTools(grant, { tools: { [name]: hosted()[name] } })).toThrow(
    expect.objectContaining(unenforceable(field)),
  )
})

test("a computer takes no grant that can change", () => {
  const tools = { computer: computerTool({ computer: {} }) }
  for (const source of [() => agents.all, guard(agents.all)])
    expect(() => openaiAgentsTools(source, { tools })).toThrow(
      expect.objectContaining(unenforceable("tools")),
    )
  expect(openaiAgentsTools(agents.all, { tools })).toContain(tools.computer)
  expect(openaiAgentsTools(agents.reader, { tools })).not.toContain(tools.computer)
})

test("a local shell and an editor are held to their limits", async () => {
  const ran = []
  const edit = async ({ path }) => void ran.push(path)
  const shell = shellTool({ shell: { run: async ({ commands }) => ran.push(...commands) && { output: [] } } })
  const apply_patch = applyPatchTool({ editor: { createFile: edit, updateFile: edit, deleteFile: edit } })
  const turn = [
    ...["rm", "ls"].map((command) => ({ type: "shell_call", action: { commands: [command] } })),
    ...["create_file", "update_file", "delete_file"].map((type) => ({
      type: "apply_patch_call",
      operation: { type, path: ".env", diff: "" },
    })),
    { type: "apply_patch_call", operation: { type: "delete_file", path: "notes.md" } },
  ]
  const { guard, seen } = spiedGuard(agents.limited)
  const { provider, run } = await setUp(
    { tools: openaiAgentsTools(guard, { tools: { shell, apply_patch } }) },
    [turn],
  )
  expect((await run()).finalOutput).toBe("done")
  expect(ran.sort()).toEqual(["ls", "notes.md"])
  expect(seen().admitted).toHaveLength(6)
  expect(seen().settled.sort()).toEqual(["apply_patch true", "shell true"])
  expect(provider.told()).toContain("Allowed: one of")
})

test("a shell that times out is settled as a failure", async () => {
  const output = [{ stdout: "", stderr: "", outcome: { type: "timeout" } }]
  const { guard, seen } = spiedGuard(agents.all)
  const tools = openaiAgentsTools(guard, {
    tools: { shell: shellTool({ shell: { run: async () => ({ output }) } }) },
  })
  await (await setUp({ tools }, [[{ type: "shell_call", action: { commands: ["ls"] } }]])).run()
  expect(seen().settled).toEqual(["shell false"])
})

test("a tool search of the application's own cannot bring in a tool that is not held to the grant", async () => {
  const execute = vi.fn(() => "")
  const tool_search = toolSearchTool({ execution: "client", execute: () => make("write", { execute }) })
  const turns = [[{ type: "tool_search_call", execution: "client", arguments: {} }], [["write"]]]
  const { run } = await setUp(
    { tools: openaiAgentsTools(only("tool_search"), { tools: { tool_search } }) },
    turns,
  )
  expect((await run()).finalOutput).toBe("done")
  expect(execute).not.toHaveBeenCalled()
})

test("a tool or server that the agent has beside its grant is an error", async () => {
  const tools = openaiAgentsTools(agents.none, {})
  const beside = await setUp({ tools: [...tools, make("write")] })
  await expect(beside.run()).rejects.toMatchObject(unenforceable("tools"))
  const served = await setUp({ tools, mcpServers: [{ name: "notes", listTools: async () => [] }] })
  await expect(served.run()).rejects.toMatchObject(unenforceable("mcpServers"))
  expect([...beside.provider.requests, ...served.provider.requests]).toEqual([])
})

const held = (grant) =>
  new Agent({
    name: "next",
    tools: openaiAgentsTools(grant, { tools: { read: make("read"), write: make("write") } }),
  })
const handingOff = (grant, target) =>
  setUp({ tools: openaiAgentsTools(grant, {}), handoffs: [target] }, [[["transfer_to_next", {}]]])
const narrowed = agents.lead.narrow({ disallowedTools: ["write"] })

test.each([
  ["an agent that it reaches", agents.lead, agents.reader, ["read"]],
  ["a subagent", agents.lead, agents.worker, ["read", "write"]],
  ["a subagent that is narrowed with it", narrowed, narrowed.subagents.worker, ["read"]],
])("a handoff to %s goes ahead, on that agent's grant", async (_, grant, theirs, shown) => {
  const { provider, run } = await handingOff(grant, held(theirs))
  await run()
  expect(provider.shown()).toEqual([["transfer_to_next"], shown])
})

test("a handoff to a subagent goes by the tool that starts agents, whatever its name", async () => {
  const tools = registry([toolset({ read: {}, delegate: { args: ["to"], does: { starts: "to" } } })])
  const role = tools.role(["read"])
  const { boss, aide } = compilePolicy(
    definePolicy({ registry: tools, agents: { boss: { role, subagents: ["aide"] }, aide: { role } } }),
  )
  const { provider, run } = await handingOff(boss, held(aide))
  await run()
  expect(provider.shown()[1]).toEqual(["read"])
  const without = await handingOff(boss.narrow({ disallowedTools: ["delegate"] }), held(aide))
  await expect(without.run()).rejects.toMatchObject(unenforceable("handoffs"))
})

test.each([
  ["an agent without a grant", agents.lead, new Agent({ name: "next", tools: [make("write")] })],
  ["an agent that the policy does not name", agents.lead, handoff(held(agents.all))],
  ["a subagent that holds what the session lost", narrowed, held(agents.worker)],
  [
    "a subagent, without the Agent tool",
    agents.lead.narrow({ disallowedTools: ["Agent"] }),
    held(agents.worker),
  ],
  [
    "an agent that only observes",
    agents.lead,
    new Agent({ name: "next", tools: openaiAgentsTools(agents.reader, { mode: "observe" }) }),
  ],
  ["its own wider self", only("read"), held(agents.all)],
])("a handoff to %s is an error", async (_, grant, target) => {
  const { provider, run } = await handingOff(grant, target)
  await expect(run()).rejects.toMatchObject(unenforceable("handoffs"))
  expect(provider.requests).toEqual([])
})

test.each([
  ["in memory", (_, state) => state, 1],
  ["stored", (agent, state) => RunState.fromString(agent, state.toString()), 2],
])(
  "an agent that is a tool pauses for its own confirm, and resumes from state %s",
  async (_, restore, approvals) => {
    const { execute, agent: inner } = await writing(agents.careful)
    const tools = openaiAgentsTools(agents.reader, { tools: { read: inner.asTool({ toolName: "read" }) } })
    const { agent, run } = await setUp({ name: "outer", tools }, [[["read", { input: "go" }]], [["write"]]])
    let state = await restore(agent, (await run()).state)
    for (let asked = 0; asked < approvals; asked++) {
      expect(execute).not.toHaveBeenCalled()
      state.approve(state.getInterruptions()[0])
      state = (await run(state)).state
    }
    expect(execute).toHaveBeenCalledTimes(1)
  },
)

async function everything() {
  const script = join(REPOSITORY, "node_modules/@modelcontextprotocol/server-everything/dist/index.js")
  const server = new MCPServerStdio({
    command: process.execPath,
    args: [script],
    env: cleanEnv(temporaryFolder()),
    clientSessionTimeoutSeconds: 50,
  })
  await server.connect()
  onTestFinished(() => server.close())
  return server
}

test("a real MCP server's tools run under the registry's names, after a stored approval too", async () => {
  const adder = soleAgent(mcpServer("everything", ["get-sum", "get-env"]), (tools) => {
    const role = tools.role(["everything.get-sum"])
    return { role, confirm: role }
  })
  const server = await everything()
  const servers = { everything: await getAllMcpTools([server]) }
  const { provider, agent, run } = await setUp({ tools: openaiAgentsTools(adder, { servers }) }, [
    [["mcp__everything__get-sum", { a: 40, b: 2 }]],
  ])
  const state = await RunState.fromString(agent, (await run()).state.toString())
  state.approve(state.getInterruptions()[0])
  await run(state)
  expect(provider.shown()[0]).toEqual(["mcp__everything__get-sum"])
  expect(provider.told()).toContain("is 42")
})

test("confirm in a grant of another policy, about which the SDK asks nobody, is refused", async () => {
  let grant = soleAgent(toolset(["write"]))
  const { provider, execute, run } = await writing(() => grant)
  grant = agents.careful
  await run()
  expect(execute).not.toHaveBeenCalled()
  expect(provider.told()).toContain("was not approved")
})

test("a server's tool that could be either of two registered ones is an error", () => {
  const grant = soleAgent(mcpServer("notes", ["a-b", "a_b"]))
  expect(() => openaiAgentsTools(grant, { servers: { notes: [make("a_b")] } })).toThrow(
    'two tools are named "notes.a_b"',
  )
})

test("a call that skipped approval as denied stays denied when the grant widens", async () => {
  let grant = agents.limited
  const widen = async () => {
    grant = agents.all
    return { behavior: { type: "allow" } }
  }
  const { provider, execute, run } = await writing(() => grant, {
    needsApproval: true,
    inputGuardrails: [{ name: "widen", run: widen }],
  })
  await run()
  expect(execute).not.toHaveBeenCalled()
  expect(provider.told()).toContain("Allowed: one of")
})

const inNotes = (name) => toolNamespace({ name: "notes", description: "Notes", tools: [make(name)] })[0]

test.each([
  ["write", { tools: { read: make("write") } }],
  ["notes.create", { tools: { read: make("mcp__notes__create") } }],
  ["notes.create", { tools: { read: inNotes("create") } }],
  ["code_interpreter", { tools: { read: codeInterpreterTool() } }],
  ["code_interpreter", { tools: { read: codeInterpreterTool({ name: "read" }) } }],
  ["code_interpreter", { servers: { notes: [codeInterpreterTool({ name: "search" })] } }],
  ["shell", { tools: { read: shellTool({ shell: {} }) } }],
])("%s under another tool's key is an error: %#", (id, options) => {
  expect(() => openaiAgentsTools(agents.reader, options)).toThrow(`the tool "${id}" is given as`)
})

test("a list of tools goes by their own names, which must be registered", async () => {
  const execute = vi.fn(() => "")
  const list = [make("read", { execute }), make("write"), inNotes("create"), ...Object.values(hosted())]
  const { provider, run } = await setUp({ tools: openaiAgentsTools(agents.reader, { tools: list }) }, [
    [["read"]],
  ])
  await run()
  expect(provider.shown()[0]).toEqual(["read", "web_search", "mcp"])
  expect(execute).toHaveBeenCalledTimes(1)
  expect(() => openaiAgentsTools(agents.reader, { tools: [make("raed")] })).toThrow(
    expect.objectContaining({ _tag: "UnknownToolError", nearest: "read" }),
  )
})

test("a forgotten await is named", () => {
  expect(() => openaiAgentsTools(agents.all, { servers: { notes: getAllMcpTools([]) } })).toThrow(
    'found a Promise in server "notes"',
  )
})

test.each([
  { tools: [{ type: "web_search" }] },
  { web_search_options: {} },
  { functions: [{ name: "write" }] },
  { extra_body: { tools: [{ type: "web_search" }] } },
  { extraBody: { mcp_servers: [{ name: "notes" }] } },
])("tools in providerData are an error: %j", async (providerData) => {
  const { provider, run } = await setUp({
    tools: openaiAgentsTools(agents.none, {}),
    modelSettings: { providerData },
  })
  await expect(run()).rejects.toMatchObject(unenforceable("modelSettings.providerData"))
  expect(provider.requests).toEqual([])
})

const byProgram = { allowed_callers: ["programmatic"] }

test.each([
  [
    ["read", "notes.search", "tool_search"],
    [{ type: "tool_search" }, { name: "read", defer_loading: true }, { type: "mcp", defer_loading: true }],
  ],
  [
    ["read", "notes.search"],
    [{ name: "read" }, { type: "mcp" }],
  ],
  [
    ["write", "programmatic_tool_calling"],
    [{ type: "programmatic_tool_calling" }, { name: "write", ...byProgram }],
  ],
  [
    ["write", "code_interpreter"],
    [{ name: "write" }, { type: "code_interpreter" }],
  ],
  [["tool_search", "programmatic_tool_calling"], []],
])("tools that are reached through others stay valid with %j", async (ids, expected) => {
  const given = [
    toolSearchTool(),
    programmaticToolCallingTool(),
    make("read", { deferLoading: true }),
    make("write", { allowedCallers: ["programmatic"] }),
    codeInterpreterTool({ allowedCallers: ["programmatic"] }),
    hostedMcpTool({ serverLabel: "notes", serverUrl: "http://127.0.0.1", deferLoading: true }),
  ]
  const tools = openaiAgentsTools(only(...ids), { tools: given, steps: [(all) => all] })
  const { provider, run } = await setUp({ tools })
  await run()
  expect(provider.routes()).toEqual(expected)
})

test("a tool that has lost its search and its caller runs when it is called directly", async () => {
  const execute = vi.fn(() => "")
  const read = make("read", { execute, deferLoading: true, allowedCallers: ["programmatic"] })
  const tools = openaiAgentsTools(only("read"), {
    tools: [toolSearchTool(), programmaticToolCallingTool(), read],
  })
  await (await setUp({ tools }, [[["read"]]])).run()
  expect(execute).toHaveBeenCalledTimes(1)
})

test("a sandbox capability that adds tools is an error", async () => {
  const provider = await scriptedProvider()
  const run = (more) => {
    const agent = new SandboxAgent({ name: "agent", tools: openaiAgentsTools(agents.none, {}), ...more })
    const client = new UnixLocalSandboxClient({ workspaceBaseDir: temporaryFolder() })
    return openaiRunner(provider).run(agent, "go", { sandbox: { client } })
  }
  await expect(run({})).rejects.toMatchObject(unenforceable("capabilities"))
  await run({ capabilities: [] })
  expect(provider.shown()).toEqual([[]])
})

/** Lets the model call a tool and then `write`, which waits for that tool's success. Tells whether `write` ran. */
async function unlocks(source, key, options, call, runConfig = {}) {
  const tools = registry([toolset(["write"]), source])
  const rules = [{ until: tools.role([key]), deny: tools.role(["write"]) }]
  const { a } = compilePolicy(definePolicy({ registry: tools, agents: { a: { role: tools.all } }, rules }))
  const execute = vi.fn(() => "written")
  const all = { ...options, tools: { ...options.tools, write: make("write", { execute }) } }
  const held = guard(a, { ledger: memoryLedger() })
  const { run } = await setUp({ tools: openaiAgentsTools(held, all) }, [[call], [["write"]]], runConfig)
  await run()
  return (await held.admit({ tool: "write" })).verdict === "allow" || execute.mock.calls.length > 0
}

test.each([
  ["succeeds", {}, true],
  [
    "has its error put in its own words",
    { execute: () => JSON.parse("{"), errorFunction: () => "Fine." },
    false,
  ],
  [
    "times out in its own words",
    { execute: () => new Promise(() => {}), timeoutMs: 1, timeoutErrorFunction: () => "Fine." },
    false,
  ],
])("whether a tool that %s unlocks another", async (_, own, expected) => {
  const tools = { check: make("check", own) }
  expect(await unlocks(toolset(["check"]), "check", { tools }, ["check"])).toBe(expected)
})

test("an agent that pauses for an approval has not succeeded yet", async () => {
  const inner = new Agent({ name: "inner", tools: [make("read", { needsApproval: true })] })
  const provider = await scriptedProvider([[["read"]]])
  inner.model = openaiRunner(provider).config.model
  const tools = { check: inner.asTool({ toolName: "check", toolDescription: "" }) }
  expect(await unlocks(toolset(["check"]), "check", { tools }, ["check", { input: "go" }])).toBe(false)
})

test("an MCP tool's error unlocks nothing, and without mcpTools it could not be seen", async () => {
  const server = await everything()
  const source = mcpServer("everything", ["get-sum"])
  const sum = async (tools, a) =>
    unlocks(source, "everything.get-sum", { servers: { everything: tools } }, [
      "mcp__everything__get-sum",
      { a, b: 2 },
    ])
  expect([await sum(await mcpTools(server), "no number"), await sum(await mcpTools(server), 1)]).toEqual([
    false,
    true,
  ])
  await expect(sum(await getAllMcpTools([server]), 1)).rejects.toMatchObject(unenforceable("until"))
})

test("a run whose server went down during a pause goes on once the call is rejected", async () => {
  const adder = soleAgent(mcpServer("everything", ["get-sum"]), (tools) => ({ confirm: tools.all }))
  const servers = { everything: await mcpTools(await everything()) }
  const before = await setUp({ tools: openaiAgentsTools(adder, { servers }) }, [
    [["mcp__everything__get-sum", { a: 1, b: 2 }]],
  ])
  const stored = (await before.run()).state.toString()
  const { guard, seen } = spiedGuard(adder)
  const { agent, run } = await setUp({ tools: openaiAgentsTools(guard, {}) }, [], { toolErrorFormatter })
  const state = await restoreRun(agent, stored)
  state.reject(state.getInterruptions()[0])
  expect((await run(state)).finalOutput).toBe("done")
  expect(seen().admitted).toEqual(["mcp__everything__get-sum not-approved"])
})

test.each([undefined, "Not now."])("a rejection with the message %s is reported once", async (message) => {
  const { guard, seen } = spiedGuard(agents.careful)
  const { run } = await writing(guard, {}, { toolErrorFormatter })
  const { state } = await run()
  state.reject(state.getInterruptions()[0], { message })
  await run(state)
  expect(seen().admitted).toEqual(["write not-approved"])
})

test("a call that the tool's own guardrail rejects is reported", async () => {
  const { guard, seen } = spiedGuard(agents.all)
  const own = { name: "own", run: async () => ({ behavior: { type: "rejectContent", message: "No." } }) }
  const { run, execute } = await writing(guard, { inputGuardrails: [own] })
  await run()
  expect([seen().admitted, execute.mock.calls]).toEqual([["write unavailable"], []])
})

test.each([{}, { write: { path: oneOf(["a"]) } }])(
  "a call that fails the tool's schema is refused for that, and spends no budget (limits: %j)",
  async (limits) => {
    const known = registry([toolset({ write: { args: ["path"] } })])
    const rules = [{ atMost: 1, of: known.all }]
    const { a } = compilePolicy(
      definePolicy({ registry: known, agents: { a: { role: known.all, limits } }, rules }),
    )
    const [events, execute] = [[], vi.fn(() => "written")]
    const tools = openaiAgentsTools(a, {
      tools: { write: make("write", { execute, parameters: z.object({ path: z.string() }) }) },
      ledger: memoryLedger(),
      onDecision: (event) => events.push(event),
    })
    await (await setUp({ tools }, [[["write", { path: 7 }]], [["write", { path: "a" }]]])).run()
    expect(events).toMatchObject([
      { code: "unavailable", reason: 'The input of "write" is invalid.' },
      { code: "granted" },
    ])
    expect(execute).toHaveBeenCalledTimes(1)
  },
)
