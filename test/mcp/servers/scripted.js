// A server that does what no SDK would. It reads script.json anew for each message, and logs each line it gets.

import { spawn } from "node:child_process"
import { appendFileSync, readFileSync } from "node:fs"
import { createInterface } from "node:readline"

const script = () => JSON.parse(readFileSync(process.argv[2] ?? "script.json", "utf8"))
const send = (message) => process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`)

appendFileSync("pids", `${process.pid}\n`)
if (script().stubborn) {
  const stay = "process.on('SIGTERM', () => {}); setInterval(() => {}, 1000)"
  appendFileSync("pids", `${spawn(process.execPath, ["-e", stay], { stdio: "ignore" }).pid}\n`)
  process.on("SIGTERM", () => {})
  setInterval(() => {}, 1000)
}

function page({ tools, pageSize = tools.length, cursor, extra }, from) {
  const start = Number(from) || 0
  const end = start + pageSize
  const nextCursor =
    { same: "again", endless: String(end + 1) }[cursor] ?? (end < tools.length ? String(end) : cursor)
  return { ...extra, tools: tools.slice(start, end), nextCursor }
}

for await (const line of createInterface({ input: process.stdin })) {
  const now = script()
  if (!now.quiet) appendFileSync("received", `${line}\n`)
  const { id, method, params } = JSON.parse(line)
  if (id === undefined || method === undefined || now.ignore?.includes(method)) continue
  const { lines = [], large, exit, silent } = params?.arguments ?? params ?? {}
  for (const text of [...lines, ...(now.before?.[method] ?? [])]) process.stdout.write(`${text}\n`)
  if (exit !== undefined) process.exit(exit)
  if (silent) continue
  if (method === "initialize") {
    const capabilities = { tools: {}, resources: {}, prompts: {}, completions: {} }
    const serverInfo = { name: "scripted", version: "1" }
    send({ id, result: { protocolVersion: params.protocolVersion, capabilities, serverInfo } })
  } else if (method === "tools/list") send({ id, result: page(now, params?.cursor) })
  else if (large) send({ result: { content: [{ type: "text", text: "x".repeat(large) }] }, id })
  else send({ id, result: { content: [{ type: "text", text: `ran ${params?.name ?? method}` }], novel: 1 } })
}
