import { spawn } from "node:child_process"
import { once } from "node:events"
import { join } from "node:path"
import { createInterface } from "node:readline"
import { PGlite } from "@electric-sql/pglite"
import { expect, onTestFinished, test } from "vitest"
import { notesOverHttp } from "../mcp/support.js"
import { cleanEnv, REPOSITORY, temporaryFolder } from "../support/project.js"

async function startService(home, log) {
  const env = cleanEnv(home, { PORT: "0", DATA_DIR: join(home, "data") })
  const args = ["node_modules/jiti/lib/jiti-cli.mjs", "examples/platform/main.ts"]
  const child = spawn(process.execPath, args, { cwd: REPOSITORY, env, stdio: ["ignore", "pipe", "inherit"] })
  const stop = async () => child.kill() && (await once(child, "close"))
  onTestFinished(stop)
  const lines = createInterface({ input: child.stdout })
  const [url] = /http:\S+/.exec(await once(lines, "line"))
  lines.on("line", (line) => log.push(line.replace(/^\S+ (\S+) \S+/, "$1")))
  const as = (key) => async (method, path, body) => {
    const response = await fetch(url + path, {
      method,
      headers: { authorization: `Bearer ${key}` },
      body: JSON.stringify(body),
    })
    return { code: response.status, ...(await response.json()) }
  }
  return { stop, free: as("free-key"), paid: as("paid-key"), stranger: as("wrong") }
}

const refund = (amount, tenantId = "acme", orderId = "A1") => ["refund", { tenantId, orderId, amount }]
const verify = (code) => ["verifyCustomer", { tenantId: "acme", code }]
const mail = (to) => ["sendEmail", { to, text: "Hello." }]

test("a session keeps its tenant, its budgets and its pending approval across a restart", async () => {
  const [home, log, notes] = [temporaryFolder(), [], await notesOverHttp()]
  let service = await startService(home, log)
  const { free, paid, stranger } = service

  await paid("PUT", "/servers", { tenant_notes: notes.url })
  expect(await paid("PUT", "/tools", { enabled: ["tenant_notes.serch"] })).toMatchObject({
    code: 400,
    error: expect.stringContaining("tenant_notes.search"),
  })
  await paid("PUT", "/tools", { enabled: ["tenant_notes.search"] })
  expect((await paid("GET", "/tools")).rows).toEqual(
    expect.arrayContaining([
      expect.objectContaining({ tool: "tenant_notes.search", on: true }),
      expect.objectContaining({ tool: "tenant_notes.wipe", on: false, lockedBy: null }),
    ]),
  )
  await free("PUT", "/tools", { enabled: ["refund"] })
  expect((await free("GET", "/tools")).rows).toContainEqual(
    expect.objectContaining({ tool: "refund", on: false, lockedBy: "plan" }),
  )
  expect(await paid("POST", "/sessions", { contacts: [], tenantId: "hobby" })).toMatchObject({ code: 400 })
  expect(await stranger("GET", "/tools")).toMatchObject({ code: 401 })

  const { id } = await paid("POST", "/sessions", { contacts: ["ann@example.com"] })
  const send = (body) => service.paid("POST", `/messages/${id}`, body)
  const say = (...calls) =>
    send({ text: calls.map(([name, input]) => `${name} ${JSON.stringify(input)}`).join("\n") })
  expect(await free("POST", `/messages/${id}`, { text: "Hello" })).toMatchObject({ code: 404 })

  await say(verify("0000"))
  await say(refund(50))
  await say(verify("1234"))
  await say(refund(50))
  const found = await say(["mcp__tenant_notes__search", { region: "eu" }], ["mcp__tenant_notes__wipe", {}])
  expect(found.text).toContain("found eu")
  const { waiting } = await say(refund(1000), refund(1001))
  expect(waiting).toMatchObject([{ tool: "refund", input: { amount: 1000 } }])
  expect(await say(refund(1))).toMatchObject({ code: 409 })

  await service.stop()
  notes.close()
  log.length = 0
  service = await startService(home, log)

  const twice = await Promise.all([1, 2].map(() => send({ approve: [waiting[0].id] })))
  expect(twice.map(({ code }) => code).sort()).toEqual([200, 409])
  expect((await say(refund(1000))).text).toContain("950 of that is left")
  await say(refund(10, "hobby", "H1"))
  await say(["mcp__tenant_notes__search", { region: "eu" }])
  expect((await say(mail("someone@example.net"))).waiting).toHaveLength(1)
  await send({ approve: [] })
  await say(...Array(4).fill(mail("ann@example.com")))
  await service.stop()

  expect(log.sort()).toEqual([
    "refund approved",
    "refund budget",
    "refund limit",
    "sendEmail budget",
    ...Array(3).fill("sendEmail granted"),
    "sendEmail not-approved",
    "tenant_notes.search unavailable",
  ])
  const postgres = await PGlite.create(join(home, "data"))
  onTestFinished(() => postgres.close())
  const rows = async (text) => (await postgres.query(text, [], { rowMode: "array" })).rows.flat()
  expect(await rows("select id, refunded from orders order by id")).toEqual(["A1", 1050, "H1", 0])
  expect(await rows("select recipient from outbox")).toEqual(Array(3).fill("ann@example.com"))
  expect(notes.events).toEqual([])
}, 180_000)
