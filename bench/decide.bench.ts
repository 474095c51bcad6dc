import assert from "node:assert/strict"
import { commands, definePolicy, domains, oneOf, paths, registry, toolset } from "toolcrib"
import { compilePolicy } from "toolcrib/hierarchy"
import { duration, random, table, timeCalls } from "./measure.js"

const word = () =>
  random(36 ** 5)
    .toString(36)
    .padStart(5, "0")
const repeat = (count, make) => Array.from({ length: count }, make)

// Each kind of limit, an allowed value of n units, and the number of units that is just past its stated size.
const KINDS = {
  commands: [
    commands(["git log *", "head *"]),
    (n) => repeat(n, () => `git log "${word()}" | head`).join(" && "),
    2600,
  ],
  paths: [paths(["src/**"], { except: [".env"] }), (n) => `src/${repeat(n, word).join("/")}`, 700],
  domains: [domains(["*.example.com"]), (n) => `https://api.example.com/${repeat(n, word).join("/")}`, 2800],
  oneOf: [oneOf(["acme"]), (n) => repeat(n, () => "acme"), 1001],
}

KINDS["commands, wrapped"] = [
  commands(["git commit *"]),
  (n) =>
    repeat(n, () => `(timeout 9 git commit -m "$(cat <<'EOF'\n${word()}\nEOF\n)" >/dev/null)`).join(" && "),
  1000,
]
KINDS["paths, written to"] = KINDS.paths

const rows = Object.entries(KINDS).map(([kind, [limit, make, tooMany]]) => {
  // A write is also kept off the policy's own files.
  const does = { paths: { reads: "value" }, "paths, written to": { writes: "value" } }[kind] ?? {}
  const tools = registry([toolset({ tool: { does } })])
  const { agent } = compilePolicy(
    definePolicy({
      registry: tools,
      agents: { agent: { role: tools.all, limits: { tool: { value: limit } } } },
    }),
  )
  const job = (units, verdict) => {
    const input = { value: make(units) }
    assert.equal(agent.decide("tool", input).verdict, verdict)
    return () => agent.decide("tool", input)
  }
  const times = timeCalls(
    {
      "1 unit": job(1, "allow"),
      "5 units": job(5, "allow"),
      "50 units": job(50, "allow"),
      "500 units": job(500, "allow"),
      "past the limit": job(tooMany, "deny"),
    },
    5,
  )
  return {
    limit: kind,
    ...Object.fromEntries(Object.entries(times).map(([name, time]) => [name, duration(time)])),
  }
})
table("grant.decide (a unit is a pipeline, a path segment or a value)", rows)
