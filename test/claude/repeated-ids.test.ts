// The scripted model gives each call its own id, so these tests call the hooks as Claude does.

import { oneOf } from "toolcrib"
import { claudeOptions } from "toolcrib/claude"
import { guard, memoryLedger } from "toolcrib/runtime"
import { expect, test } from "vitest"
import { grantsOf, tools } from "../support/grants.js"

const role = (...ids) => tools.role(ids)
const { a } = grantsOf(
  {
    a: {
      role: role("WebSearch", "TodoWrite", "CronList"),
      limits: { WebSearch: { query: oneOf(["a", "b", "ask"]) } },
      confirmUnless: { WebSearch: { query: oneOf(["a", "b"]) } },
    },
  },
  { rules: [{ until: role("WebSearch"), deny: role("CronList") }] },
)

const search = (query) => ({ tool_name: "WebSearch", tool_input: { query }, tool_use_id: "same" })
const todo = { tool_name: "TodoWrite", tool_input: {}, tool_use_id: "same" }
const [starts, succeeds, fails] = ["PreToolUse", "PostToolUse", "PostToolUseFailure"].map(
  (hook_event_name) => (call) => ({ hook_event_name, ...call }),
)
const closes = (...tool_calls) => ({ hook_event_name: "PostToolBatch", tool_calls })

/** A step is a hook's input, or a call with the approver's answer to it. */
async function turn(steps) {
  const events = []
  const onDecision = ({ code, input }) => events.push(`${input.query ?? "todo"} ${code}`)
  const g = guard(a, { ledger: memoryLedger(), onDecision })
  const { hooks, canUseTool } = claudeOptions(g, {
    canUseTool: async (_, __, { behavior }) => ({ behavior }),
  })
  for (const { behavior, ...step } of steps) {
    if (behavior) await canUseTool(step.tool_name, step.tool_input, { toolUseID: "same", behavior })
    else await hooks[step.hook_event_name][0].hooks[0]({ cwd: process.cwd(), ...step }, step.tool_use_id, {})
  }
  return { events, unlocked: (await g.preview({ tool: "CronList", input: {} })).verdict === "allow" }
}

const [one, two, rewritten, refused, asking] = ["a", "b", "rewritten", "wrong", "ask"].map(search)

test.each([
  ["a refused call", [starts(refused), starts(todo), succeeds(todo)], false],
  ["a call of another tool", [starts(one), starts(todo), succeeds(todo), fails(one)], false],
  ["a failure with other input", [starts(one), starts(two), fails(one), succeeds(two)], true],
  ["a twin that fails later", [starts(one), starts(one), succeeds(one), fails(one)], false],
  ["a twin that failed", [starts(one), starts(two), fails(rewritten), succeeds(rewritten)], false],
  ["a twin that succeeds", [starts(one), starts(one), succeeds(one), succeeds(one)], true],
])("a success that shares its id with %s unlocks only what it should", async (_, steps, unlocked) => {
  expect(await turn(steps)).toMatchObject({ unlocked })
})

test.each([
  ["another tool's success", [starts(todo), succeeds(todo), closes(todo, asking)]],
  ["a success with other input", [starts(one), succeeds(one), closes(one, asking)]],
  [
    "the approval of another",
    [starts(one), { ...one, behavior: "allow" }, succeeds(one), closes(one, asking)],
  ],
  [
    "a success after its refusal",
    [{ ...asking, behavior: "deny" }, starts(one), succeeds(rewritten), closes(one, asking)],
  ],
])("a waiting call is not approved by %s", async (_, steps) => {
  const { events } = await turn([starts(asking), ...steps])
  expect(events).toEqual([expect.stringMatching(/^(a|todo) granted$/), "ask not-approved"])
})

test("a call that no hook saw is reported, and not its twin", async () => {
  expect((await turn([starts(one), succeeds(one), closes(two, one)])).events).toEqual([
    "a granted",
    "b unavailable",
  ])
})

test("a refused rewrite of a refused call leaves its twin waiting to be counted", async () => {
  const events = []
  const g = guard(a, {
    ledger: memoryLedger(),
    onDecision: ({ input, verdict }) => events.push([input.query, verdict]),
  })
  const rewrite = async () => ({ hookSpecificOutput: { updatedInput: rewritten.tool_input } })
  const { hooks, canUseTool } = claudeOptions(g, {
    canUseTool: async () => ({ behavior: "allow" }),
    hooks: { PreToolUse: [{ hooks: [rewrite] }] },
  })
  const [ours, theirs] = hooks.PreToolUse.map(
    (each) => (call) => each.hooks[0]({ cwd: process.cwd(), ...starts(call) }, "same", {}),
  )
  await ours(asking)
  await ours(refused)
  await theirs(refused)
  await canUseTool("WebSearch", asking.tool_input, { toolUseID: "same" })
  expect(events).toEqual([
    ["wrong", "deny"],
    ["rewritten", "deny"],
    ["ask", "allow"],
  ])
})
