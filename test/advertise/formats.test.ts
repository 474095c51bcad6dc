import { zodFunction } from "openai/helpers/zod"
import { claudeCode } from "toolcrib"
import { advertiser, grantedTo, rewrite } from "toolcrib/advertise"
import { describe, expect, test } from "vitest"
import { z } from "zod"
import { agents, only, soleAgent } from "./policy.js"

const advertise = (format, request, grant = agents.reader) => {
  const before = structuredClone(request)
  const result = advertiser(agents, [grantedTo(grant)])[format](request)
  expect(request).toStrictEqual(before)
  return result
}

const cache_control = { type: "ephemeral" }
const chat = (name) => ({ type: "function", function: { name } })
const chatAllowed = (mode, ...names) => ({
  type: "allowed_tools",
  allowed_tools: { mode, tools: names.map(chat) },
})
const flat = (name) => ({ type: "function", name })
const allowed = (mode, ...tools) => ({ type: "allowed_tools", mode, tools })
const namespace = (name, ...names) => ({ type: "namespace", name, tools: names.map(flat) })
const mcp = (more = {}) => ({ type: "mcp", server_label: "notes", ...more })
const update = (tools, more = {}) => ({ type: "configuration_update", tools, ...more })
const named = (name, more = {}) => ({ name, ...more })
const toolset = (more = {}) => ({ type: "mcp_toolset", mcp_server_name: "notes", ...more })
const restricted = toolset({ default_config: { enabled: false }, configs: { search: { enabled: true } } })
const said = (...content) => ({ messages: [{ role: "system", content }] })
const addition = (tool) => ({ type: "tool_addition", tool })
const removal = (name) => ({ type: "tool_removal", tool: { type: "tool_reference", name } })
const defined = (definition) => addition({ type: "tool_definition", definition })
const references = (...names) => names.map((tool_name) => ({ type: "tool_reference", tool_name }))
const searched = (...names) => ({
  type: "tool_search_tool_result",
  content: { tool_references: references(...names) },
})
const declared = (...names) => ({ functionDeclarations: names.map((name) => ({ name })) })
const calling = (mode, ...allowedFunctionNames) => ({ functionCallingConfig: { mode, allowedFunctionNames } })
const snake = (...names) => ({ function_declarations: names.map((name) => ({ name })) })
const snakeCalling = (...allowed_function_names) => ({
  function_calling_config: { mode: "any", allowed_function_names },
})
const batch = (...all) => ({ requests: all.map((params, at) => ({ custom_id: `${at}`, params })) })

// What agents.reader leaves of a request: it holds read, notes.search, web_search and googleSearch.
const CASES = {
  openaiChat: [
    [
      "custom tools",
      { tools: ["read", "write"].map((name) => ({ type: "custom", custom: { name } })) },
      { tools: [{ type: "custom", custom: { name: "read" } }] },
    ],
    [
      "legacy functions",
      { functions: [named("write"), named("read")], function_call: named("read") },
      { functions: [named("read")], function_call: named("read") },
    ],
    ["no legacy function left", { functions: [named("write")], function_call: "auto" }, {}],
    [
      "nothing left",
      { tools: [chat("write")], tool_choice: "required", parallel_tool_calls: true, n: 1 },
      { n: 1 },
    ],
    ["a list that was empty before", { tools: [] }, { tools: [] }],
    ["granted web search", { web_search_options: {} }, { web_search_options: {} }],
    [
      "entries that are no tools",
      { tools: [null, 1, "read", {}, { type: "new" }, named("read"), chat("constructor")] },
      {},
    ],
    [
      "an allowed_tools choice",
      { tools: [chat("read")], tool_choice: chatAllowed("required", "read", "write") },
      { tools: [chat("read")], tool_choice: chatAllowed("required", "read") },
    ],
    [
      "an allowed_tools choice with none left",
      { tools: [chat("read")], tool_choice: chatAllowed("auto", "write") },
      { tools: [chat("read")], tool_choice: "none" },
    ],
  ],
  openaiResponses: [
    [
      "provider-run tools, dated or not",
      {
        tools: [
          { type: "web_search_2025_08_26" },
          { type: "code_interpreter" },
          { type: "web_search_preview" },
        ],
      },
      { tools: [{ type: "web_search_2025_08_26" }] },
    ],
    [
      "namespaces",
      {
        tools: [
          namespace("notes", "search", "create"),
          namespace("mcp__notes", "search"),
          namespace("other", "read"),
          namespace("notes"),
        ],
      },
      { tools: [namespace("notes", "search"), namespace("mcp__notes", "search")] },
    ],
    [
      "a namespace's member of another kind",
      { tools: [{ type: "namespace", name: "notes", tools: [mcp({ name: "search" })] }] },
      {},
    ],
    [
      "hosted MCP",
      { tools: [mcp(), mcp({ server_label: "other" })] },
      { tools: [mcp({ allowed_tools: ["search"] })] },
    ],
    [
      "hosted MCP's own list",
      { tools: [mcp({ allowed_tools: ["create"] }), mcp({ allowed_tools: [] })] },
      {},
    ],
    [
      "hosted MCP's own filter",
      { tools: [mcp({ allowed_tools: { read_only: true } })] },
      { tools: [mcp({ allowed_tools: { read_only: true, tool_names: ["search"] } })] },
    ],
    [
      "tools in the input",
      {
        input: [
          { type: "additional_tools", tools: [flat("read"), flat("write")] },
          { type: "additional_tools", tools: [flat("write")] },
          { type: "tool_search_output", tools: [flat("write")] },
        ],
      },
      {
        input: [
          { type: "additional_tools", tools: [flat("read")] },
          { type: "tool_search_output", tools: [] },
        ],
      },
    ],
    [
      "a server's listing",
      { input: [{ type: "mcp_list_tools", server_label: "notes", tools: [named("search"), named("read")] }] },
      { input: [{ type: "mcp_list_tools", server_label: "notes", tools: [named("search")] }] },
    ],
    [
      "an update that adds",
      {
        input: [
          update({
            add: [
              { definition: flat("write") },
              { reference: flat("read") },
              { reference: flat("write") },
              { reference: namespace("notes") },
            ],
          }),
        ],
      },
      { input: [update({ add: [{ reference: flat("read") }] })] },
    ],
    [
      "an update that selects a server",
      { input: [update({ replace: [{ reference: mcp() }] })] },
      { input: [update({ replace: [{ reference: mcp({ name: "search" }) }] })] },
    ],
    [
      "an update with nothing left",
      {
        input: [
          update({ replace: [{ definition: flat("write") }] }),
          update({ add: [{ definition: flat("write") }] }),
          update({ add: [] }, { text: {} }),
        ],
      },
      { input: [update({ replace: [] }), { type: "configuration_update", text: {} }] },
    ],
    [
      "an update that removes",
      { tools: [flat("write")], input: [update({ remove: [flat("write"), flat("search")] })] },
      { input: [update({ remove: [flat("search")] })] },
    ],
    [
      "a choice when only the input has tools left",
      {
        tools: [flat("write")],
        input: [{ type: "additional_tools", tools: [flat("read")] }],
        tool_choice: "required",
      },
      { input: [{ type: "additional_tools", tools: [flat("read")] }], tool_choice: "required" },
    ],
    ["nothing left", { tools: [flat("write")], tool_choice: "required", parallel_tool_calls: true }, {}],
    ["an empty namespace", { tools: [namespace("notes")], tool_choice: "auto" }, {}],
    ["a stored prompt", { prompt: { id: "p" }, tools: [flat("write")] }, { prompt: { id: "p" }, tools: [] }],
    [
      "an allowed_tools choice",
      { tools: [flat("read")], tool_choice: allowed("auto", flat("read"), flat("write"), mcp()) },
      { tools: [flat("read")], tool_choice: allowed("auto", flat("read")) },
    ],
    [
      "a forced server",
      { tools: [mcp()], tool_choice: mcp() },
      { tools: [mcp({ allowed_tools: ["search"] })], tool_choice: mcp() },
    ],
  ],
  anthropic: [
    [
      "Anthropic's own tools",
      {
        tools: [
          named("web_search", { type: "web_search_20250305" }),
          named("bash", { type: "bash_20250124" }),
          { type: "browser_toolset_20260801" },
        ],
      },
      { tools: [named("web_search", { type: "web_search_20250305" })] },
    ],
    [
      "a breakpoint on a removed tool",
      { tools: [named("read"), named("mcp__notes__search"), named("write", { cache_control })] },
      { tools: [named("read"), named("mcp__notes__search", { cache_control })] },
    ],
    [
      "a breakpoint after a tool that is deferred no longer",
      {
        tools: [
          named("read"),
          named("notes.search", { defer_loading: true }),
          named("write", { cache_control }),
        ],
      },
      { tools: [named("read"), named("notes.search", { cache_control })] },
    ],
    [
      "a breakpoint after another",
      { tools: [named("read", { cache_control: { ttl: "1h" } }), named("write", { cache_control })] },
      { tools: [named("read", { cache_control: { ttl: "1h" } })] },
    ],
    ["nothing left", { tools: [named("write", { cache_control })], tool_choice: { type: "any" } }, {}],
    [
      "a batch, in which each request stands alone",
      batch(...["write", "read"].map((name) => ({ tools: [named(name)], tool_choice: { type: "any" } }))),
      batch({}, { tools: [named("read")], tool_choice: { type: "any" } }),
    ],
    [
      "a continued thread",
      { thread: { type: "continue" }, tools: [named("write")] },
      { thread: { type: "continue" }, tools: [] },
    ],
    [
      "hosted MCP",
      {
        mcp_servers: [named("notes"), named("other")],
        tools: [toolset({ configs: { create: { enabled: true } } }), toolset({ mcp_server_name: "other" })],
      },
      { mcp_servers: [named("notes")], tools: [restricted] },
    ],
    [
      "a toolset that disables the granted tool",
      { mcp_servers: [named("notes")], tools: [toolset({ configs: { search: { enabled: false } } })] },
      {},
    ],
    ["a toolset that is off by default", { tools: [toolset({ default_config: { enabled: false } })] }, {}],
    [
      "a pinned listing",
      { tools: [toolset({ tools: [named("search"), named("create")] })] },
      { tools: [{ ...restricted, tools: [named("search")] }] },
    ],
    [
      "the older hosted MCP",
      { mcp_servers: [named("notes"), named("other")] },
      { mcp_servers: [named("notes", { tool_configuration: { allowed_tools: ["search"] } })] },
    ],
    [
      "an older server that is off",
      { mcp_servers: [named("notes", { tool_configuration: { enabled: false } })] },
      {},
    ],
    [
      "definitions in messages",
      said(defined(named("write")), defined(named("read")), defined(toolset())),
      said(defined(named("read")), defined(restricted)),
    ],
    [
      "references in messages",
      said(
        addition(named("write", { type: "tool_reference" })),
        addition({ type: "mcp_tool_reference", server_name: "notes", name: "create" }),
        addition({ type: "mcp_toolset_reference", server_name: "notes" }),
      ),
      { messages: [] },
    ],
    [
      "removals in messages",
      { tools: [named("write")], ...said(removal("write"), removal("search")) },
      said(removal("search")),
    ],
    [
      "search results",
      said({ type: "tool_result", content: references("read", "write") }, searched("read", "write")),
      said({ type: "tool_result", content: references("read") }, searched("read")),
    ],
    [
      "a compaction",
      said({ type: "compaction", tool_changes: [defined(named("write"))] }),
      said({ type: "compaction", tool_changes: [] }),
    ],
    [
      "a server's listing",
      said({ type: "mcp_tool_listing", mcp_server_name: "notes", tools: [named("search"), named("create")] }),
      said({ type: "mcp_tool_listing", mcp_server_name: "notes", tools: [named("search")] }),
    ],
  ],
  gemini: [
    [
      "an entry with several keys",
      {
        config: {
          tools: [{ ...declared("read", "write"), googleSearch: {}, urlContext: {} }, declared("write")],
        },
      },
      { config: { tools: [{ ...declared("read"), googleSearch: {} }] } },
    ],
    ["MCP servers", { config: { tools: [{ mcpServers: [named("notes")] }] } }, { config: {} }],
    ["nothing left", { config: { tools: [declared("write")], toolConfig: calling("ANY") } }, { config: {} }],
    [
      "snake case",
      {
        tools: [snake("read", "write"), { google_search: {}, url_context: {} }],
        tool_config: snakeCalling("read", "write"),
      },
      { tools: [snake("read"), { google_search: {} }], tool_config: snakeCalling("read") },
    ],
    ["a REST body", { tools: [declared("read", "write")] }, { tools: [declared("read")] }],
    [
      "allowed names",
      { config: { tools: [declared("read", "write")], toolConfig: calling("ANY", "read", "write") } },
      { config: { tools: [declared("read")], toolConfig: calling("ANY", "read") } },
    ],
    [
      "no allowed name left",
      { config: { tools: [declared("read", "write")], toolConfig: calling("VALIDATED", "write") } },
      { config: { tools: [declared("read")], toolConfig: { functionCallingConfig: { mode: "NONE" } } } },
    ],
    [
      "no function left",
      {
        config: {
          tools: [declared("write"), { googleSearch: {} }],
          toolConfig: { ...calling("AUTO"), retrievalConfig: {} },
        },
      },
      { config: { tools: [{ googleSearch: {} }], toolConfig: { retrievalConfig: {} } } },
    ],
  ],
}

describe.each(Object.entries(CASES))("%s", (format, cases) => {
  test.each(cases)("%s", (_, request, expected) => {
    expect(advertise(format, request)).toStrictEqual(expected)
  })

  test("a request without tools passes as it is", () => {
    const request = {
      model: "m",
      input: "hi",
      tool_choice: "none",
      messages: [{ role: "user", content: [{ type: "text" }] }],
      config: { seed: 1 },
    }
    const result = advertise(format, request)
    expect(JSON.stringify(result)).toBe(JSON.stringify(request))
    expect(result).not.toBe(request)
  })
})

test("web_search_options goes with web_search", () => {
  expect(advertise("openaiChat", { web_search_options: {} }, agents.none)).toStrictEqual({})
})

test("a reference does not widen the allowlist that the request gives a server", () => {
  const request = {
    tools: [mcp({ allowed_tools: ["search"] })],
    input: [update({ add: [{ reference: mcp() }] })],
  }
  expect(advertise("openaiResponses", request, agents.all).input).toEqual([
    update({ add: [{ reference: mcp({ name: "search" }) }] }),
  ])
})

test.each([
  ["only", { type: "only", tools: [named("read")] }],
  ["except", { type: "none" }],
])("web_fetch's %s list names no removed tool, and lets no more in", (type, expected) => {
  const fetch = named("web_fetch", {
    type: "web_fetch_20260318",
    url_sources: { client_tool_results: { type, tools: [named("read"), named("write")] } },
  })
  const { tools } = advertise(
    "anthropic",
    { tools: [fetch, named("read"), named("write")] },
    only("web_fetch", "read"),
  )
  expect(tools[0].url_sources.client_tool_results).toEqual(expected)
})

test("Gemini's CallableTool is removed, and the caller learns what to do", () => {
  const reports = []
  const callable = { tool: async () => declared("read"), callTool: async () => [] }
  const { gemini } = advertiser(agents, [grantedTo(agents.all)], {
    onRemove: (removals) => reports.push(...removals),
  })
  expect(gemini({ config: { tools: [callable] } })).toEqual({ config: {} })
  expect(reports).toMatchObject([
    { cause: "unrestrictable", message: expect.stringContaining("callable.tool()") },
  ])
})

test.each([
  ["openaiChat", { tools: [chat("read"), chat("write")], tool_choice: chat("write") }],
  ["openaiChat", { tools: [chat("write")], tool_choice: chatAllowed("required", "write") }],
  ["openaiChat", { functions: [named("write")], function_call: named("write") }],
  ["openaiResponses", { tools: [flat("write")], tool_choice: flat("write") }],
  ["openaiResponses", { tools: [{ type: "code_interpreter" }], tool_choice: { type: "code_interpreter" } }],
  ["openaiResponses", { tools: [mcp()], tool_choice: mcp({ name: "create" }) }],
  ["openaiResponses", { tools: [flat("write")], tool_choice: allowed("required", flat("write")) }],
  ["anthropic", { tools: [named("write")], tool_choice: named("write", { type: "tool" }) }],
  ["gemini", { config: { tools: [declared("read", "write")], toolConfig: calling("ANY", "write") } }],
  ["gemini", { tools: [snake("read", "write")], tool_config: snakeCalling("write") }],
  ["gemini", { config: { tools: [declared("write"), { googleSearch: {} }], toolConfig: calling("ANY") } }],
  ["openaiChat", { tools: [chat("write")], web_search_options: {}, tool_choice: "required" }],
  ["anthropic", batch({ tools: [named("write")], tool_choice: named("write", { type: "tool" }) })],
])("forcing a denied tool is an error: %s %#", (format, request) => {
  expect(() => advertise(format, request)).toThrow(expect.objectContaining({ _tag: "ForcedToolError" }))
})

describe.each([
  ["confirm", agents.careful],
  ["limits", agents.limited],
])("%s", (field, grant) => {
  test.each([
    ["openaiChat", { web_search_options: {} }],
    ["openaiResponses", { tools: [{ type: "web_search" }] }],
    ["openaiResponses", { tools: [flat("web_search"), { type: "web_search" }] }],
    ["openaiResponses", { tools: [{ type: "shell", environment: { type: "container_auto" } }] }],
    ["openaiResponses", { tools: [mcp({ require_approval: "never" })] }],
    ["anthropic", { tools: [named("web_search", { type: "web_search_20250305" })] }],
    ["anthropic", { tools: [toolset()] }],
    ["anthropic", { tools: [toolset({ tools: [named("create")] })] }],
    ["anthropic", { mcp_servers: [named("notes")] }],
  ])("on a tool that the provider runs is an error: %s %#", (format, request) => {
    expect(() => advertise(format, request, grant)).toThrow(
      expect.objectContaining({ _tag: "UnenforceableError", field }),
    )
  })

  test("on a Gemini tool that the provider runs is an error", () => {
    const { gemini } = advertiser(agents, [grantedTo(grant)], { names: { googleSearch: "web_search" } })
    expect(() => gemini({ config: { tools: [{ googleSearch: {} }] } })).toThrow(
      expect.objectContaining({ field }),
    )
  })

  test.each([
    ["openaiResponses", { type: "shell" }],
    ["openaiResponses", mcp({ require_approval: "always", allowed_tools: ["create"] })],
    ["openaiResponses", mcp({ allowed_tools: ["search"] })],
    ["anthropic", named("bash", { type: "bash_20250124" })],
  ])("is no obstacle where the application sees each such call: %s %#", (format, tool) => {
    expect(advertise(format, { tools: [tool] }, grant)).toEqual({ tools: [tool] })
  })
})

test("a rewrite keeps the order of fields, unknown ones, and the OpenAI SDK's parser", () => {
  const { openaiChat, anthropic } = advertiser(agents, [
    grantedTo(agents.all),
    rewrite("read", { description: "New." }),
  ])
  const request = { a: 1, tools: [{ x: 1, description: "Old.", name: "read", y: 2 }], z: 3 }
  expect(JSON.stringify(anthropic(request))).toBe(JSON.stringify(request).replace("Old.", "New."))
  const [tool] = openaiChat({
    tools: [zodFunction({ name: "read", parameters: z.object({ n: z.number() }) })],
  }).tools
  expect([tool.function.description, tool.$parseRaw('{"n":1}')]).toEqual(["New.", { n: 1 }])
})

test("Gemini's MCP servers are removed even under a granted name", () => {
  const { gemini } = advertiser(agents, [grantedTo(agents.all)], { names: { mcpServers: "notes.search" } })
  expect(gemini({ tools: [{ mcpServers: [named("notes")] }] })).toEqual({})
})

test("files on a tool that the provider runs is an error", () => {
  const sole = soleAgent(claudeCode, (tools) => ({
    role: tools.role(["Read"]),
    files: { read: ["docs/**"] },
  }))
  const { openaiResponses } = advertiser({ sole }, [grantedTo(sole)], { names: { file_search: "Read" } })
  expect(() => openaiResponses({ tools: [{ type: "file_search" }] })).toThrow(
    expect.objectContaining({ field: "files" }),
  )
})

test.each([
  ["gemini", { toolConfig: calling("ANY", "read"), tool_config: snakeCalling("write") }, 'only "toolConfig"'],
  ["anthropic", { requests: {} }, "in requests"],
  ["anthropic", batch("{}"), "in a batch's params"],
])("a request that cannot be read is an error: %s %#", (format, request, text) => {
  expect(() => advertise(format, request)).toThrow(
    expect.objectContaining({ _tag: "InvalidRequestError", message: expect.stringContaining(text) }),
  )
})

test("a schema in snake case is rewritten in place", () => {
  const { gemini } = advertiser(agents, [
    grantedTo(agents.all),
    rewrite("read", { schema: { type: "object" } }),
  ])
  const request = (schema) => ({
    tools: [{ function_declarations: [named("read", { parameters_json_schema: schema })] }],
  })
  expect(gemini(request({}))).toEqual(request({ type: "object" }))
})
