import { existsSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { definePolicy, openServer, paths, registry, toolset } from "toolcrib"
import { compilePolicy, openSession, restoreSession } from "toolcrib/hierarchy"
import { fileLedger } from "toolcrib/ledgers"
import { guard } from "toolcrib/runtime"
import { describe, expect, test } from "vitest"
import { z } from "zod"
import { temporaryFolder } from "../support/project.js"
import { CONTEXT, supportPolicy } from "../support/support-policy.js"
import { IS_AI_6, mapValues } from "./hosts.js"
import { scriptedProvider } from "./provider.js"
import { RESUMABLE } from "./resumable.js"

const text = z.string()
const SCHEMAS = {
  getOrder: { tenantId: text },
  verifyCustomer: { tenantId: text, code: text },
  refund: { tenantId: text, amount: z.number() },
  readPage: { url: text },
  sendEmail: { to: text },
  delegate: { agent: text },
}
const order = (tenantId) => ["getOrder", { tenantId }]
const verify = (code = "right") => ["verifyCustomer", { tenantId: "t1", code }]
const refund = (amount, id) => ["refund", { tenantId: "t1", amount }, id]
const mail = (to, id) => ["sendEmail", { to }, id]
const read = ["readPage", { url: "page" }]
const delegate = ["delegate", { agent: "helper" }]
const [ANN, BOB] = ["ann@example.com", "bob@example.com"]

const support = compilePolicy(supportPolicy())

/**
 * Plays a session. Each list in `answers` is for one pause, after which everything is built anew from what was stored.
 * `ran` and `events` are sorted, since parallel calls have no order.
 */
async function play(host, turns, setting = {}) {
  const { agents = support, opened = { context: CONTEXT }, answers = [], helper, schemas = SCHEMAS } = setting
  const { asks = [], servers = [], levels, mode, steps, meanwhile } = setting
  const file = join(temporaryFolder(), "ledger.json")
  const row = JSON.stringify(openSession(agents.support, opened))
  const provider = await scriptedProvider(turns)
  const [ran, events, pauses] = [[], [], []]
  const guarded = (grant) =>
    guard(grant, { ledger: fileLedger(file), mode, onDecision: (event) => events.push(event) })

  const request = (paused) => {
    const session = restoreSession(agents, row, paused && { levels })
    const make = (name, shape = {}) => ({
      schema: z.object(shape),
      asks: asks.includes(name),
      run: async (input) => {
        ran.push(`${name} ${Object.values(input).at(-1) ?? ""}`.trim())
        if (name === "delegate")
          await host(await scriptedProvider(helper), guarded(session.subagents.helper), { tools })
        if (input.code === "wrong") throw new Error("Wrong code.")
        return input.code === "mcp" ? { content: [], isError: true } : "ok"
      },
    })
    const tools = mapValues(schemas, (shape, name) => make(name, shape))
    const offered = mapValues(
      servers[pauses.length] ?? servers[0] ?? {},
      (names, server) => names && Object.fromEntries(names.map((name) => [name, make(`${server}.${name}`)])),
    )
    return host(provider, guarded(session), { tools, servers: offered, steps }, paused)
  }
  for (let last = await request(); last.waiting > 0; ) {
    const given = answers[pauses.push(last.waiting) - 1]
    if (!given) break
    await meanwhile?.(guarded(restoreSession(agents, row)))
    last = await request({ stored: last.stored, answers: given })
  }
  const history = existsSync(file) ? JSON.parse(readFileSync(file, "utf8")).tools : {}
  return {
    ran: ran.sort(),
    pauses,
    events: events.map(({ tool, code }) => `${tool} ${code}`).sort(),
    counted: mapValues(history, ({ calls, totals }) => totals?.amount ?? calls),
    shown: provider.shown()[0],
    told: provider.told(),
    all: events,
  }
}

const VERIFIED = "verifyCustomer granted"
const times = (count, item) => Array(count).fill(item)

const open = registry([toolset(["sendEmail"]), openServer("tenant_*", { tags: ["untrusted"] })])
const tenants = {
  schemas: { sendEmail: SCHEMAS.sendEmail },
  agents: compilePolicy(
    definePolicy({
      registry: open,
      agents: { support: { role: open.all } },
      rules: [{ after: open.tagged("untrusted"), confirm: open.all }],
    }),
  ),
}
const crm = (name) => [`mcp__tenant_crm__${name}`, {}]

const SCENARIOS = {
  "a call touches only the session's tenant": [
    [[order("t1"), order("t2")]],
    {},
    { ran: ["getOrder t1"], events: ["getOrder granted", "getOrder limit"] },
  ],
  "a refund of 100 runs, one of 101 waits for a person, and one of 1,001 never runs": [
    [[verify()], [refund(100), refund(101), refund(1001)], [order("t2")]],
    { answers: [[true]] },
    {
      pauses: [1],
      ran: ["refund 100", "refund 101", "verifyCustomer right"],
      events: ["getOrder limit", "refund approved", "refund granted", "refund limit", VERIFIED],
      counted: { refund: 201 },
    },
  ],
  "a call that still waits is neither counted nor reported": [
    [[verify()], [refund(500)]],
    {},
    { pauses: [1], ran: ["verifyCustomer right"], events: [VERIFIED], counted: { verifyCustomer: 0 } },
  ],
  "a person's no is reported once, and spends nothing": [
    [[verify()], [refund(300), refund(400)], [refund(500)]],
    { answers: [[false, true], [true]] },
    {
      pauses: [2, 1],
      ran: ["refund 400", "refund 500", "verifyCustomer right"],
      events: ["refund approved", "refund approved", "refund not-approved", VERIFIED],
      counted: { refund: 900 },
    },
  ],
  "approved refunds stop at the budget, and nobody is asked about one beyond it": [
    [[verify()], times(3, refund(900)), [refund(900)]],
    { answers: [[true, true, true]] },
    {
      pauses: [3],
      ran: ["refund 900", "refund 900", "verifyCustomer right"],
      events: ["refund approved", "refund approved", "refund budget", "refund budget", VERIFIED],
      counted: { refund: 1800 },
    },
  ],
  "an approved call is refused if the budget was spent during the pause": [
    [[verify()], [refund(500)]],
    {
      answers: [[true]],
      meanwhile: async (other) => {
        for (const amount of [900, 900])
          await other.admit({ tool: "refund", input: { tenantId: "t1", amount }, approved: true })
      },
    },
    {
      ran: ["verifyCustomer right"],
      events: ["refund approved", "refund approved", "refund budget", VERIFIED],
      told: expect.stringContaining("200 of that is left"),
    },
  ],
  "of five emails at once, three go out": [
    [times(5, mail(BOB))],
    {},
    {
      ran: times(3, `sendEmail ${BOB}`),
      events: [...times(2, "sendEmail budget"), ...times(3, "sendEmail granted")],
      counted: { sendEmail: 3 },
    },
  ],
  "a check that throws, or answers with an MCP error, unlocks nothing": [
    [[refund(5)], [verify("wrong"), verify("mcp")], [refund(6), refund(600)], [verify()], [refund(7)]],
    {},
    {
      pauses: [],
      ran: ["refund 7", "verifyCustomer mcp", "verifyCustomer right", "verifyCustomer wrong"],
      events: ["refund granted", ...times(3, "refund history"), ...times(3, VERIFIED)],
    },
  ],
  "after a page is read, mail needs approval, except to a contact": [
    [[mail("early@example.com")], [read], [mail(ANN), mail(BOB)]],
    { answers: [[true]] },
    {
      pauses: [1],
      ran: ["readPage page", `sendEmail ${ANN}`, `sendEmail ${BOB}`, "sendEmail early@example.com"],
      events: ["readPage granted", "sendEmail approved", "sendEmail granted", "sendEmail granted"],
      counted: { sendEmail: 3 },
    },
  ],
  "a subagent shares the tenant and the budget, and what it reads binds its parent": [
    [[mail(BOB)], [delegate], [mail(BOB)], [mail(ANN), mail(ANN)]],
    { helper: [[order("t2"), mail(ANN)], [read]], answers: [[false]] },
    {
      pauses: [1],
      ran: ["delegate helper", "readPage page", ...times(2, `sendEmail ${ANN}`), `sendEmail ${BOB}`],
      all: expect.arrayContaining([expect.objectContaining({ agent: "helper", code: "limit" })]),
      counted: { sendEmail: 3 },
    },
  ],
  "a call that has the application's own approval is counted once": [
    [[mail(BOB)]],
    { asks: ["sendEmail"], answers: [[true]] },
    { pauses: [1], ran: [`sendEmail ${BOB}`], events: ["sendEmail granted"], counted: { sendEmail: 1 } },
  ],
  "a hidden tool and an unknown one each have an event": [
    [[read, ["nothing", {}]]],
    { opened: { context: CONTEXT, disallowedTools: ["readPage"] } },
    { ran: [], events: ["nothing not-granted", "readPage not-granted"] },
  ],
  "a tenant's tools are those that are on and on offer, and a server that is down stops nothing": [
    [[crm("delete"), crm("gone"), crm("new"), ["mcp__tenant_wiki__read", {}]], [crm("find")], [mail(BOB)]],
    {
      ...tenants,
      opened: {
        servers: { tenant_crm: ["find", "delete", "gone"], tenant_wiki: null },
        levels: [{ disabled: ["tenant_crm.delete"], enabled: ["tenant_wiki.read"] }],
      },
      servers: [{ tenant_crm: ["find", "delete", "new", "a.b", "a_b"], tenant_wiki: null }],
      answers: [[true]],
    },
    {
      shown: ["sendEmail", "mcp__tenant_crm__find"],
      pauses: [1],
      ran: [`sendEmail ${BOB}`, "tenant_crm.find"],
      all: times(6, { enforced: true }),
    },
  ],
  "an observing guard shows and runs everything, asks nobody, and tells what it would have done": [
    [[order("t2"), refund(5), read, ["extra", {}]], [verify()], [refund(500), mail(BOB)]],
    {
      mode: "observe",
      opened: { context: CONTEXT, disallowedTools: ["readPage"] },
      schemas: { ...SCHEMAS, extra: {} },
    },
    {
      shown: [...Object.keys(SCHEMAS), "extra"],
      pauses: [],
      ran: times(7, expect.any(String)),
      events: [
        "extra not-granted",
        "getOrder limit",
        "readPage not-granted",
        "refund history",
        "refund needs-approval",
        "sendEmail granted",
        VERIFIED,
      ],
      all: times(7, { enforced: false }),
    },
  ],
  "the application's own steps and approvals stay when the policy only observes": [
    [[read], [mail(BOB)]],
    {
      agents: compilePolicy(supportPolicy({ mode: "observe" })),
      steps: [(tools) => tools.filter(({ name }) => name !== "readPage")],
      asks: ["sendEmail"],
    },
    {
      shown: expect.not.arrayContaining(["readPage"]),
      pauses: [1],
      ran: [],
      events: ["readPage unavailable"],
    },
  ],
}

const hosts = Object.entries(RESUMABLE).filter(([name]) => !IS_AI_6 || name.startsWith("AI SDK"))

describe.each(hosts)("%s", (name, host) => {
  test.each(Object.entries(SCENARIOS))("%s", async (_, [turns, setting, expected]) => {
    expect(await play(host, turns, setting)).toMatchObject(expected)
  })

  test("an observed call keeps its input as the model gave it", async () => {
    const tools = registry([toolset({ save: { args: ["path"], does: { writes: "path" } } })])
    const support = { role: tools.all, limits: { save: { path: paths(["docs/**"]) } } }
    const agents = compilePolicy(definePolicy({ registry: tools, agents: { support }, mode: "observe" }))
    const setting = { agents, opened: {}, schemas: { save: { path: text } } }
    expect((await play(host, [[["save", { path: "docs/a" }]]], setting)).ran).toEqual(["save docs/a"])
  })

  // A framework may end the run over a repeated id, and what it ran until then is what counts.
  test.each([
    ["in later turns", [1, 2, 3, 4, 5].map((n) => [mail(`${n}@example.com`, "same")]), []],
    ["in one turn", [[1, 2, 3, 4, 5].map((n) => mail(`${n}@example.com`, "same"))], []],
    ["after its approval", [[verify()], [refund(200, "same")], [refund(900, "same")]], [[true]]],
    [
      "beside the call that is approved",
      [[verify()], [refund(200, "same"), refund(900, "same")]],
      [[true, false]],
    ],
    ["beside a call that waits", [[verify()], [refund(50, "same"), refund(900, "same")]], []],
  ])("an id that is repeated %s earns no free call", async (_, turns, answers) => {
    const ended = (...args) =>
      host(...args).catch((error) => {
        expect(error.message).toMatch(/same/)
        return { waiting: 0 }
      })
    const { ran, counted } = await play(ended, turns, { answers })
    const refunded = ran.reduce((sum, each) => sum + Number(/^refund (\d+)/.exec(each)?.[1] ?? 0), 0)
    expect(ran).not.toContain("refund 900")
    expect(counted.refund ?? 0).toBe(refunded)
    expect(ran.filter((each) => each.startsWith("sendEmail"))).toHaveLength(counted.sendEmail ?? 0)
  })

  test.each([
    ["of the wrong shape", { url: 5 }],
    // The OpenAI Agents SDK tells nobody of such a call.
    ...(name === "OpenAI Agents" ? [] : [["that is no JSON", "{"]]),
  ])("a call with input %s has one event", async (_, input) => {
    const { ran, all } = await play(host, [[["readPage", input]]])
    expect({ ran, all }).toMatchObject({ ran: [], all: [{ tool: "readPage" }] })
  })

  describe("during a pause", () => {
    test("the tool is disabled", async () => {
      const setting = { answers: [[true]], levels: [{ disabled: ["refund"] }] }
      expect(await play(host, [[verify()], [refund(500)]], setting)).toMatchObject({
        ran: ["verifyCustomer right"],
        events: ["refund not-granted", VERIFIED],
      })
    })

    // There a server's tool is tied to its recipient, which openai-agents.test.ts tries with a real server.
    test.skipIf(name === "OpenAI Agents")("the tool's server goes down", async () => {
      const up = { tenant_crm: ["find"] }
      const setting = {
        ...tenants,
        opened: { servers: up },
        servers: [up, { tenant_crm: null }],
        answers: [[true]],
      }
      expect(await play(host, [[crm("find")], [crm("find")]], setting)).toMatchObject({
        ran: ["tenant_crm.find"],
        events: ["tenant_crm.find granted", "tenant_crm.find unavailable"],
        told: expect.stringContaining("is not available now"),
      })
    })
  })
})
