import { commands } from "toolcrib"
import { claudeOptions } from "toolcrib/claude"
import { openSession } from "toolcrib/hierarchy"
import { probeClaude } from "toolcrib/testing"
import { describe, expect, test } from "vitest"
import { bash, inMode, MODES, read, start } from "../support/claude.js"
import { grantsOf, thrown, tools } from "../support/grants.js"

const none = tools.role([])
const agents = grantsOf({
  coordinator: { role: none, subagents: ["worker"] },
  worker: { role: tools.role(["Read", "Bash"]) },
  front: { role: none, subagents: ["lead", "open"] },
  lead: {
    role: tools.role(["Bash"]),
    limits: { Bash: { command: commands(["mkdir *"]) } },
    subagents: ["worker", "front"],
  },
  open: { role: tools.role(["Agent", "willow.search_nodes"]) },
  asker: { role: none, subagents: ["graph"] },
  graph: { role: tools.role(["willow.search_nodes", "willow.get_context", "willow.add_link"]) },
  loner: { role: tools.role(["Agent"]), subagents: [] },
})
const files = { "a.txt": "CANARY" }

describe.each(MODES)("under %s", (mode) => {
  const probe = (grant, script) => probeClaude(claudeOptions(grant, inMode(mode)), script)

  test("a worker has its own tools, and its coordinator has none of them", async () => {
    const calls = [bash("touch parent"), read("a.txt"), start("worker", [bash("touch child"), read("a.txt")])]
    const result = await probe(agents.coordinator, { files, calls })
    expect([result.shown, result.calls[2].child.shown]).toEqual([["Agent"], ["Bash", "Read"]])
    expect(result.changed).toEqual({ child: "" })
    expect(result.request).not.toContain("CANARY")
    expect(result.calls[2].child.request).toContain("CANARY")
  })

  test("an organization's denial binds the worker", async () => {
    const session = openSession(agents.coordinator, { levels: [{ name: "org", disabled: ["Bash"] }] })
    const result = await probe(session, { calls: [start("worker", [bash("touch child")])] })
    expect([result.calls[0].child.shown, result.changed]).toEqual([["Read"], {}])
  })

  test("only an agent's own subagents start, at every depth and around a cycle", async () => {
    const touch = (name) => [bash(`touch ${name}`)]
    const lead = [
      ...touch("lead"),
      bash("mkdir d"),
      start("open", []),
      start("worker", touch("d/worker")),
      start("front", touch("front")),
    ]
    const calls = [
      start("worker", touch("skipped")),
      start("general-purpose", touch("general")),
      start(undefined, touch("unnamed")),
      start("lead", lead),
    ]
    const result = await probe(agents.front, { calls })
    expect(result.calls.map((call) => call.child !== undefined)).toEqual([false, false, false, true])
    expect(result.calls[3].child.calls.slice(2).map((call) => call.child?.shown)).toEqual([
      undefined,
      ["Bash", "Read"],
      ["Agent"],
    ])
    expect(result.changed).toEqual({ "d/worker": "" })
  })

  test("a subagent with a bare Agent tool starts nothing wider than itself", async () => {
    const tries = [bash("touch x"), { tool: "mcp__willow__search_nodes" }]
    const open = [start("worker", tries), start("Worker", tries), start("general-purpose", tries)]
    const result = await probe(agents.front, {
      servers: { willow: ["search_nodes"] },
      calls: [start("open", open)],
    })
    expect(result.calls[0].child.calls.map((call) => call.child?.shown)).toEqual([
      undefined,
      undefined,
      ["Agent", "mcp__willow__search_nodes"],
    ])
    expect([result.served, result.changed]).toEqual([["willow.search_nodes"], {}])
  })

  test("of 38 MCP tools, a subagent's requests carry its 3", async () => {
    const offered = [
      "search_nodes",
      "get_context",
      "add_link",
      ...Array.from({ length: 35 }, (_, n) => `tool${n}`),
    ]
    const result = await probe(agents.asker, { servers: { willow: offered }, calls: [start("graph", [])] })
    expect(result.calls[0].child.shown).toEqual(agents.graph.allowed)
  })

  test("an empty list of subagents starts none", async () => {
    const result = await probe(agents.loner, { calls: [start("general-purpose", [])] })
    expect(result.calls[0]).toEqual({
      tool: "Agent",
      ran: false,
      result: expect.stringContaining("may start no agent"),
    })
  })
})

test("the hook alone holds a child to its grant", async () => {
  const options = claudeOptions(agents.front, inMode("bypassPermissions"))
  options.agents.open.tools = undefined
  const result = await probeClaude(options, { calls: [start("open", [bash("touch x")])] })
  expect(result.calls[0].child.shown).toContain("Bash")
  expect(result.changed).toEqual({})
})

test.each(["remote", "worktree"])("a child with isolation %s does not start", async (isolation) => {
  const [{ hooks }] = claudeOptions(agents.coordinator).hooks.PreToolUse
  const tool_input = { subagent_type: "worker", isolation }
  const output = await hooks[0]({ hook_event_name: "PreToolUse", tool_name: "Agent", tool_input })
  expect(output.hookSpecificOutput.permissionDecision).toBe("deny")
})

test.each([
  ["a, b", { lead: { role: none, subagents: ["a, b"] }, "a, b": { role: none } }],
  ["Workflow", { lead: { role: none, subagents: ["flow"] }, flow: { role: tools.role(["Workflow"]) } }],
])("%j among subagents is unenforceable", (field, declared) => {
  expect(thrown(() => claudeOptions(grantsOf(declared).lead))).toMatchObject({
    _tag: "UnenforceableError",
    field,
  })
})

test("without the hook, still only the session's own agents start", async () => {
  const options = { ...claudeOptions(agents.coordinator, inMode("bypassPermissions")), hooks: {} }
  const { calls } = await probeClaude(options, { calls: [start("general-purpose", []), start("worker", [])] })
  expect(calls.map((call) => call.child !== undefined)).toEqual([false, true])
})

test("the undeclared children of two agents are shown what both hold", async () => {
  const { top } = grantsOf({
    top: { role: none, subagents: ["reader", "runner"] },
    reader: { role: tools.role(["Agent", "Read"]) },
    runner: { role: tools.role(["Agent", "Read", "Bash"]) },
  })
  const result = await probeClaude(claudeOptions(top), {
    calls: [start("reader", [start(undefined, [bash("touch x")])])],
  })
  expect([result.calls[0].child.calls[0].child.shown, result.changed]).toEqual([["Agent", "Read"], {}])
})

test("an agent that has lost Agent brings no subagent's tools into the session", () => {
  const options = claudeOptions(agents.coordinator.narrow({ disallowedTools: ["Agent"] }))
  expect([options.tools, options.allowedTools]).toEqual([[], []])
})
