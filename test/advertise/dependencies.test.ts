import { advertiser, grantedTo } from "toolcrib/advertise"
import { expect, test } from "vitest"
import { agents, only } from "./policy.js"

const keeping = (ids, options) => advertiser(agents, [grantedTo(only(...ids))], options)
const deferred = { defer_loading: true }
const read = { type: "function", name: "read" }
const search = { type: "tool_search" }
const program = { type: "programmatic_tool_calling" }
const notes = (...tools) => ({ type: "namespace", name: "notes", tools })
const member = { type: "function", name: "search" }
const hosted = { type: "mcp", server_label: "notes", allowed_tools: ["search"] }

test.each([
  [["read"], [search, { ...read, ...deferred }], [read]],
  [
    ["notes.search"],
    [search, notes({ ...member, ...deferred }), { ...hosted, ...deferred }],
    [notes(member), hosted],
  ],
  [["read"], [program, { ...read, allowed_callers: ["programmatic"] }], [read]],
  [
    ["read"],
    [program, { ...read, allowed_callers: ["direct", "programmatic"] }],
    [{ ...read, allowed_callers: ["direct"] }],
  ],
  [["read", "tool_search"], [search, read, notes({ ...member, ...deferred })], [read]],
  [
    ["read", "programmatic_tool_calling"],
    [program, read, { ...hosted, allowed_callers: ["programmatic"] }],
    [read],
  ],
  [
    ["tool_search"],
    [
      { ...search, execution: "client" },
      { ...read, ...deferred },
    ],
    [{ ...search, execution: "client" }],
  ],
  [
    ["read", "tool_search"],
    [search, program, { ...read, ...deferred }],
    [search, { ...read, ...deferred }],
  ],
])("a Responses request stays valid with %j: %#", (ids, tools, expected) => {
  const given = structuredClone(tools)
  expect(keeping(ids).openaiResponses({ tools }).tools).toEqual(expected)
  expect(tools).toEqual(given)
})

test("a deferred tool in the input loses its search too", () => {
  const input = (tool) => [{ type: "additional_tools", tools: [tool] }]
  const request = { tools: [search], input: input({ ...read, ...deferred }) }
  expect(keeping(["read"]).openaiResponses(request)).toEqual({ input: input(read) })
})

test("a tool that nothing is reached through any more is reported, and cannot be forced", () => {
  const reports = []
  const { openaiResponses } = keeping(["programmatic_tool_calling"], {
    onRemove: (all) => reports.push(...all),
  })
  const tools = [program, { ...read, allowed_callers: ["programmatic"] }]
  expect(() => openaiResponses({ tools, tool_choice: program })).toThrow("forces a call")
  expect(reports.map(({ cause }) => cause)).toEqual(["unused", "not-granted"])
})

const regex = { type: "tool_search_tool_regex_20251119", name: "tool_search_tool_regex" }
const cache_control = { type: "ephemeral" }
const code = { type: "code_execution_20260120", name: "code_execution" }
const byCode = { name: "read", allowed_callers: [code.type] }
const toolset = (more) => ({
  type: "mcp_toolset",
  mcp_server_name: "notes",
  default_config: { enabled: false, ...more },
  configs: { search: { enabled: true, ...more } },
})

test.each([
  [
    ["read", "write"],
    [regex, { name: "write" }, { name: "read", ...deferred }],
    [{ name: "write" }, { name: "read" }],
  ],
  [["notes.search"], [regex, toolset(deferred)], [toolset()]],
  [["read"], [{ name: "search" }, { name: "read", ...deferred }], [{ name: "read" }]],
  [["notes.search"], [{ name: "search" }, toolset(deferred)], [toolset()]],
  [
    ["read", "write"],
    [{ name: "search" }, { name: "read", ...deferred }, { name: "write" }],
    [{ name: "read" }, { name: "write" }],
  ],
  [
    ["read", "tool_search_tool_regex"],
    [regex, { name: "read", ...deferred }, { name: "write", cache_control }],
    [
      { ...regex, cache_control },
      { name: "read", ...deferred },
    ],
  ],
  [
    ["search", "read"],
    [{ name: "search" }, { name: "write", ...deferred }, { name: "read", ...deferred }],
    [{ name: "search" }, { name: "read", ...deferred }],
  ],
  [["read"], [code, byCode], [{ name: "read" }]],
  [
    ["read", "code_execution"],
    [regex, code, byCode],
    [code, byCode],
  ],
  [
    ["code_execution", "tool_search_tool_regex"],
    [regex, code, { ...byCode, ...deferred }],
    [regex, code],
  ],
])("an Anthropic request stays valid with %j: %#", (ids, tools, expected) => {
  expect(keeping(ids).anthropic({ tools }).tools).toEqual(expected)
})
