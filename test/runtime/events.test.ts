import { commands, oneOf } from "toolcrib"
import { guard, memoryLedger } from "toolcrib/runtime"
import { describe, expect, onTestFinished, test, vi } from "vitest"
import { grantOf } from "../support/grants.js"
import { supportSession } from "../support/support-policy.js"

function watched(grant, options) {
  const events = []
  return { events, g: guard(grant, { onDecision: (event) => events.push(event), ...options }) }
}

test("each call gives one event, with only the arguments that were judged", async () => {
  const { g, events } = watched(supportSession(), { ledger: memoryLedger(), approve: () => false })
  await g.admit({ tool: "getOrder", input: { tenantId: "t2", orderId: "private" }, agent: "helper" })
  await g.admit({ tool: "readPage", input: { url: "private" } })
  await g.admit({ tool: "sendEmail", input: { to: "x@evil.com", text: "private" } })
  await g.admit({ tool: "drop", input: { all: "private" } })
  const common = {
    time: expect.stringMatching(/^\d{4}-.*Z$/),
    reason: expect.any(String),
    enforced: true,
    agent: "support",
  }
  expect(events).toEqual([
    {
      ...common,
      agent: "helper",
      tool: "getOrder",
      verdict: "deny",
      code: "limit",
      input: { tenantId: "t2" },
    },
    { ...common, tool: "readPage", verdict: "allow", code: "granted", input: {} },
    { ...common, tool: "sendEmail", verdict: "deny", code: "not-approved", input: { to: "x@evil.com" } },
    { ...common, tool: "drop", verdict: "deny", code: "not-granted", input: {} },
  ])
})

test("a search's pattern is judged with its folder", async () => {
  const { g, events } = watched(grantOf(["Glob"], { files: {} }))
  await g.admit({ tool: "Glob", input: { pattern: "../*", path: "src" } })
  expect(events[0].input).toEqual({ pattern: "../*", path: "src" })
})

const shell = grantOf(["Bash"], { limits: { Bash: { command: commands(["true"]) } } })

test.each([
  "curl -H 'Authorization: Bearer SECRET' x",
  'curl -H "X-Api-Key: SECRET" x',
  "curl -u ann:SECRET x",
  "git clone https://ann:SECRET@example.com/a",
  "curl 'https://example.com/?a=1&access_token=SECRET&b=2'",
  "GITHUB_TOKEN=SECRET gh pr list",
  'export DB_PASSWORD="a SECRET b"',
  "login --password SECRET",
  'curl -H "Authorization: ApiKey SECRET" x',
  "curl -H 'Cookie: theme=dark; sid=SECRET' x",
  "echo password = SECRET",
  "aws configure set aws_secret_access_key SECRET",
  "psql postgres://ann:a/SECRET@example.com/db",
  "login --api-key=SECRET",
  `curl -d '{"client_secret": "SECRET"}' x`,
  'curl -d "{\\"password\\":\\"SECRET\\"}" x',
  "echo ghp_SECRET0123456789abcdef",
  "echo sk-ant-api03-SECRET0123456789",
  "echo '-----BEGIN RSA PRIVATE KEY-----\nSECRET'",
  `echo ${"a ".repeat(3000)} SECRET`,
])("a credential stays out of the event: %#", async (command) => {
  const { g, events } = watched(shell)
  await g.admit({ tool: "Bash", input: { command } })
  expect(events[0].input.command).toContain("[hidden]")
  expect(JSON.stringify(events)).not.toContain("SECRET")
})

test.each([
  "git commit --author=Ann -m 'fix: the token parser'",
  "ls -la src/auth/keys.ts",
  "npm run test:auth -- a=1",
])("a plain command is logged as it is: %s", async (command) => {
  const { g, events } = watched(shell)
  await g.admit({ tool: "Bash", input: { command } })
  expect(events[0].input).toEqual({ command })
})

test("so does an argument or a field that is named like one, and any input gives plain JSON", async () => {
  const limits = { "slack.sendMessage": { apiKey: oneOf(["a"]), body: oneOf([1]) } }
  const { g, events } = watched(grantOf(["slack.sendMessage"], { limits }))
  const body = {
    password: "SECRET",
    size: 1n,
    args: ["--token", "SECRET"],
    header: { name: "Cookie", value: "SECRET" },
  }
  body.self = body
  await g.admit({ tool: "slack.sendMessage", input: { apiKey: "SECRET", body } })
  expect(JSON.stringify(events)).not.toContain("SECRET")
  expect(events[0].input.apiKey).toBe("[hidden]")
})

test.each([
  ["throws", () => JSON.parse("{")],
  ["rejects", () => Promise.reject(new Error("full"))],
])("a sink that %s changes no verdict, and is reported once", async (_, onDecision) => {
  const said = vi.spyOn(console, "error").mockImplementation(() => {})
  onTestFinished(() => said.mockRestore())
  const codeOf = async (command) =>
    (await guard(shell, { onDecision }).admit({ tool: "Bash", input: { command } })).code
  expect([await codeOf("true"), await codeOf("rm a"), await codeOf("true")]).toEqual([
    "granted",
    "limit",
    "granted",
  ])
  expect(said).toHaveBeenCalledOnce()
})

describe("an observing guard", () => {
  test.each([
    ["by its option", supportSession(), { mode: "observe" }],
    ["by the policy", supportSession({ mode: "observe" }), {}],
  ])("%s runs everything, asks nobody, and reports what it would have decided", async (_, grant, options) => {
    const approve = vi.fn()
    const { g, events } = watched(grant, { ledger: memoryLedger(), approve, ...options })
    const calls = [
      { tool: "unheard" },
      { tool: "readPage" },
      ...Array(4).fill({ tool: "sendEmail", input: { to: "x@evil.com" } }),
    ]
    for (const call of calls)
      expect(await g.admit(call)).toMatchObject({ verdict: "allow", code: "observed" })
    expect(events.map(({ code }) => code)).toEqual([
      "not-granted",
      "granted",
      ...Array(3).fill("needs-approval"),
      "budget",
    ])
    expect([g.mode, approve.mock.calls, events.some(({ enforced }) => enforced)]).toEqual([
      "observe",
      [],
      false,
    ])
  })

  test("lets no call that it would have refused unlock another", async () => {
    const { g, events } = watched(supportSession(), { mode: "observe", ledger: memoryLedger() })
    const verify = { tool: "verifyCustomer", input: { tenantId: "t2" } }
    await g.admit(verify)
    await g.settle(verify, { ok: true })
    await g.admit({ tool: "refund", input: { tenantId: "t1", amount: 1 } })
    expect(events.map(({ code }) => code)).toEqual(["limit", "history"])
  })

  test("also logs the paths and commands that a policy could judge", async () => {
    const { g, events } = watched(grantOf(["Read"]), { mode: "observe" })
    await g.admit({ tool: "Read", input: { file_path: "a.ts", limit: 5 } })
    expect(events[0].input).toEqual({ file_path: "a.ts" })
  })

  test("enforces if its option says so, and a misspelt mode is an error", async () => {
    const session = supportSession({ mode: "observe" })
    expect((await guard(session, { mode: "enforce" }).admit({ tool: "unheard" })).verdict).toBe("deny")
    expect(() => guard(session, { mode: "Observe" })).toThrow('expected one of "enforce", "observe"')
  })
})
