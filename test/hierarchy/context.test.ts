import { readFileSync } from "node:fs"
import fc from "fast-check"
import { compilePolicy, openSession, restoreSession } from "toolcrib/hierarchy"
import { expect, test } from "vitest"
import { thrown } from "../support/grants.js"
import { CONTEXT, supportPolicy, supportTools } from "../support/support-policy.js"

const agents = compilePolicy(supportPolicy())
const tenantsOf = (grant) =>
  ["t1", "t2"].filter((tenantId) => grant.decide("getOrder", { tenantId }).verdict === "allow")
const stored = () => JSON.parse(JSON.stringify(openSession(agents.support, { context: CONTEXT })))

test.each([
  [undefined, 'expected a string but found undefined in "tenantId" of the context'],
  [{ tenantId: "t1" }, '"contacts" of the context'],
  [{ ...CONTEXT, tenantId: 1 }, "expected a string but found 1"],
  [{ ...CONTEXT, tenantId: ["t1", "t2"] }, "expected a string but found a list"],
  [{ ...CONTEXT, contacts: "ann@example.com" }, "expected a list of strings"],
  [{ ...CONTEXT, tenantID: "t2" }, 'Did you mean "tenantId"?'],
  [{ ...CONTEXT, tenantId: "t".repeat(2 ** 23) }, "more than 8388608 characters as JSON in the context"],
  [Promise.resolve(CONTEXT), "expected an object but found a Promise"],
])("wrong context %# opens no session", (context, text) => {
  expect(thrown(() => openSession(agents.support, { context }))).toMatchObject({
    _tag: "InvalidToolConfigError",
    message: expect.stringContaining(text),
  })
})

test.each(["subagents", "reaches"])(
  "shedding a limit from the context through %s is a build error",
  (link) => {
    const { support, helper } = supportPolicy().agents
    const others = {
      support,
      helper: { ...helper, [link]: ["clerk"] },
      clerk: { role: supportTools.role(["getOrder"]) },
    }
    expect(() => supportPolicy({ agents: others })).toThrow('Give "clerk" a limit on "tenantId" too.')
  },
)

test("version 2 of the stored session is written and read as the fixture has it", () => {
  const row = JSON.parse(readFileSync(new URL("../fixtures/session-v2.json", import.meta.url), "utf8"))
  expect(stored()).toEqual(row)
  const session = restoreSession(agents, row)
  expect([tenantsOf(session), tenantsOf(session.subagents.helper)]).toEqual([["t1"], ["t1"]])
})

test("a session's context never changes", () => {
  const context = structuredClone(CONTEXT)
  const session = openSession(agents.support, { context })
  context.tenantId = "t2"
  context.contacts.push("x@evil.com")
  expect(session.toJSON().context).toEqual(CONTEXT)
  expect(() => session.toJSON().context.contacts.push("x@evil.com")).toThrow()
  expect(() => openSession(session, { context })).toThrow("cannot change")
  expect(() => restoreSession(agents, stored(), { context })).toThrow("cannot change")
})

test("a session from before the policy had a value still opens, and is refused the calls that need it", () => {
  const { context, ...older } = stored()
  for (const row of [
    { ...older, version: 1 },
    { ...older, context: { ...context, tenantId: ["t1", "t2"] } },
  ]) {
    const session = restoreSession(agents, row)
    expect([session.tools, tenantsOf(session)]).toEqual([older.tools, []])
  }
})

test("no sequence of narrowing, reopening, storing and restoring loosens a limit", () => {
  const ids = fc.subarray([...supportTools.all.tools], { minLength: 4 })
  const again = (grant) => JSON.parse(JSON.stringify(grant))
  const move = fc.oneof(
    ids.map((allowedTools) => (grant) => grant.narrow({ allowedTools })),
    ids.map((enabled) => (grant) => openSession(grant, { levels: [{ enabled }] })),
    ids.map((enabled) => (grant) => restoreSession(agents, again(grant), { levels: [{ enabled }] })),
    fc.constant((grant) => restoreSession(agents, JSON.stringify(grant))),
  )
  const calls = ["getOrder", "refund"].flatMap((tool) =>
    ["t1", "t2", undefined].flatMap((tenantId) =>
      [50, 500, 5000].map((amount) => [tool, { tenantId, amount }]),
    ),
  )
  const decisions = (grant) =>
    [grant, grant.subagents.helper].flatMap((each) => calls.map((call) => each.decide(...call)))
  fc.assert(
    fc.property(fc.constantFrom("t1", "t2"), fc.array(move, { maxLength: 6 }), (tenantId, moves) => {
      let grant = openSession(agents.support, { context: { ...CONTEXT, tenantId } })
      for (const next of moves) {
        const before = decisions(grant)
        grant = next(grant)
        const changed = decisions(grant).filter(({ code }, at) => code !== before[at].code)
        expect(changed.filter(({ code }) => code !== "not-granted")).toEqual([])
      }
    }),
    { seed: 20270102, numRuns: 150 },
  )
})
