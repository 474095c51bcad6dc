import assert from "node:assert/strict"
import { appendFileSync, mkdtempSync, rmSync } from "node:fs"
import { writeFile } from "node:fs/promises"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { BasicTracerProvider } from "@opentelemetry/sdk-trace-base"
import pg from "pg"
import { fileLedger, type History, type Ledger, postgresLedger } from "toolcrib/ledgers"
import { type DecisionEvent, fileSink, otelSink } from "toolcrib/sinks"
import { startPostgres } from "../test/support/postgres.js"
import { duration, random, ratio, table, timeCalls, timeRuns } from "./measure.js"

const ROUNDS = 300

const row = (what: string, floor: string, times: { ours: number; floor: number }) => ({
  "one call": what,
  toolcrib: duration(times.ours),
  floor: `${duration(times.floor)}, ${floor}`,
  "toolcrib / floor": ratio(times.ours, times.floor),
})

const count = ({ tools }: History): History => ({
  version: 1,
  tools: { refund: { calls: (tools.refund?.calls ?? 0) + 1, totals: { amount: random(1000) } } },
})

async function timeLedger(ledger: Ledger, floor: () => unknown): Promise<{ ours: number; floor: number }> {
  const times = await timeRuns({ ours: () => ledger.update(count), floor }, ROUNDS)
  await ledger.update((history) => {
    assert.equal(history.tools.refund?.calls, ROUNDS + 1)
    return history
  })
  return times
}

const folder = mkdtempSync(join(tmpdir(), "toolcrib-bench-"))
const server = startPostgres()
const pool = new pg.Pool(server.config)
try {
  const text = JSON.stringify(count({ version: 1, tools: {} }))
  await pool.query("create table bare (key text primary key, calls int); insert into bare values ('a', 0)")
  const file = await timeLedger(fileLedger(join(folder, "ledger.json")), () =>
    writeFile(join(folder, "bare.json"), text, { flush: true }),
  )
  const postgres = await timeLedger(postgresLedger(pool, "a"), () =>
    pool.query("update bare set calls = calls + 1 where key = $1", ["a"]),
  )

  const event = (): DecisionEvent => ({
    time: new Date().toISOString(),
    agent: "support",
    tool: "refund",
    verdict: "allow",
    code: "granted",
    reason: 'Agent "support" holds "refund".',
    enforced: true,
    input: { amount: random(1000) },
  })
  const provider = new BasicTracerProvider()
  const [toFile, toOtel] = [fileSink(join(folder, "log.jsonl")), otelSink(provider)]
  const tracer = provider.getTracer("bare")
  const log = timeCalls({
    ours: () => toFile(event()),
    floor: () => appendFileSync(join(folder, "bare.jsonl"), `${JSON.stringify(event())}\n`),
  })
  const otel = timeCalls({ ours: () => toOtel(event()), floor: () => tracer.startSpan(event().tool).end() })

  table("Ledgers and sinks", [
    row("fileLedger", "one synced write", file),
    row("postgresLedger", "one update", postgres),
    row("fileSink", "appendFileSync", log),
    row("otelSink", "an empty span", otel),
  ])
} finally {
  await pool.end()
  server.stop()
  rmSync(folder, { recursive: true })
}
