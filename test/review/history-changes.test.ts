import { runSync } from "effect/Effect"
import { absent, emails, fields, fromContext, oneOf, optional, paths, range } from "toolcrib"
import { limiter } from "toolcrib/limits"
import { expect, test } from "vitest"
import { compileData } from "../../dist/hierarchy/compile.js"
import { changesBetween } from "../../dist/review/diff.js"
import { CompiledPolicy } from "../../dist/runtime/all.js"
import { project } from "../support/project.js"
import { supportPolicy, supportTools } from "../support/support-policy.js"

const role = (...ids) => supportTools.role(ids)

function compiled({ rules = [], mode, tenantId = "string", ...agent }) {
  const agents = { a: { role: supportTools.all.difference(role("delegate")), ...agent } }
  const context = { tenantId, contacts: "string[]", cap: "number" }
  return new CompiledPolicy(runSync(compileData(supportPolicy({ agents, rules, mode, context }))), limiter)
}
const gains = (before, after) =>
  changesBetween(compiled(before), compiled(after)).gains.map(({ what }) => what)

const on = (limit) => ({ limits: { refund: { amount: limit } } })
const unless = (max) => ({ confirmUnless: { refund: { amount: range({ max }) } } })
const rules = (...list) => ({ rules: list })
const budget = (atMost, ...ids) => ({ atMost, of: role(...ids) })
const taint = (more) => ({ after: role("readPage"), deny: role("sendEmail"), ...more })
const sparing = (...to) => taint({ unless: { sendEmail: { to: emails(to) } } })

test.each([
  [on(range({ max: 100 })), on(range({ max: 101 })), "now allows numbers up to 101"],
  [on(range({ min: 0, max: 1 })), on(range({ max: 1 })), "any number down from 0"],
  [on(emails(["a@b.c"])), on(emails(["@b.c"])), 'now allows "@b.c"'],
  [on(oneOf([1])), on(optional(oneOf([1]))), "now allows leaving it out"],
  [on(absent()), on(optional(oneOf([1]))), "limit dropped"],
  [on(fields({ a: oneOf([1]), b: absent() })), on(fields({ a: oneOf([1]) })), 'anything in its field "b"'],
  [on(fields({ a: oneOf([1]) })), on(fields({ a: oneOf([1, 2]) })), 'one of 1, 2 in its field "a"'],
  [
    { limits: { "*": { tenantId: oneOf(["a"]) } } },
    { limits: { refund: { tenantId: oneOf(["a"]) } } },
    "limit dropped",
  ],
  [unless(100), unless(200), "up to 200 without approval"],
  [unless(100), {}, "limit dropped: needs approval unless"],
  [rules(budget(3, "refund")), rules(budget(4, "refund")), "budget raised from 3 to 4"],
  [rules(budget(3, "refund")), {}, "limit dropped: at most 3 calls"],
  [
    rules(budget(3, "refund", "sendEmail")),
    rules(budget(3, "refund"), budget(3, "sendEmail")),
    "no longer counts",
  ],
  [rules({ until: role("verifyCustomer"), deny: role("refund") }), {}, "limit dropped: refused until"],
  [
    rules({ until: role("getOrder"), deny: role("refund") }),
    rules({ until: role("getOrder", "readPage"), deny: role("refund") }),
    'now unlocked by "readPage"',
  ],
  [
    rules(taint({ after: role("readPage", "getOrder") })),
    rules(taint()),
    'no longer restricted after "getOrder"',
  ],
  [rules(taint()), rules(taint({ deny: undefined, confirm: role("sendEmail") })), "may now be approved"],
  [rules(taint()), rules(sparing("a@b.c")), "now exempt if"],
  [rules(sparing("a@b.c")), rules(sparing("@b.c")), "now exempt if"],
  [{}, { tenantId: "string[]" }, "may now be a list"],
  [{}, { mode: "observe" }, "nothing is enforced"],
])("widening %# is a gain, and its reverse is none", (narrow, wide, text) => {
  expect(gains(narrow, wide).join("\n")).toContain(text)
  expect(gains(wide, narrow)).toEqual([])
})

test.each([
  [on(oneOf(["a"])), on(oneOf(fromContext("tenantId")))],
  [on(oneOf(fromContext("contacts"))), on(oneOf(fromContext("tenantId")))],
  [on(paths(["a/**"])), on(paths(fromContext("tenantId")))],
  [on(range({ max: 5 })), on(range({ max: fromContext("cap") }))],
  [rules(budget(3, "refund")), rules({ ...budget(3, "refund"), sum: "amount" })],
])("change %# cannot be proved to be within, either way", (one, other) => {
  expect([gains(one, other).length, gains(other, one).length]).toEqual([1, 1])
})

test("the order and the reasons of rules are no change", () => {
  const list = [budget(3, "refund"), budget(5, "refund", "sendEmail"), sparing("a@b.c")]
  const again = list.toReversed().map((rule) => ({ ...rule, because: "it is so" }))
  expect(changesBetween(compiled(rules(...list)), compiled(rules(...again)))).toEqual({
    gains: [],
    losses: [],
  })
})

const config = (more = "") => `
import { definePolicy, fields, fromContext, oneOf, optional, range, registry, toolset } from "toolcrib"
const tools = registry([toolset({ get: { args: ["tenantId"] }, pay: { args: ["tenantId", "order"] } })])
export default definePolicy({
  registry: tools, ${more}
  context: { tenantId: "string" },
  agents: { a: { role: tools.all, limits: { "*": { tenantId: oneOf(fromContext("tenantId")) } },
    confirmUnless: { pay: { order: optional(fields({ total: range({ max: 9 }) })) } } } },
  rules: [{ atMost: 3, of: tools.role(["pay"]) }],
})`

test.each([
  ['get --input {"tenantId":"t1"} --context {"tenantId":"t1"}', "allow"],
  ['get --input {"tenantId":"t2"} --context {"tenantId":"t1"}', "deny"],
  ['get --input {"tenantId":"t1"}', "no session has given"],
  ['pay --input {"tenantId":"t1"} --context {"tenantId":"t1"}', "depends on what the session did before"],
  ['pay --input {"tenantId":"t1","order":{"total":10}} --context {"tenantId":"t1"}', "confirm"],
  ['get --context {"tenant":"t1"}', 'Did you mean "tenantId"?'],
])("explain a %s says %j", async (line, text) => {
  const { stdout, stderr } = await project({ "toolcrib.config.ts": config() }).toolcrib([
    "explain",
    "a",
    ...line.split(" "),
  ])
  expect((stdout + stderr).replace(/\s+/g, " ")).toContain(text)
})

test("the generated module holds all of it, and show and check say that a policy only observes", async () => {
  const user = project({ "toolcrib.config.ts": config('mode: "observe",') })
  await user.toolcrib(["generate"])
  expect(user.read("generated/agents.ts")).toContain("[historyKind, oneOfKind, rangeKind, fieldsKind]")
  for (const args of [["check"], ["show"], ["show", "a"], ["show", "-f", "markdown"], ["show", "-f", "html"]])
    expect(await user.toolcrib(args)).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/nothing\s+is\s+enforced/),
    })
  const { stdout } = await user.toolcrib(["show", "a"])
  expect(stdout.replace(/\s+/g, " ")).toContain('at most 3 calls of "pay" in a session')
})
