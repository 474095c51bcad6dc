import fc from "fast-check"
import { definePolicy, oneOf, registry, toolset } from "toolcrib"
import { compilePolicy } from "toolcrib/hierarchy"
import { guard, memoryLedger } from "toolcrib/runtime"
import { describe, expect, test, vi } from "vitest"
import { thrown } from "../support/grants.js"
import { supportPolicy, supportSession, supportTools } from "../support/support-policy.js"

const refund = (amount, more) => ({ tool: "refund", input: { tenantId: "t1", amount }, ...more })
const email = (to, more) => ({ tool: "sendEmail", input: { to }, ...more })
const VERIFY = { tool: "verifyCustomer", input: { tenantId: "t1" } }
const READ = { tool: "readPage", input: {} }
const role = (...ids) => supportTools.role(ids)

async function codesOf(g, calls) {
  const codes = []
  for (const call of calls) codes.push((await g.admit(call)).code)
  return codes
}

async function verified(options) {
  const g = guard(supportSession(), { ledger: memoryLedger(), ...options })
  await g.admit(VERIFY)
  await g.settle(VERIFY, { ok: true })
  return g
}

/** Answers after a turn of the event loop, as a database does. */
function slowLedger() {
  const inner = memoryLedger()
  return { update: (change) => new Promise(setImmediate).then(() => inner.update(change)) }
}

test("until waits for a call that has succeeded", async () => {
  const g = guard(supportSession(), { ledger: memoryLedger() })
  expect(await g.admit(refund(5))).toMatchObject({
    code: "history",
    reason: expect.stringContaining('until a call of "verifyCustomer" has succeeded'),
  })
  await g.admit(VERIFY)
  expect((await g.admit(refund(5))).code).toBe("history")
  await g.settle(VERIFY, { ok: false })
  expect((await g.admit(refund(5))).code).toBe("history")
  await g.settle(VERIFY, { ok: true })
  expect((await g.admit(refund(5))).code).toBe("granted")
})

describe("a budget", () => {
  test.each([memoryLedger, slowLedger])(
    "lets exactly its number of calls at once run, of any agent",
    async (make) => {
      const g = guard(supportSession(), { ledger: make() })
      const calls = Array.from({ length: 20 }, (_, at) =>
        email("a@b.c", { agent: at % 2 ? "helper" : undefined }),
      )
      const decisions = await Promise.all(calls.map(g.admit))
      expect(decisions.filter(({ verdict }) => verdict === "allow")).toHaveLength(3)
      expect(decisions.at(-1)).toMatchObject({
        code: "budget",
        reason: expect.stringContaining("0 of that is left"),
      })
    },
  )

  test("is not given back for a call that failed", async () => {
    const g = guard(supportSession(), { ledger: memoryLedger() })
    for (let round = 0; round < 3; round++) {
      await g.admit(email("a@b.c"))
      await g.settle(email("a@b.c"), { ok: false })
    }
    expect((await g.admit(email("a@b.c"))).code).toBe("budget")
  })

  test("counts neither a call that waits for approval nor one that is turned down", async () => {
    const asked = []
    const g = await verified({ approve: ({ input }) => asked.push(input.amount) && input.amount !== 999 })
    expect(
      await codesOf(
        g,
        [999, 999, 999, 1000, 950, 101, 50, 1].map((amount) => refund(amount)),
      ),
    ).toEqual([
      "not-approved",
      "not-approved",
      "not-approved",
      "approved",
      "approved",
      "budget",
      "granted",
      "budget",
    ])
    expect(asked).not.toContain(101)
    const waiting = await verified()
    const calls = [
      refund(1000),
      refund(1000),
      refund(1000),
      ...Array(3).fill(refund(1000, { approved: true })),
    ]
    expect((await codesOf(waiting, calls)).slice(2)).toEqual([
      "needs-approval",
      "approved",
      "approved",
      "budget",
    ])
  })

  test("is judged again after approvals that were asked side by side", async () => {
    const g = await verified({ ledger: slowLedger(), approve: async () => true })
    const decisions = await Promise.all([900, 900, 900].map((amount) => g.admit(refund(amount))))
    expect(decisions.map(({ code }) => code)).toEqual(["approved", "approved", "budget"])
  })

  test("takes only amounts from 0 up, and adds decimals as a person would", async () => {
    const agents = { support: { role: role("refund") } }
    const rules = [{ atMost: 0.3, of: role("refund"), sum: "amount" }]
    const g = guard(supportSession({ agents, rules }), { ledger: memoryLedger() })
    const amounts = [-5, "0.1", NaN, undefined, [0.1], 0.1, 0.2, 0.01]
    expect(
      await codesOf(
        g,
        amounts.map((amount) => refund(amount)),
      ),
    ).toEqual([...Array(5).fill("budget"), "granted", "granted", "budget"])
  })
})

test("after holds from a subagent's call on, but not for what is exempt", async () => {
  const g = guard(supportSession(), { ledger: memoryLedger() })
  const calls = [
    email("x@evil.com"),
    { ...READ, agent: "helper" },
    email("x@evil.com"),
    email("ann@example.com"),
  ]
  expect(await codesOf(g, calls)).toEqual(["granted", "granted", "needs-approval", "granted"])
})

test("a rule for one agent binds those that it starts, and no others", async () => {
  const agents = {
    support: { role: role("sendEmail"), subagents: ["helper"] },
    helper: { role: role("sendEmail") },
    other: { role: role("sendEmail") },
  }
  const grants = compilePolicy(
    supportPolicy({ agents, rules: [{ atMost: 0, of: role("sendEmail"), for: ["support"] }] }),
  )
  const codeOf = async (name, agent) =>
    (await guard(grants[name], { ledger: memoryLedger() }).admit(email("a@b.c", { agent }))).code
  expect([await codeOf("support"), await codeOf("support", "helper"), await codeOf("other")]).toEqual([
    "budget",
    "budget",
    "granted",
  ])
})

test.each([
  ["is missing", undefined, "the guard has no ledger"],
  ["throws", { update: () => JSON.parse("{") }, "the ledger failed"],
  ["rejects", { update: () => Promise.reject(new Error("down")) }, "the ledger failed: down"],
  [
    "fails after reading",
    { update: async (change) => JSON.parse(change({ version: 1, tools: {} })) },
    "failed",
  ],
  ["does nothing", { update() {} }, "did not read"],
])("with a ledger that %s, only the tools under a rule are refused", async (_, ledger, text) => {
  const g = guard(supportSession(), { ledger })
  for (const call of [email("a@b.c"), READ, VERIFY])
    expect(await g.admit(call)).toMatchObject({
      verdict: "deny",
      code: "ledger",
      reason: expect.stringContaining(text),
    })
  expect((await g.admit({ tool: "getOrder", input: { tenantId: "t1" } })).verdict).toBe("allow")
  const said = vi.spyOn(console, "error").mockImplementation(() => {})
  await expect(g.settle(VERIFY, { ok: true })).resolves.toBeUndefined()
  expect(said).toHaveBeenCalledTimes(Number(text.includes("failed")))
  said.mockRestore()
})

test("history outlives a change to the rules, a renamed tool and a tool that is gone", async () => {
  const ledger = memoryLedger()
  const guardOver = (names, options, rules) => {
    const tools = registry([toolset(names, options)])
    const policy = {
      registry: tools,
      agents: { a: { role: tools.all } },
      rules: rules((...ids) => tools.role(ids)),
    }
    return guard(compilePolicy(definePolicy(policy)).a, { ledger })
  }
  const before = guardOver(["mail", "web", "post"], {}, (of) => [
    { atMost: 5, of: of("mail") },
    { after: of("web"), deny: of("post") },
  ])
  await codesOf(before, [{ tool: "mail" }, { tool: "mail" }, { tool: "web" }])
  const after = guardOver(["send", "browse", "post"], { aliases: { mail: "send" } }, (of) => [
    { after: of("browse"), deny: of("post") },
    { atMost: 3, of: of("send") },
  ])
  expect(await codesOf(after, [{ tool: "send" }, { tool: "mail" }, { tool: "post" }])).toEqual([
    "granted",
    "budget",
    "history",
  ])
})

test.each([
  [{ atMost: 1 }, "atMost needs of"],
  [{ atMost: -1, of: role("refund") }, "expected a number from 0 up"],
  [{ atMost: 1.5, of: role("refund") }, "expected a whole number of calls"],
  [{ atMost: 1, of: role() }, "a role has no tools"],
  [{ atMost: 1, of: role("refund"), sum: "amont" }, 'Did you mean "amount"?'],
  [{ atMost: 1, of: role("refund"), direct: true }, "direct cannot stand beside atMost"],
  [{ never: role("refund"), unless: {} }, "unless cannot stand beside never"],
  [{ until: role("refund"), confirm: role("refund") }, "until needs deny"],
  [{ until: role("refund"), deny: role("refund") }, "none could ever succeed"],
  [{ after: role("readPage"), deny: role("refund"), confirm: role("refund") }, "either deny or confirm"],
  [
    { after: role("readPage"), deny: role("refund"), unless: { sendEmail: { to: oneOf([]) } } },
    "does not restrict",
  ],
])("wrong rule %# is a build error", (rule, text) => {
  expect(thrown(() => supportPolicy({ rules: [rule] })).message).toContain(text)
})

test("the guard agrees with a naive model that rereads every call so far", async () => {
  const IDS = ["a", "b", "c", "d"]
  const tools = registry([
    toolset({ ...Object.fromEntries(IDS.map((id) => [id, {}])), go: { does: { starts: "to" } } }),
  ])
  const some = fc.subarray(IDS, { minLength: 1, maxLength: 2 })
  const rule = fc.oneof(
    fc.record({ atMost: fc.nat(3), of: some }),
    fc.record({ atMost: fc.nat(9), of: some, sum: fc.constantFrom("n", "m") }),
    fc
      .record({ until: some, deny: some })
      .filter(({ until, deny }) => until.some((id) => !deny.includes(id))),
    fc.record({ after: some, deny: some, exempt: fc.nat(3) }, { requiredKeys: ["after", "deny"] }),
    fc.record({ after: some, confirm: some, exempt: fc.nat(3) }, { requiredKeys: ["after", "confirm"] }),
  )
  const step = fc.record({
    tool: fc.constantFrom(...IDS),
    input: fc.record({ n: fc.nat(3), m: fc.nat(3) }),
    agent: fc.constantFrom("lead", "kid"),
    approved: fc.boolean(),
    ok: fc.boolean(),
  })

  function model(rules, past, { tool, input, approved }) {
    const of = (ids) => past.filter((call) => ids.includes(call.tool))
    const verdicts = rules.map(({ atMost, sum, until, after, deny, confirm, exempt, ...rule }) => {
      const cost = (call) => (sum ? call.input[sum] : 1)
      if (rule.of?.includes(tool))
        return of(rule.of).reduce((total, call) => total + cost(call), cost({ input })) > atMost && "deny"
      if (until) return deny.includes(tool) && !of(until).some((call) => call.ok) && "deny"
      if (!after || of(after).length === 0 || input.n === exempt) return false
      return deny ? deny.includes(tool) && "deny" : confirm.includes(tool) && "confirm"
    })
    return verdicts.includes("deny")
      ? "deny"
      : verdicts.includes("confirm") && !approved
        ? "confirm"
        : "allow"
  }

  const seen = new Set()
  const property = fc.asyncProperty(
    fc.array(rule, { maxLength: 4 }),
    fc.array(step, { maxLength: 25, size: "max" }),
    async (rules, steps) => {
      const written = rules.map(({ exempt, ...rest }) => ({
        ...Object.fromEntries(
          Object.entries(rest).map(([key, value]) => [key, Array.isArray(value) ? tools.role(value) : value]),
        ),
        ...(exempt !== undefined && {
          unless: Object.fromEntries((rest.deny ?? rest.confirm).map((id) => [id, { n: oneOf([exempt]) }])),
        }),
      }))
      const agents = { lead: { role: tools.role(IDS), subagents: ["kid"] }, kid: { role: tools.role(IDS) } }
      const { lead } = compilePolicy(definePolicy({ registry: tools, agents, rules: written }))
      const [ledger, past] = [memoryLedger(), []]
      for (const { ok, ...call } of steps) {
        // A guard for each call, as for each request.
        const g = guard(lead, { ledger })
        const { verdict } = await g.admit(call)
        expect(verdict).toBe(model(rules, past, call))
        seen.add(verdict)
        if (verdict !== "allow") continue
        await g.settle(call, { ok })
        past.push({ ...call, ok })
      }
    },
  )
  await fc.assert(property, { seed: 20270102, numRuns: 400 })
  expect(seen.size).toBe(3)
})
