import { readFileSync } from "node:fs"
import { createServer } from "node:net"
import { join } from "node:path"
import { PGlite } from "@electric-sql/pglite"
import pg from "pg"
import { postgresLedger } from "toolcrib/ledgers"
import { afterAll, beforeAll, beforeEach, describe, expect, onTestFinished, test, vi } from "vitest"
import { startPostgres } from "../support/postgres.js"
import { REPOSITORY, temporaryFolder } from "../support/project.js"
import { COUNT, callsOf, count, historyOf, ledgerContract } from "./contract.js"
import { CLEAN_EXIT, together } from "./processes.js"
import { freshRow } from "./table.js"

let server = null
beforeAll(() => {
  server = startPostgres()
  return server.stop
})

function pool(more) {
  const made = new pg.Pool({ ...server.config, ...more })
  onTestFinished(() => made.end())
  return made
}

async function connection() {
  const made = new pg.Client(server.config)
  await made.connect()
  onTestFinished(() => made.end())
  return made
}

const opening = (more) => `
  import pg from "pg"
  import { postgresLedger } from "toolcrib/ledgers"
  const pool = new pg.Pool(${JSON.stringify({ ...server.config, allowExitOnIdle: true, ...more })})
  const ledger = postgresLedger(pool, "session")`

describe("PGlite", () => {
  const database = new PGlite()
  afterAll(() => database.close())
  ledgerContract(() => freshRow(database))
})

describe("pg", () => {
  beforeEach(async () => {
    await pool().query("drop table if exists toolcrib_ledgers")
  })

  ledgerContract(() => freshRow(pool()))

  test.each(["read\\ committed", "serializable"])("two processes at %s lose no count", async (level) => {
    const code = `${opening({ options: `-c default_transaction_isolation=${level}` })}
      tell(); await go()
      for (let call = 0; call < 100; call++) await ledger.update(${COUNT})`
    expect(await together([code, code])).toEqual([CLEAN_EXIT, CLEAN_EXIT])
    expect(await callsOf(postgresLedger(pool(), "session"))).toBe(200)
  })

  test("each key is text, and has a history of its own", async () => {
    const client = pool()
    const keys = ["1", "01", "a", "A", "a ", "'; drop table toolcrib_ledgers; --", "$2", "😀"]
    await Promise.all(keys.map((key) => postgresLedger(client, key).update(count)))
    const { rows } = await client.query(
      "select key from toolcrib_ledgers where history->'tools'->'send'->'calls' = '1'",
    )
    expect(rows.map(({ key }) => key).sort()).toEqual(keys.sort())
  })

  test("two transactions that both make the table go on unharmed", async () => {
    const [first, second, watcher] = [await connection(), await connection(), pool()]
    for (const client of [first, second]) await client.query("begin")
    await postgresLedger(first, "session").update(count)
    const waiting = postgresLedger(second, "session").update(count)
    await vi.waitUntil(
      async () => (await watcher.query("select from pg_locks where not granted")).rowCount,
      5000,
    )
    await first.query("commit")
    await waiting
    expect((await second.query("commit")).command).toBe("COMMIT")
    expect(await callsOf(postgresLedger(watcher, "session"))).toBe(2)
  })

  test("a table that was rolled back is made again", async () => {
    const client = await connection()
    const ledger = postgresLedger(client, "session")
    for (const end of ["rollback", "commit"]) {
      await client.query("begin")
      await ledger.update(count)
      await ledger.update(count)
      await client.query(end)
    }
    expect(await callsOf(ledger)).toBe(2)
  })

  test.each([0, 1])("a snapshot that shows %i calls and misses a later one is refused", async (calls) => {
    const [client, other] = [await connection(), postgresLedger(pool(), "session")]
    await (calls ? other.update(count) : historyOf(other))
    await client.query("begin isolation level repeatable read; select 1")
    await other.update(count)
    await expect(historyOf(postgresLedger(client, "session"))).rejects.toThrow("cannot use the ledger")
  })

  test("a role that may not make tables works once the documented SQL has run", async () => {
    const owner = pool()
    await owner.query("revoke create on schema public from public; create role app login password 'app'")
    const ledger = postgresLedger(pool({ user: "app", password: "app" }), "session")
    await expect(ledger.update(count)).rejects.toThrow("permission denied for schema public")

    await owner.query(/```sql\n(.*?)```/s.exec(readFileSync(join(REPOSITORY, "docs/ledgers.md"), "utf8"))[1])
    await ledger.update(count)
    await ledger.update(count)
    expect(await callsOf(ledger)).toBe(2)
  })

  test("a wrong password is refused, and not repeated", async () => {
    const ledger = postgresLedger(pool({ password: "hunter2" }), "session")
    await expect(ledger.update(count)).rejects.toThrow(
      /: password authentication failed for user "toolcrib"$/,
    )
  })

  test("a server that is down is refused", async () => {
    const ledger = postgresLedger(pool({ host: temporaryFolder() }), "session")
    await expect(ledger.update(count)).rejects.toThrow("connect ENOENT")
  })

  test("a server that never answers is refused, for every call that waits", async () => {
    const host = temporaryFolder()
    const sockets = []
    const silent = createServer((socket) => sockets.push(socket)).listen(join(host, ".s.PGSQL.5432"))
    const ledger = postgresLedger(pool({ host }), "session", { timeout: 100 })
    const results = await Promise.allSettled(Array.from({ length: 20 }, () => ledger.update(count)))
    silent.close()
    for (const socket of sockets) socket.destroy()
    for (const { reason } of results) expect(reason.message).toContain("no answer within 100 ms")
  })

  test("an update whose read came too late counts nothing", async () => {
    const [blocker, client] = [await connection(), await connection()]
    await postgresLedger(client, "session").update(count)
    await blocker.query("begin; lock table toolcrib_ledgers")
    await expect(postgresLedger(client, "session", { timeout: 100 }).update(count)).rejects.toThrow(
      "no answer",
    )
    await blocker.query("commit")
    await client.query("select 1")
    expect(await callsOf(postgresLedger(client, "session"))).toBe(1)
  })
})
