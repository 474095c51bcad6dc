// `toolcrib log` on a million events, as a command, against a process that only reads and parses the same lines.

import assert from "node:assert/strict"
import { spawnSync } from "node:child_process"
import { appendFileSync, mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { dirname, join, resolve } from "node:path"
import { pathToFileURL } from "node:url"
import { createJiti } from "jiti"
import { compilePolicy } from "toolcrib/hierarchy"
import { type DecisionEvent, guard } from "toolcrib/runtime"
import { duration, random, ratio, table, timeRuns } from "./measure.js"

const CLI = resolve("dist/bin/toolcrib.js")
const EVENTS = 1_000_000
const FILES = 5000

const root = mkdtempSync(join(tmpdir(), "toolcrib-bench-"))
process.on("exit", () => rmSync(root, { recursive: true, force: true }))
mkdirSync(join(root, "node_modules"))
symlinkSync(resolve("."), join(root, "node_modules/toolcrib"))

writeFileSync(
  join(root, "toolcrib.config.ts"),
  `import { claudeCode, commands, definePolicy, domains, registry } from "toolcrib"
const tools = registry([claudeCode])
export default definePolicy({
  registry: tools,
  agents: {
    implementer: {
      role: tools.role(["Read", "Grep", "Edit", "Write", "Bash", "TodoWrite"]),
      files: { write: ["src/**", "test/**"], except: [".env*"] },
      sandbox: "external",
      limits: { Bash: { command: commands(["npm test", "git status", "git diff *", "git commit *", "npx vitest run *"]) } },
    },
    reviewer: {
      role: tools.role(["Read", "Grep", "WebFetch"]),
      files: { except: [".env*"] },
      limits: { WebFetch: { url: domains(["docs.example.com"]) } },
    },
  },
})`,
)
writeFileSync(
  join(root, "parse.mjs"),
  `import { createReadStream } from "node:fs"
let [rest, count] = ["", 0]
for await (const chunk of createReadStream(process.argv[2], "utf8")) {
  const lines = (rest + chunk).split("\\n")
  rest = lines.pop()
  for (const line of lines) count += JSON.parse(line).version
}
console.log(JSON.stringify({ events: count }))`,
)
writeFileSync(
  join(root, "peak.mjs"),
  'process.on("exit", () => console.error(process.resourceUsage().maxRSS))',
)

const files = Array.from(
  { length: FILES },
  (_, at) => `${["src", "src", "src", "test", "docs"][at % 5]}/part${at % 13}/unit${at % 19}/file${at}.ts`,
)
for (const file of files) {
  mkdirSync(dirname(join(root, file)), { recursive: true })
  writeFileSync(join(root, file), "")
}

const pick = <Item>(items: readonly Item[]): Item => items[random(items.length)] as Item
/** Some files are worked on far more than others. */
const someFile = (): string => files[random(random(FILES) + 1)] as string
const unique = (): string => random(2 ** 30).toString(36)
type Call = readonly [agent: string, tool: string, input: object]

/** Each with its share of a hundred calls. Three in a hundred have an input that no other call has. */
const MIX: readonly (readonly [number, () => Call])[] = [
  [40, () => [pick(["implementer", "reviewer"]), "Read", { file_path: join(root, someFile()) }]],
  [10, () => [pick(["implementer", "reviewer"]), "Grep", { path: join(root, dirname(someFile())) }]],
  [20, () => ["implementer", pick(["Edit", "Edit", "Write"]), { file_path: join(root, someFile()) }]],
  [
    12,
    () => ["implementer", "Bash", { command: pick(["npm test", "git status", "git diff HEAD", "git push"]) }],
  ],
  [6, () => ["implementer", "Bash", { command: `npx vitest run ${someFile()}` }]],
  [2, () => ["implementer", "Bash", { command: `git commit -m "Fix ${unique()}" && git status` }]],
  [1, () => ["reviewer", "WebFetch", { url: `https://${pick(["docs", "www"])}.example.com/${unique()}` }]],
  [8, () => ["implementer", "TodoWrite", {}]],
  [1, () => ["reviewer", pick(["Bash", "Edit"]), {}]],
]
const makers = MIX.flatMap(([share, make]) => Array.from({ length: share }, () => make))

const config = await createJiti(root).import(join(root, "toolcrib.config.ts"), { default: true })
const grants = compilePolicy(config as never)
let last: DecisionEvent
const onDecision = (event: DecisionEvent): void => {
  last = event
}
const guards = new Map(
  Object.values(grants).map((grant) => [grant.name, guard(grant, { cwd: root, onDecision })]),
)
const decided = new Map<string, DecisionEvent>()

/** The event that a real guard gives. */
async function realistic(): Promise<object> {
  const [agent, tool, input] = pick(makers)()
  const key = JSON.stringify([agent, tool, input])
  if (!decided.has(key)) {
    await guards.get(agent)?.admit({ tool, input })
    decided.set(key, last)
  }
  return decided.get(key) as object
}

const refusal = { agent: "implementer", verdict: "deny", enforced: true }
const newTool = (): object => ({
  ...refusal,
  tool: unique(),
  code: "not-granted",
  reason: unique(),
  input: {},
})
const newPath = (): object => {
  const input = { file_path: `docs/${unique()}/${unique()}.md` }
  return { ...refusal, tool: "Write", code: "files", reason: unique(), input }
}

async function writeLog(count: number, next: () => object): Promise<void> {
  writeFileSync(join(root, "log.jsonl"), "")
  for (let from = 0; from < count; from += 10_000) {
    let text = ""
    for (let at = from; at < from + 10_000; at++) {
      const time = new Date(1.8e12 + at * 2500).toISOString()
      text += `${JSON.stringify(Object.assign({ version: 1, time }, await next(), { time }))}\n`
    }
    appendFileSync(join(root, "log.jsonl"), text)
  }
}

const rows: Record<string, string | number>[] = []
for (const [log, count, next, rounds] of [
  ["realistic", EVENTS, realistic, 5],
  ["every tool name new", EVENTS, newTool, 1],
  ["every path new", EVENTS / 10, newPath, 1],
] as const) {
  await writeLog(count, next)
  let peak = 0
  const run = (...args: string[]): void => {
    // A log that needed more memory as it grew would not fit.
    const preload = ["--max-old-space-size=64", "--import", pathToFileURL(join(root, "peak.mjs")).href]
    const options = { cwd: root, env: { PATH: process.env.PATH, HOME: root }, maxBuffer: 2 ** 30 }
    const { stdout, stderr } = spawnSync(process.execPath, [...preload, ...args], options)
    assert.equal(JSON.parse(String(stdout)).events, count, String(stderr))
    peak = Math.max(peak, Number(stderr))
  }
  const times = await timeRuns(
    {
      parse: () => run("parse.mjs", "log.jsonl"),
      log: () => run(CLI, "log", "log.jsonl", "--format", "json"),
      suggest: () => run(CLI, "log", "log.jsonl", "--format", "json", "--suggest"),
    },
    rounds,
  )
  rows.push({
    Log: log,
    Events: count,
    "Read and parse": duration(times.parse),
    log: `${duration(times.log)}, ${ratio(times.log, times.parse)}`,
    "log --suggest": `${duration(times.suggest)}, ${ratio(times.suggest, times.parse)}`,
    "Peak memory": `${Math.round(peak / 1024)} MiB`,
  })
}
table(`Reading a log. The realistic one has ${decided.size} different calls on ${FILES} files.`, rows)
