import { oneOf } from "toolcrib"
import { guard } from "toolcrib/runtime"
import { expect, test } from "vitest"
import { grantOf, grantsOf, thrown, tools } from "../support/grants.js"

const [ISSUE, LIST] = ["github.createIssue", "github.listRepos"]
const grant = grantOf([ISSUE, LIST], {
  confirm: tools.role([ISSUE]),
  limits: { [ISSUE]: { owner: oneOf(["acme"]) } },
})
const issue = { tool: ISSUE, input: { owner: "acme" } }
const outcome = async (options, call) => {
  const { verdict, code } = await guard(grant, options).admit(call)
  return `${verdict} ${code}`
}

test.each([
  ["a plain call", {}, { tool: LIST }, "allow granted"],
  ["a tool that is not held", {}, { tool: "Bash" }, "deny not-granted"],
  ["an unknown tool", {}, { tool: "nothing" }, "deny not-granted"],
  ["no approver", {}, issue, "confirm needs-approval"],
  ["the host's approval", {}, { ...issue, approved: true }, "allow approved"],
  ["the host's approval of a refused call", {}, { tool: ISSUE, input: {}, approved: true }, "deny limit"],
  ["an approver that agrees", { approve: async () => true }, issue, "allow approved"],
  ["one that refuses", { approve: () => false }, { ...issue, approved: true }, "deny not-approved"],
  ["one that answers something else", { approve: () => "yes" }, issue, "deny not-approved"],
  ["one that throws", { approve: () => Promise.reject(new Error("down")) }, issue, "deny approver-failed"],
  ["an agent that it cannot start", {}, { tool: LIST, agent: "other" }, "deny subagent"],
])("admit with %s", async (_, options, call, expected) => {
  expect(await outcome(options, call)).toBe(expected)
})

test("the approver is asked once for each call that needs it, under the tool's id", async () => {
  const asked = []
  const g = guard(grant, { approve: (request) => asked.push(request) > 0 })
  const again = { ...issue, tool: "mcp__github__openIssue" }
  for (const call of [issue, again, { tool: ISSUE, input: {} }, { tool: LIST }]) await g.admit(call)
  expect(asked).toEqual(Array(2).fill({ agent: "agent", ...issue }))
})

test("of five calls approved together, those after the grant has shrunk do not run", async () => {
  let ran = 0
  const g = guard(() => (ran < 3 ? grant : grant.narrow({ allowedTools: [] })), { approve: () => true })
  const run = async () => {
    if ((await g.admit(issue)).verdict === "allow") ran++
  }
  await Promise.all(Array.from({ length: 5 }, run))
  expect(ran).toBe(3)
})

test("a subagent's call is judged on its own grant, under the session's denials", async () => {
  const { lead } = grantsOf({
    lead: { role: tools.role([]), subagents: ["kid"] },
    kid: { role: tools.role([LIST, ISSUE]) },
    stranger: { role: tools.role([LIST]) },
  })
  const g = guard(lead.narrow({ disallowedTools: [ISSUE] }))
  const calls = [{ tool: LIST }, { tool: LIST, agent: "kid" }, { tool: ISSUE, agent: "kid" }]
  expect((await Promise.all(calls.map(g.admit))).map(({ verdict }) => verdict)).toEqual([
    "deny",
    "allow",
    "deny",
  ])
  expect((await guard(lead).admit({ tool: LIST, agent: "stranger" })).verdict).toBe("deny")
})

test("a grant function that throws admits nothing", async () => {
  const g = guard(() => {
    throw new Error("down")
  })
  await expect(g.admit({ tool: LIST })).rejects.toThrow("down")
})

test.each([
  [() => guard(undefined), "expected a grant"],
  [() => guard(grant, { aprove: () => true }), 'Did you mean "approve"?'],
  [() => guard(grant, { approve: true }), "expected a function"],
])("wrong arguments %# are refused", (make, text) => {
  expect(thrown(make).message).toContain(text)
})
