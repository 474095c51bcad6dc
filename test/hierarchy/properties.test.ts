import fc from "fast-check"
import { definePolicy, mcpServer, registry, ToolcribError, toolset } from "toolcrib"
import {
  compilePolicy,
  openSession,
  parseToolConfig,
  resolveToolConfig,
  restoreSession,
} from "toolcrib/hierarchy"
import { expect, test } from "vitest"
import * as model from "../support/model.js"

const RUNS = { seed: 20270102, numRuns: 600 }
const tools = registry([
  toolset(["Agent", "Read"], { aliases: { Task: "Agent" }, retired: ["Gone"] }),
  ...Object.entries(model.SERVERS).map(([name, list]) => mcpServer(name, list, { app: model.APPS[name] })),
])

const ids = fc.subarray(model.IDS)
const dataNames = fc.array(fc.constantFrom(...Object.keys(model.MEANING)), { maxLength: 6 })
const seldom = (value) =>
  fc.option(value, { freq: 2, nil: null }).chain((each) => fc.constantFrom(each, each, undefined))
const app = fc.constantFrom("Alpha", "alpha", "Beta")
const levelOf = (list) =>
  fc.option(
    fc.record({
      enabled: seldom(list),
      disabled: seldom(list.map((all) => all.slice(0, 1))),
      only: fc.oneof({ weight: 5, arbitrary: fc.constant(null) }, list),
      includeDefaults: seldom(fc.boolean()),
      requiredApps: fc.oneof({ weight: 8, arbitrary: fc.constant(null) }, fc.array(app, { maxLength: 1 })),
    }),
  )
const levels = fc.array(levelOf(dataNames), { maxLength: 3 })
const connections = fc.array(fc.record({ app, status: fc.constantFrom("active", "active", "expired") }), {
  maxLength: 4,
})
const narrowing = fc.record({
  allowedTools: seldom(dataNames),
  disallowedTools: seldom(dataNames.map((all) => all.slice(0, 1))),
})
const policy = fc.record({
  lead: fc.record({ role: ids, mayEnable: ids, subagents: fc.constant(["child"]) }),
  child: fc.record({ role: ids, mayEnable: ids, subagents: fc.constantFrom([], ["lead"]) }),
  levels: fc.array(levelOf(ids), { maxLength: 2 }),
})

function build({ lead, child, levels }) {
  const spec = (agent) => ({ ...agent, role: tools.role(agent.role), mayEnable: tools.role(agent.mayEnable) })
  const agents = compilePolicy(
    definePolicy({ registry: tools, agents: { lead: spec(lead), child: spec(child) }, levels }),
  )
  return { agents, models: [lead, child].map((agent) => model.withLevels(model.declared(agent), levels)) }
}
const tree = (grant) => [grant, grant.subagents.child]
const asLevel = ({ allowedTools, disallowedTools }) => ({ only: allowedTools, disabled: disallowedTools })

test("role algebra agrees with lists", () => {
  fc.assert(
    fc.property(ids, ids, (a, b) => {
      const [left, right] = [tools.role(a), tools.role(b)]
      expect(left.union(right).tools).toEqual(model.IDS.filter((id) => a.includes(id) || b.includes(id)))
      expect(left.intersection(right).tools).toEqual(a.filter((id) => b.includes(id)))
      expect(left.difference(right).tools).toEqual(a.filter((id) => !b.includes(id)))
      expect(left.isSubsetOf(right)).toBe(a.every((id) => b.includes(id)))
    }),
    RUNS,
  )
})

test("levels and sessions agree with the naive model, for subagents too", () => {
  let opened = 0
  fc.assert(
    fc.property(policy, levels, connections, narrowing, (declared, levels, connections, narrowing) => {
      const { agents, models } = build(declared)
      expect(tree(agents.lead).map((grant) => grant.tools)).toEqual(models.map(model.toolsOf))
      const narrowed = models.map((each) => model.withLevels(each, [asLevel(narrowing), ...levels]))
      expect(resolveToolConfig(levels, connections, agents.lead.narrow(narrowing)).enabled).toEqual(
        model.toolsOf(narrowed[0]),
      )

      const open = () => openSession(agents.lead, { levels, connections, ...narrowing })
      if (model.lacksApp(narrowed[0], connections)) return void expect(open).toThrow("active connection")
      const expected = narrowed.map((each) => model.session(each, connections).ceiling)
      const row = JSON.stringify(open())
      for (const session of [
        open(),
        restoreSession(agents, row),
        restoreSession(agents, row, { levels, connections }),
      ]) {
        expect(tree(session).map((grant) => grant.tools)).toEqual(expected)
      }
      if (expected[0].length > 0) opened++
    }),
    RUNS,
  )
  expect(opened).toBeGreaterThan(RUNS.numRuns / 3)
})

test("no sequence of levels, narrow, store and restore adds to a ceiling or undoes a denial", () => {
  const step = fc.record({
    kind: fc.constantFrom("narrow", "open", "restore", "restore under"),
    levels,
    narrowing,
  })
  const everything = [{ enabled: model.IDS, includeDefaults: true }]
  const all = ["Alpha", "Beta"].map((app) => ({ app, status: "active" }))
  const ceilings = (grant) => tree(grant).map((each) => resolveToolConfig(everything, [], each).enabled)

  fc.assert(
    fc.property(policy, fc.array(step, { maxLength: 6 }), (declared, steps) => {
      const { agents, models } = build(declared)
      let grant = agents.lead
      expect(ceilings(grant)).toEqual(models.map(model.ceilingOf))
      for (const { kind, levels, narrowing } of steps) {
        const applied = { narrow: [asLevel(narrowing)], open: levels, restore: [], "restore under": levels }[
          kind
        ]
        const most = ceilings(grant).map((ceiling) =>
          model.ceilingOf(model.withLevels({ ceiling, levels: [] }, applied)),
        )
        if (kind === "narrow") grant = grant.narrow(narrowing)
        else if (kind === "open") grant = openSession(grant, { levels, connections: all })
        else grant = restoreSession(agents, JSON.stringify(grant), kind === "restore" ? {} : { levels })
        for (const [at, ceiling] of ceilings(grant).entries())
          expect(most[at]).toEqual(expect.arrayContaining(ceiling))
      }
    }),
    RUNS,
  )
})

test("junk as a name, a level or a stored session gives a tagged error or a grant within the ceiling", () => {
  const { agents } = build({
    lead: { role: ["a.x"], mayEnable: ["a.y"], subagents: ["child"] },
    child: { role: [], mayEnable: [] },
    levels: [],
  })
  const nearName = fc
    .tuple(
      fc.constantFrom(...Object.keys(model.MEANING), "__proto__", ""),
      fc.constantFrom("", "", "*", " ", ".", "__"),
    )
    .map((parts) => parts.join(""))
  const junk = fc.oneof(
    fc.anything({ withMap: true, withBigInt: true, withNullPrototype: true, withSparseArray: true }),
    fc.array(nearName),
    nearName,
    fc.json(),
  )
  const key = fc.constantFrom(
    "name",
    "enabled",
    "disabled",
    "only",
    "includeDefaults",
    "requiredApps",
    "tools",
    "subagents",
    "agent",
    "version",
    "levels",
    "allowedTools",
  )
  const input = fc.oneof(junk, fc.dictionary(key, junk, { maxKeys: 2 }))
  const readers = [
    (value) => agents.lead.narrow(value).tools,
    (value) => agents.lead.narrow({ allowedTools: value }).tools,
    (value) => openSession(agents.lead, value).tools,
    (value) => resolveToolConfig([value], [], agents.lead).enabled,
    (value) => resolveToolConfig([parseToolConfig(value, agents)], value, agents.lead).enabled,
    (value) => restoreSession(agents, value).tools,
    (value) => restoreSession(agents, { version: 1, agent: "lead", tools: model.IDS, ...value }).tools,
  ]
  fc.assert(
    fc.property(input, (value) => {
      for (const read of readers) {
        let result = []
        try {
          result = read(value)
        } catch (error) {
          expect(error).toBeInstanceOf(ToolcribError)
          expect(error.message).not.toBe("")
          continue
        }
        expect(["Agent", "a.x", "a.y"]).toEqual(expect.arrayContaining(result))
      }
    }),
    { ...RUNS, numRuns: 1500 },
  )
})
