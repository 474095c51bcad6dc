// show, explain, diff and verify as commands, against `check`, which loads the same config, and a bare Node.

import assert from "node:assert/strict"
import { spawnSync } from "node:child_process"
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join, resolve } from "node:path"
import { duration, ratio, sample, table, timeRuns } from "./measure.js"

const CLI = resolve("dist/bin/toolcrib.js")
const PER_SERVER = 20
/** verify starts Claude once for each agent, so a few are enough to time it. */
const VERIFIED = 4

const root = mkdtempSync(join(tmpdir(), "toolcrib-bench-"))
process.on("exit", () => rmSync(root, { recursive: true, force: true }))
mkdirSync(join(root, "node_modules"))
symlinkSync(resolve("."), join(root, "node_modules/toolcrib"))
symlinkSync(resolve("node_modules/@anthropic-ai"), join(root, "node_modules/@anthropic-ai"))

function run(program: string, args: string[], expected = 0): string {
  const env = { PATH: process.env.PATH, HOME: root }
  const { status, stdout, stderr } = spawnSync(program, args, { cwd: root, env, maxBuffer: 2 ** 30 })
  assert.equal(status, expected, String(stderr))
  return String(stdout)
}

const toolcrib = (line: string, expected = 0): string =>
  run(process.execPath, ["--max-old-space-size=1024", CLI, ...line.split(" ")], expected)

function commit(): void {
  toolcrib("generate")
  run("git", ["init", "--quiet"])
  run("git", ["add", "generated"])
  run("git", ["-c", "user.name=bench", "-c", "user.email=bench@example.com", "commit", "-qm", "Grant"])
}

async function measure(agentCount: number, toolCount: number): Promise<Record<string, number>> {
  const names = Array.from({ length: PER_SERVER }, (_, at) => `tool_${at}`)
  const servers = Array.from({ length: toolCount / PER_SERVER }, (_, at) => `server${at}`)
  const [fresh, ...ids] = servers.flatMap((server) => names.map((name) => `${server}.${name}`))
  const roles = Array.from({ length: agentCount }, () => sample(ids, 25))
  const writeConfig = (): void => {
    // A tree in which every agent reaches up to four others, so agent0 gets to all.
    const agents = roles.map((role, at) => {
      const reaches = [1, 2, 3, 4].map((n) => at * 4 + n).filter((other) => other < agentCount)
      return `agent${at}: { role: tools.role(${JSON.stringify(role)}), mayEnable: tools.server("${servers[1 + (at % (servers.length - 1))]}"), reaches: ${JSON.stringify(reaches.map((other) => `agent${other}`))} }`
    })
    const sources = servers.map((server) => `mcpServer("${server}", ${JSON.stringify(names)})`)
    writeFileSync(
      join(root, "toolcrib.config.ts"),
      `import { definePolicy, mcpServer, registry } from "toolcrib"
const tools = registry([${sources}])
export default definePolicy({ registry: tools, agents: { ${agents.join(",\n")} } })`,
    )
  }

  writeConfig()
  commit()
  roles[1]?.push(fresh as string)
  writeConfig()
  toolcrib("generate")

  const { agents } = JSON.parse(toolcrib("show --format json"))
  for (const { name, tools } of agents as { name: string; tools: { tool: string; held: boolean }[] }[]) {
    const held = tools.filter((each) => each.held).map((each) => each.tool)
    assert.deepEqual(held, roles[Number(name.slice(5))]?.toSorted())
  }
  const { gains } = JSON.parse(toolcrib("diff --format json", 1))
  assert.deepEqual(gains, [
    { agent: "agent0", tool: fresh, through: ["agent1"], what: "new: held" },
    { agent: "agent1", tool: fresh, through: [], what: "new: held" },
  ])
  assert.match(toolcrib(`explain agent1 ${fresh}`), /^allow/)

  const some = Array.from({ length: VERIFIED }, (_, at) => `agent${at}`).join(" ")
  return {
    ...(await timeRuns({
      "node, doing nothing": () => run(process.execPath, ["-e", ""]),
      check: () => toolcrib("check"),
      show: () => toolcrib("show"),
      "show --format json": () => toolcrib("show --format json"),
      "show --format markdown": () => toolcrib("show --format markdown"),
      "show --format html": () => toolcrib("show --format html"),
      explain: () => toolcrib(`explain agent0 ${fresh}`),
      diff: () => toolcrib("diff", 1),
    })),
    ...(await timeRuns({ [`verify, ${VERIFIED} agents`]: () => toolcrib(`verify ${some}`) }, 3)),
  }
}

const [usual, large] = [await measure(20, 200), await measure(200, 2000)]
const cell = (times: Record<string, number>, job: string): string =>
  `${duration(times[job] as number)} (${ratio(times[job] as number, times.check as number)})`
table(
  "Review commands, start to exit (and against check)",
  Object.keys(usual).map((job) => ({
    Command: job,
    "20 agents, 200 tools": cell(usual, job),
    "200 agents, 2,000 tools": cell(large, job),
  })),
)

/** Each agent starts the next. With `own`, each has a tool of its own. The change gives the last a further tool. */
async function measureChain(size: number, own: boolean): Promise<Record<string, string>> {
  const ids = Array.from({ length: size }, (_, at) => `tool_${at}`)
  const writeConfig = (more: string[]): void => {
    const agents = ids.map((id, at) => {
      const role = [own ? `s.${id}` : "Read", ...(at + 1 < size ? [] : more)]
      return `agent${at}: { role: tools.role(${JSON.stringify(role)}), subagents: [${at + 1 < size ? `"agent${at + 1}"` : ""}] }`
    })
    writeFileSync(
      join(root, "toolcrib.config.ts"),
      `import { claudeCode, definePolicy, mcpServer, registry } from "toolcrib"
const tools = registry([claudeCode, mcpServer("s", ${JSON.stringify(ids)})])
export default definePolicy({ registry: tools, agents: { ${agents.join(",\n")} } })`,
    )
  }
  writeConfig([])
  commit()
  const jobs = ["check", "show", "show --format json", "show --format html", "diff"]
  const times = await timeRuns(Object.fromEntries(jobs.map((job) => [job, () => toolcrib(job)])), 1)
  writeConfig(["Grep"])
  assert.equal(JSON.parse(toolcrib("diff --format json", 1)).gains.length, size)
  const changed = await timeRuns({ "diff, with a change": () => toolcrib("diff", 1) }, 1)
  return {
    Chain: `${size} agents${own ? ", each with a tool of its own" : ""}`,
    ...Object.fromEntries(
      Object.entries({ ...times, ...changed }).map(([job, time]) => [job, duration(time)]),
    ),
  }
}

const chains = []
for (const own of [false, true]) {
  // The last of each is about the longest that show takes.
  for (const size of [100, 200, 400, own ? 700 : 1000]) chains.push(await measureChain(size, own))
}
table("Chains of subagents, start to exit, within 1 GB", chains)
