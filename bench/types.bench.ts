import assert from "node:assert/strict"
import { spawnSync } from "node:child_process"
import { duration, median, ratio, table } from "./measure.js"
import { limitedConfig, randomConfig, scratch } from "./policy-source.js"

/** The checker's own time and work for one file, and the number of errors in it. */
function check(text) {
  const compilerOptions = {
    strict: true,
    noEmit: true,
    skipLibCheck: true,
    module: "nodenext",
    lib: ["es2023"],
    types: [],
  }
  const folder = scratch({ "config.ts": text, "tsconfig.json": JSON.stringify({ compilerOptions }) })
  return () => {
    const { stdout } = spawnSync(
      process.execPath,
      ["node_modules/typescript/bin/tsc", "-p", folder, "--extendedDiagnostics"],
      { encoding: "utf8" },
    )
    return {
      time: Number(/Check time: +([\d.]+)s/.exec(stdout)[1]) * 1e9,
      instantiations: Number(/Instantiations: +(\d+)/.exec(stdout)[1]),
      errors: stdout.match(/error TS/g)?.length ?? 0,
    }
  }
}

const rows = [
  [1000, 100],
  [5000, 500],
].map(([toolCount, agentCount]) => {
  const { text, ids, roles } = randomConfig(toolCount, agentCount)
  const head = `import { createMongoAbility, type MongoAbility } from "@casl/ability"
type Tool = ${ids.map((id) => `"${id}"`).join(" | ")}
type Ability = MongoAbility<["call", Tool]>
`
  const caslWith = (agent) =>
    head + roles.map((role, at) => `export const agent${at} = ${agent(JSON.stringify(role))}`).join("\n")
  const texts = {
    toolcrib: text,
    CASL: caslWith((role) => `createMongoAbility<Ability>([{ action: "call", subject: ${role} }])`),
    "CASL, through a helper": `${caslWith((role) => `role(${role})`)}
function role(subject: Tool[]) { return createMongoAbility<Ability>([{ action: "call", subject }]) }`,
  }
  const runs = Object.entries(texts).map(([name, source]) => {
    const wrong = source.replace(JSON.stringify(roles[0]), JSON.stringify([...roles[0], "wrong"]))
    assert.equal(check(wrong)().errors, 1, name)
    return { name, run: check(source), times: [] }
  })
  for (let round = 0; round < 5; round++) {
    for (const { name, run, times } of runs) {
      const { time, errors } = run()
      assert.equal(errors, 0, name)
      times.push(time)
    }
  }
  const times = Object.fromEntries(runs.map(({ name, times }) => [name, median(times)]))
  return {
    tools: toolCount,
    agents: agentCount,
    ...Object.fromEntries(Object.entries(times).map(([name, time]) => [name, duration(time)])),
    "CASL / toolcrib": ratio(times.CASL, times.toolcrib),
    "helper / toolcrib": ratio(times["CASL, through a helper"], times.toolcrib),
  }
})
table("tsc check time (TypeScript 7)", rows)

const typed = limitedConfig(1000, 100, "types")
const onEveryTool = typed
  .replace("oneOf, ", "fromContext, oneOf, ")
  .replace("  agents: {", '  context: { tenantId: "string" },\n  agents: {')
  .replaceAll("limits: { ", 'limits: { "*": { tenantId: oneOf(fromContext("tenantId")) }, ')
assert.equal(check(typed.replace("count: oneOf([1, 2])", 'count: oneOf(["1"])'))().errors, 1)
table(
  "tsc check time with limits, 1,000 tools and 100 agents (TypeScript 7)",
  Object.entries({
    "names only": limitedConfig(1000, 100, "args"),
    typed,
    'typed, with "*" and a context': onEveryTool,
  }).map(([name, text]) => {
    const runs = Array.from({ length: 5 }, check(text))
    assert.equal(runs[0].errors, 0, name)
    const time = duration(median(runs.map((run) => run.time)))
    return { arguments: name, time, instantiations: runs[0].instantiations }
  }),
)
