import { existsSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { beforeAll, describe, expect, test } from "vitest"
import { startPostgres } from "../support/postgres.js"
import { temporaryFolder } from "../support/project.js"
import { CLEAN_EXIT, start, together } from "./processes.js"

let server = null
beforeAll(() => {
  server = startPostgres()
  return server.stop
})

const LEDGERS = {
  file: (folder) => `fileLedger(${JSON.stringify(join(folder, "ledger.json"))})`,
  PostgreSQL: (folder) =>
    `postgresLedger(new pg.Pool(${JSON.stringify({ ...server.config, allowExitOnIdle: true })}), ${JSON.stringify(folder)})`,
}

describe.each(Object.entries(LEDGERS))("two processes on one %s", (_, ledger) => {
  /** `worker` is a process that makes its calls at once. Each that runs sends an email, and then does `afterSending`. */
  function session(budget) {
    const folder = temporaryFolder()
    const outbox = join(folder, "outbox")
    const worker = (calls, afterSending = "") => `
      import assert from "node:assert"
      import { appendFileSync } from "node:fs"
      import pg from "pg"
      import { definePolicy, registry, toolset } from "toolcrib"
      import { compilePolicy } from "toolcrib/hierarchy"
      import { fileLedger, postgresLedger } from "toolcrib/ledgers"
      import { guard } from "toolcrib/runtime"

      const tools = registry([toolset({ sendEmail: { args: ["to"] } })])
      const rules = [{ atMost: ${budget}, of: tools.all }]
      const agents = compilePolicy(definePolicy({ registry: tools, agents: { support: { role: tools.all } }, rules }))
      const g = guard(agents.support, { ledger: ${ledger(folder)} })
      let sent = 0
      tell(); await go()
      await Promise.all(Array.from({ length: ${calls} }, async () => {
        const call = { tool: "sendEmail", input: { to: "ann@example.com" } }
        const { verdict, code, reason } = await g.admit(call)
        if (verdict !== "allow") return assert.equal(code, "budget", reason)
        appendFileSync(${JSON.stringify(outbox)}, "x")
        sent++
        ${afterSending}
        await g.settle(call, { ok: true })
      }))`
    return { worker, sent: () => (existsSync(outbox) ? readFileSync(outbox).length : 0) }
  }

  test.each([3, 150])(
    "of 200 calls at once against a budget of %i, exactly that many run",
    async (budget) => {
      const { worker, sent } = session(budget)
      expect(await together([worker(100), worker(100)])).toEqual([CLEAN_EXIT, CLEAN_EXIT])
      expect(sent()).toBe(budget)
    },
  )

  test("what a killed one has spent stays spent", async () => {
    const { worker, sent } = session(3)
    const killed = start(worker(100, 'if (sent === 2) process.kill(process.pid, "SIGKILL")'))
    const other = start(worker(100))
    await Promise.all([killed.told(), other.told()])
    killed.go()
    expect((await killed.ended).code).toBe("SIGKILL")
    expect(sent()).toBe(2)
    other.go()
    expect(await other.ended).toEqual(CLEAN_EXIT)
    expect(sent()).toBe(3)
  })

  test("one that is killed while both are writing costs at most the call that it had under way", async () => {
    const { worker, sent } = session(150)
    const dying = worker(100, 'if (sent === 20) setTimeout(() => process.kill(process.pid, "SIGKILL"), 1)')
    expect(await together([dying, worker(100)])).toEqual([{ code: "SIGKILL", stderr: "" }, CLEAN_EXIT])
    expect(await together([worker(100)])).toEqual([CLEAN_EXIT])
    expect([149, 150]).toContain(sent())
  })
})
