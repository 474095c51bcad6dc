import { statSync } from "node:fs"
import { join } from "node:path"
import { expect, test } from "vitest"
import { mcpProject, rawProxy, scripted, tool } from "./support.js"

const NAMES = ["verify", "refund", "mail", "wipe", "changed"]
const SHOP = `mcpServer("s", { verify: {}, refund: { args: ["tenant", "amount"] }, mail: {}, wipe: {}, changed: { digest: "a.b.c" } })`

function shop(source, agent, more = "", names = NAMES) {
  const servers = { s: scripted(), tenant_crm: scripted() }
  const user = mcpProject(servers, { tools: names.map((name) => tool(name)) })
  user.write({
    "toolcrib.config.ts": `import { definePolicy, fromContext, mcpServer, oneOf, openServer, paths, range, registry } from "toolcrib"
const tools = registry([${source}])
export default definePolicy({ registry: tools, agents: { a: { ${agent} } }, ${more} })`,
  })
  const calls = () =>
    user
      .received()
      .map((line) => JSON.parse(line))
      .filter(({ method }) => method === "tools/call")
  const events = () =>
    user
      .read(".toolcrib/decisions.jsonl")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line))
  return {
    ...user,
    calls,
    events,
    ran: () => calls().map(({ params }) => params.name),
    codes: () => events().map(({ tool, code }) => `${tool} ${code}`),
  }
}

const RULES = `rules: [{ atMost: 3, of: tools.role(["s.mail"]) }, { until: tools.role(["s.verify"]), deny: tools.role(["s.refund"]) }]`
const textOf = ({ result }) => result.content[0].text

test("without a ledger, a tool under a history rule is refused with what to pass", async () => {
  const user = shop(SHOP, "role: tools.all", RULES)
  const proxy = rawProxy(user, ["a", "s"])
  expect(textOf(await proxy.call("mail"))).toContain("Start toolcrib proxy with --ledger .toolcrib/sessions/")
  await proxy.call("wipe")
  expect([user.ran(), user.codes()]).toEqual([["wipe"], ["s.mail ledger", "s.wipe granted"]])
})

test("two proxies on one ledger share a budget, and what a success has unlocked", async () => {
  const user = shop(SHOP, "role: tools.all", RULES)
  const [first, second] = [1, 2].map(() =>
    rawProxy(user, ["a", "s", "--ledger", ".toolcrib/sessions/1.json"]),
  )
  await Promise.all([first, second].flatMap((proxy) => [1, 2, 3].map(() => proxy.call("mail"))))
  expect(user.ran()).toEqual(["mail", "mail", "mail"])

  const failed = (id) => JSON.stringify({ jsonrpc: "2.0", id, result: { content: [], isError: true } })
  await first.call("verify", { lines: [failed(1_000_004)], silent: true })
  expect(textOf(await second.call("refund"))).toContain("until a call of")
  await first.call("verify")
  expect(textOf(await second.call("refund"))).toBe("ran refund")
})

test("a stored session brings its context, and each call is one line of the project's log", async () => {
  const limits = `limits: { "s.refund": { tenant: oneOf(fromContext("tenant")) } }, confirmUnless: { "s.refund": { amount: range({ max: 100 }) } }`
  const user = shop(SHOP, `role: tools.all, ${limits}`, `context: { tenant: "string" }`)
  const session = {
    version: 2,
    agent: "a",
    tools: ["s.refund", "s.changed"],
    subagents: {},
    context: { tenant: "t1" },
  }
  user.write({ "session.json": JSON.stringify(session) })
  const proxy = rawProxy(user, ["a", "s", "--session", "session.json"])
  for (const [tenant, amount] of [
    ["t1", 5],
    ["t2", 5],
    ["t1", 500],
  ])
    await proxy.call("refund", { tenant, amount })
  for (const name of ["wipe", "changed", "nothing"]) await proxy.call(name)
  expect(user.ran()).toEqual(["refund"])
  expect(user.codes()).toEqual([
    "s.refund granted",
    "s.refund limit",
    "s.refund not-approved",
    "s.wipe not-granted",
    "s.changed unavailable",
    "s.nothing not-granted",
  ])
  expect(statSync(join(user.root, ".toolcrib/decisions.jsonl")).mode & 0o077).toBe(0)
})

test("an observing proxy shows and runs every tool, with its input as it came, outside any sandbox", async () => {
  const source = `mcpServer("s", { save: { does: { writes: "path" } }, wipe: { does: {} }, changed: { digest: "a.b.c", does: {} } })`
  const agent = `role: tools.role(["s.save", "s.changed"]), files: { write: ["docs/**"] }`
  const names = ["save", "wipe", "changed", "new"]
  // In the sandbox this server could neither read its script nor write what it has received.
  const user = shop(source, agent, `mode: "observe"`, names)
  const proxy = rawProxy(user, ["a", "s"])
  expect(await proxy.names()).toEqual(names)
  for (const name of names) await proxy.call(name, { path: "docs/a" })
  expect(user.calls().map(({ params }) => params)).toEqual(
    names.map((name) => ({ name, arguments: { path: "docs/a" } })),
  )
  expect(user.codes()).toEqual([
    "s.save granted",
    "s.wipe not-granted",
    "s.changed unavailable",
    "s.new not-granted",
  ])
  expect(user.events().filter(({ enforced }) => enforced)).toEqual([])
})

const OPEN = `openServer("tenant_*", { local: false })`
const FIXED = {
  tools: ["tenant_crm.find", "tenant_crm.gone"],
  servers: { tenant_crm: ["find", "delete", "gone"] },
}

test.each([
  ["what it lists, without a session", "role: tools.all", undefined, ["find", "delete", "new"]],
  ["nothing, until a level turns it on", "role: tools.role([]), mayEnable: tools.all", undefined, []],
  ["what a session has fixed", "role: tools.role([]), mayEnable: tools.all", FIXED, ["find"]],
])("a server that an openServer stands for offers %s", async (_, agent, session, expected) => {
  const user = shop(OPEN, agent, "", ["find", "delete", "new", "a.b", "a_b"])
  user.write({ "session.json": JSON.stringify({ version: 2, agent: "a", subagents: {}, ...session }) })
  const proxy = rawProxy(user, ["a", "tenant_crm", ...(session ? ["--session", "session.json"] : [])])
  for (const name of ["find", "delete", "new", "gone", "a_b"]) await proxy.call(name)
  expect([await proxy.names(), user.ran()]).toEqual([expected, expected])
})

test.each([
  ["other", 'has no server "other"'],
  ["tenant_*", "is a pattern"],
])("the server %s is none that an openServer stands for", async (server, message) => {
  const proxy = rawProxy(shop(OPEN, "role: tools.all"), ["a", server, "--", "true"])
  expect(await proxy.exited).toBe(2)
  expect(proxy.stderr).toContain(message)
})
