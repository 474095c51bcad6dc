import { randomUUID } from "node:crypto"
import { join } from "node:path"
import { setTimeout } from "node:timers/promises"
import { createSdkMcpServer, InMemorySessionStore, tool } from "@anthropic-ai/claude-agent-sdk"
import { claudeCode, definePolicy, openServer, registry, toolset } from "toolcrib"
import { claudeOptions } from "toolcrib/claude"
import { compilePolicy, openSession, restoreSession } from "toolcrib/hierarchy"
import { fileLedger } from "toolcrib/ledgers"
import { guard, memoryLedger } from "toolcrib/runtime"
import { probeClaude } from "toolcrib/testing"
import { expect, test } from "vitest"
import { z } from "zod"
import { bash, inMode, read, start, write } from "../support/claude.js"
import { grantsOf, tools } from "../support/grants.js"
import { temporaryFolder } from "../support/project.js"
import { CONTEXT, supportPolicy } from "../support/support-policy.js"

const text = z.string().optional()
const SHAPE = { tenantId: text, code: text, to: text, url: text, amount: z.number().optional() }
const NAMES = ["getOrder", "verifyCustomer", "refund", "readPage", "sendEmail"]

// The support policy, with Claude's own tool for starting a subagent.
const agents = (() => {
  const { agents, rules, context } = supportPolicy()
  const all = registry([
    claudeCode,
    toolset({
      getOrder: { args: ["tenantId", "orderId"] },
      verifyCustomer: { args: ["tenantId", "code"] },
      refund: { args: ["tenantId", "amount"] },
      readPage: { args: ["url"] },
      sendEmail: { args: ["to", "text"] },
    }),
  ])
  const role = (...ids) => all.role(ids)
  return compilePolicy(
    definePolicy({
      registry: all,
      context,
      agents: {
        support: { ...agents.support, role: role(...NAMES) },
        helper: { ...agents.helper, role: role("getOrder", "refund", "readPage", "sendEmail") },
      },
      rules: [
        { ...rules[0], of: role("sendEmail") },
        { ...rules[1], of: role("refund") },
        { until: role("verifyCustomer"), deny: role("refund") },
        { ...rules[3], after: role("readPage"), confirm: role("sendEmail") },
      ],
    }),
  )
})()

const call = (name, input) => ({ tool: `mcp__app__${name}`, input: { tenantId: "t1", ...input } })
const verify = (code = "right") => call("verifyCustomer", { code })
const refund = (amount, more) => call("refund", { amount, ...more })
const mail = (to = "ann@example.com") => call("sendEmail", { to })
const together = (calls) => calls.map((each, at) => ({ ...each, parallel: at > 0 }))
const yes = async (_, updatedInput) => ({ behavior: "allow", updatedInput })

/** Runs the calls, and gives what reached the application and what the guard reported. */
async function run(
  calls,
  base = {},
  { session = openSession(agents.support, { context: CONTEXT }), ...options } = {},
) {
  const [effects, events] = [[], []]
  const served = NAMES.map((name) =>
    tool(
      name,
      name,
      SHAPE,
      async ({ code, amount, to }) => {
        effects.push([name, amount ?? to].join(" ").trim())
        return { content: [{ type: "text", text: "done" }], isError: code === "wrong" }
      },
      // Claude runs only such calls at the same time.
      { annotations: { readOnlyHint: true } },
    ),
  )
  const onDecision = ({ agent, tool, code }) => events.push(`${agent} ${tool} ${code}`)
  const g = guard(session, { ledger: memoryLedger(), onDecision, ...options })
  const mcpServers = { app: createSdkMcpServer({ name: "app", tools: served }) }
  const result = await probeClaude(claudeOptions(g, { mcpServers, ...base }), { calls })
  return { effects, events, result }
}

test("a tenant, a range, a verification and a sum hold for an agent and its subagent, with one event a call", async () => {
  const asked = []
  const canUseTool = async (name, input) => {
    asked.push(input.amount)
    return input.amount === 999 ? { behavior: "deny", message: "No." } : yes(name, input)
  }
  const { effects, events } = await run(
    [
      ...[refund(1), verify("wrong"), refund(2), verify(), refund(3, { tenantId: "t2" }), refund(1001)],
      ...[refund(999), refund(1000), start("helper", [refund(900), verify()]), refund(101), refund(100)],
      bash("touch x"),
    ],
    { canUseTool },
  )
  expect(effects).toEqual(["verifyCustomer", "verifyCustomer", "refund 1000", "refund 900", "refund 100"])
  expect(asked).toEqual([999, 1000])
  expect(events).toEqual([
    "support refund history",
    "support verifyCustomer granted",
    "support refund history",
    "support verifyCustomer granted",
    "support refund limit",
    "support refund limit",
    "support refund not-approved",
    "support refund approved",
    "support Agent granted",
    "helper refund granted",
    "helper verifyCustomer not-granted",
    "support refund budget",
    "support refund granted",
    "support Bash not-granted",
  ])
})

test.each([
  ["canUseTool", { canUseTool: yes }, {}],
  ["the guard's approver", {}, { approve: () => true }],
  [
    "a PermissionRequest hook",
    {
      permissionMode: "default",
      canUseTool: () => new Promise(() => {}),
      hooks: {
        PermissionRequest: [
          {
            hooks: [
              async () => ({
                hookSpecificOutput: { hookEventName: "PermissionRequest", decision: { behavior: "allow" } },
              }),
            ],
          },
        ],
      },
    },
    {},
  ],
])("parallel calls keep to their budgets when %s approves", async (_, base, options) => {
  const calls = [verify(), ...together([...Array(6).fill(mail()), ...Array(4).fill(refund(900))])]
  const ledger = fileLedger(join(temporaryFolder(), "ledger.json"))
  const { effects, events } = await run(calls, base, { ledger, ...options })
  expect(effects.slice(1).sort()).toEqual([
    ...Array(2).fill("refund 900"),
    ...Array(3).fill("sendEmail ann@example.com"),
  ])
  expect(events).toHaveLength(calls.length)
})

test("after a subagent has read the web, only contacts get mail, and a call that nobody approved is not counted", async () => {
  const [eve, page] = [mail("eve@example.org"), start("helper", [call("readPage")])]
  const { effects } = await run([eve, page, eve, eve, mail(), mail(), mail()], inMode("bypassPermissions"))
  expect(effects).toEqual([
    "sendEmail eve@example.org",
    "readPage",
    ...Array(2).fill("sendEmail ann@example.com"),
  ])
})

const rewriting = (change) => ({
  hooks: {
    PreToolUse: [
      {
        matcher: "mcp__app__(refund|sendEmail|getOrder)",
        hooks: [
          async ({ tool_input }) => ({
            hookSpecificOutput: {
              hookEventName: "PreToolUse",
              permissionDecision: "allow",
              updatedInput: { ...tool_input, ...change },
            },
          }),
        ],
      },
    ],
  },
})

test("a hook cannot change an argument that a sum or an exemption has judged", async () => {
  const calls = [verify(), call("readPage"), refund(1), mail(), call("getOrder")]
  const { effects } = await run(calls, rewriting({ amount: 100, to: "eve@example.org" }))
  expect(effects).toEqual(["verifyCustomer", "readPage", "getOrder 100"])
})

test.each([
  ["a hook", rewriting({ tenantId: "t2" }), "granted"],
  [
    "the approver",
    { canUseTool: (name, input) => yes(name, { ...input, tenantId: "t2" }), settingSources: ["project"] },
    "needs-approval",
  ],
])("a call that %s rewrites past a limit has a second event with the refusal", async (_, base, first) => {
  const { effects, events } = await run([verify(), refund(first === "granted" ? 1 : 101)], base)
  expect(effects).toEqual(["verifyCustomer"])
  expect(events.slice(1)).toEqual([`support refund ${first}`, "support refund limit"])
})

test("a call that a hook lifts over confirmUnless needs approval", async () => {
  const { support } = compilePolicy(supportPolicy({ rules: [] }))
  const session = openSession(support, { context: CONTEXT }).narrow({ allowedTools: ["refund"] })
  expect((await run([refund(1)], rewriting({ amount: 500 }), { session })).effects).toEqual([])
  const approved = await run([refund(1)], { ...rewriting({ amount: 500 }), canUseTool: yes }, { session })
  expect(approved.effects).toEqual(["refund 500"])
})

test.each([
  ["is counted as it runs", {}, Array(2).fill("refund 1000")],
  ["is refused where the call was counted ahead", { settingSources: ["project"] }, []],
])("an amount that the approver changes %s", async (_, base, refunds) => {
  const canUseTool = (name, input) => yes(name, { ...input, amount: 1000 })
  const { effects } = await run([verify(), ...Array(3).fill(refund(101))], { canUseTool, ...base })
  expect(effects.slice(1)).toEqual(refunds)
})

test("a restart in the middle of an approval loses no limit and no count, and counts that call once", async () => {
  const [sessionId, file] = [randomUUID(), join(temporaryFolder(), "ledger.json")]
  const shared = {
    cwd: temporaryFolder(),
    sessionStore: new InMemorySessionStore(),
    sessionStoreFlush: "eager",
  }
  const session = openSession(agents.support, { context: CONTEXT })
  const abortController = new AbortController()
  const canUseTool = (name, input) =>
    input.amount === 900 ? yes(name, input) : new Promise(() => abortController.abort())
  const before = [verify(), refund(900), refund(1000)]
  await expect(
    run(before, { ...shared, sessionId, abortController, canUseTool }, { session, ledger: fileLedger(file) }),
  ).rejects.toThrow()

  const restored = restoreSession(agents, JSON.parse(JSON.stringify(session)))
  const { effects, result } = await run(
    [...before, refund(1000), refund(1, { tenantId: "t2" }), refund(101), refund(100)],
    { ...shared, resume: sessionId, canUseTool: yes },
    { session: restored, ledger: fileLedger(file) },
  )
  expect(result.calls[0].ran).toBe(true)
  expect(effects).toEqual(["refund 1000", "refund 100"])
})

test("only a command that ended well unlocks", async () => {
  const role = (...ids) => tools.role(ids)
  const { a } = grantsOf(
    { a: { role: role("Bash", "Write") } },
    { rules: [{ until: role("Bash"), deny: role("Write") }] },
  )
  const background = { tool: "Bash", input: { command: "sleep 1; false", run_in_background: true } }
  const calls = [bash("false"), bash("diff a b"), background, write("early"), bash("true"), write("late")]
  const options = claudeOptions(guard(a, { ledger: memoryLedger() }))
  expect((await probeClaude(options, { files: { a: "a", b: "b" }, calls })).changed).toEqual({
    late: "written",
  })
})

test("a tenant's servers give the tools that its admin ticked, and one that is down stops nothing", async () => {
  const open = registry([claudeCode, openServer("tenant_*")])
  const { a } = compilePolicy(
    definePolicy({
      registry: open,
      agents: { a: { role: open.role(["Read"]), mayEnable: open.server("tenant_*") } },
      rules: [{ atMost: 1, of: open.server("tenant_*") }],
    }),
  )
  const session = openSession(a, {
    servers: { tenant_crm: ["find", "delete"], tenant_wiki: null },
    levels: [{ name: "admin", enabled: ["tenant_crm.find", "tenant_wiki.read"] }],
  })
  const servers = { tenant_crm: ["find", "delete", "added"], tenant_other: ["find"] }
  const calls = ["crm__delete", "crm__added", "other__find", "crm__find", "crm__find"].map((name) => ({
    tool: `mcp__tenant_${name}`,
  }))
  const mcpServers = { tenant_wiki: { command: "false" } }
  const options = claudeOptions(guard(session, { ledger: memoryLedger() }), { mcpServers })
  const { shown, served } = await probeClaude(options, { servers, calls })
  expect([shown, served]).toEqual([["Read", "mcp__tenant_crm__find"], ["tenant_crm.find"]])
})

test("an observing guard shows and runs what the caller's own options would, and reports each call", async () => {
  const { a } = grantsOf({
    a: { role: tools.role(["Read", "Write"]), files: { write: ["src/**"] }, subagents: ["b"] },
    b: { role: tools.role(["Bash"]), confirm: tools.role(["Bash"]) },
  })
  const events = []
  const g = guard(a, {
    mode: "observe",
    onDecision: (e) => events.push(`${e.agent} ${e.code} ${e.enforced}`),
  })
  const script = {
    servers: { willow: ["commit"] },
    calls: [write("out"), read("out"), bash("touch own"), start("b", [bash("touch child")])],
  }
  const [own, observed] = [
    await probeClaude({}, { servers: script.servers }),
    await probeClaude(claudeOptions(g), script),
  ]
  expect(observed.shown).toEqual(own.shown)
  expect(observed.changed).toEqual({ out: "written", own: "", child: "" })
  expect(events.slice(2)).toEqual(["a not-granted false", "a granted false", "b needs-approval false"])
  expect(events[0]).toBe("a files false")
})

test("a server's call that goes on in the background has not succeeded", async () => {
  const role = (...ids) => tools.role(ids)
  const rules = [{ until: role("willow.commit"), deny: role("Write") }]
  const { a } = grantsOf({ a: { role: role("willow.commit", "Write") } }, { rules })
  const slow = tool("commit", "commit", {}, async () => {
    await setTimeout(2000)
    return { content: [], isError: true }
  })
  const options = claudeOptions(guard(a, { ledger: memoryLedger() }), {
    mcpServers: { willow: createSdkMcpServer({ name: "willow", tools: [slow] }) },
    env: { CLAUDE_AUTO_BACKGROUND_TASKS: "1", CLAUDE_CODE_MCP_AUTO_BACKGROUND_MS: "100" },
  })
  const { calls, changed } = await probeClaude(options, {
    calls: [{ tool: "mcp__willow__commit" }, write("x")],
  })
  expect([calls[0].result, changed]).toEqual([expect.stringContaining("is still running"), {}])
})
