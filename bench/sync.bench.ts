// toolcrib sync beside its floor: a script that only lists the same servers' tools with the official client.

import assert from "node:assert/strict"
import { spawnSync } from "node:child_process"
import { mkdirSync, rmSync, writeFileSync } from "node:fs"
import { resolve } from "node:path"
import { duration, random, ratio, table, timeRuns } from "./measure.js"

const CLI = resolve("dist/bin/toolcrib.js")
const SERVER = resolve("test/mcp/servers/scripted.js")
const cwd = resolve(".bench/sync")
const SERVERS = ["a", "b", "c"]

const FLOOR = `import { Client } from "@modelcontextprotocol/client"
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio"
console.log((await Promise.all(${JSON.stringify(SERVERS)}.map(async (name) => {
  const client = new Client({ name: "floor", version: "1" })
  await client.connect(new StdioClientTransport({ command: process.execPath, args: [${JSON.stringify(SERVER)}] }))
  const { tools } = await client.listTools()
  await client.close()
  return name + ": " + tools.length + " tools"
}))).join("\\n"))`

const CONFIG = `import { definePolicy, registry } from "toolcrib"
${SERVERS.map((name) => `import ${name} from "./generated/servers/${name}.js"`).join("\n")}
const tools = registry([${SERVERS}])
export default definePolicy({ registry: tools, agents: { reader: { role: tools.tagged("readOnlyHint") } } })`

const write = (name: string, text: string): void => writeFileSync(resolve(cwd, name), text)

function counts(...args: readonly string[]): readonly string[] | null {
  const { status, stdout } = spawnSync(process.execPath, args, { cwd, encoding: "utf8" })
  assert.equal(status, 0)
  return stdout.match(/^\w+: \d+ tools/gm)
}

const rows: Record<string, string>[] = []
for (const size of [100, 1000]) {
  const property = (at: number): [string, object] => [
    `arg_${at}`,
    { type: "string", description: `Is ${random(1e9)}. `.repeat(6) },
  ]
  const tools = Array.from({ length: size }, (_, at) => ({
    name: `tool_${at}`,
    description: `Does ${random(1e9)}. `.repeat(12),
    inputSchema: { type: "object", properties: Object.fromEntries([0, 1, 2, 3, 4].map(property)) },
    annotations: { readOnlyHint: at % 2 === 0 },
  }))
  const changeOne = (): void => {
    const changed = tools.with(0, { ...(tools[0] as (typeof tools)[0]), description: String(random(1e9)) })
    write("script.json", JSON.stringify({ tools: changed, quiet: true }))
  }
  rmSync(cwd, { recursive: true, force: true })
  mkdirSync(cwd, { recursive: true })
  const entry = { command: process.execPath, args: [SERVER] }
  write(".mcp.json", JSON.stringify({ mcpServers: Object.fromEntries(SERVERS.map((name) => [name, entry])) }))
  write("floor.js", FLOOR)
  write("toolcrib.config.ts", CONFIG)
  changeOne()
  const expected = counts("floor.js")
  const agrees = (...args: readonly string[]): void => assert.deepEqual(counts(...args), expected)
  agrees(CLI, "sync")

  const { floor, check, accept } = await timeRuns(
    {
      floor: () => agrees("floor.js"),
      check: () => agrees(CLI, "sync", "--check"),
      accept() {
        changeOne()
        agrees(CLI, "sync", "--accept")
      },
    },
    5,
  )
  rows.push({
    Servers: `${SERVERS.length} of ${size} tools`,
    "Listing alone": duration(floor),
    "sync --check": `${duration(check)} (${ratio(check, floor)})`,
    "sync --accept, a tool of each changed": `${duration(accept)} (${ratio(accept, floor)})`,
  })
}
table("toolcrib sync", rows)
