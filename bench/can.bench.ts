import assert from "node:assert/strict"
import { createRequire } from "node:module"
import { createMongoAbility } from "@casl/ability"
import { createAccessControl } from "better-auth/plugins/access"
import { definePolicy, mcpServer, registry } from "toolcrib"
import { compilePolicy } from "toolcrib/hierarchy"
import { fromJson, idsOf, randomServers } from "./inputs.js"
import { duration, random, ratio, sample, table, timeCalls } from "./measure.js"

const require = createRequire(import.meta.url)
const casbin = require("casbin")
const cedar = require("@cedar-policy/cedar-wasm/nodejs")

const CASBIN_MODEL = `[request_definition]
r = tool
[policy_definition]
p = tool
[policy_effect]
e = some(where (p.eft == allow))
[matchers]
m = r.tool == p.tool`

const rows = []
for (const size of [30, 1000]) {
  const servers = randomServers(size)
  const ids = idsOf(servers)
  const held = sample(ids, size * 0.4)
  const asked = fromJson(Array.from({ length: 256 }, () => ids[random(size)]))

  const tools = registry(Object.entries(servers).map(([name, list]) => mcpServer(name, list)))
  const { agent } = compilePolicy(
    definePolicy({ registry: tools, agents: { agent: { role: tools.role(held) } } }),
  )
  const set = new Set(held)
  const ability = createMongoAbility([{ action: "call", subject: held }])
  const statements = (list) => Object.fromEntries(list.map((id) => [id, ["call"]]))
  const role = createAccessControl(statements(ids)).newRole(statements(held))
  const enforcer = await casbin.newEnforcer(casbin.newModelFromString(CASBIN_MODEL))
  await enforcer.addPolicies(held.map((id) => [id]))
  const resources = held.map((id) => `Tool::"${id}"`)
  cedar.preparsePolicySet("tools", {
    staticPolicies: `permit(principal, action, resource) when { resource in [${resources}] };`,
  })
  const request = {
    principal: { type: "Agent", id: "a" },
    action: { type: "Action", id: "call" },
    context: {},
    entities: [],
    preparsedPolicySetId: "tools",
  }

  const checks = {
    toolcrib: (id) => agent.can(id),
    "Set.has": (id) => set.has(id),
    CASL: (id) => ability.can("call", id),
    "better-auth": (id) => role.authorize({ [id]: ["call"] }).success,
    casbin: (id) => enforcer.enforceSync(id),
    Cedar: (id) =>
      cedar.statefulIsAuthorized({ ...request, resource: { type: "Tool", id } }).response.decision ===
      "allow",
  }
  for (const [name, check] of Object.entries(checks))
    assert.deepEqual(
      asked.map(check),
      asked.map((id) => held.includes(id)),
      name,
    )

  // Each gets a loop of its own, so that the engine optimizes it for that one check, as it would in real use.
  const loop = (name, check) =>
    new Function(
      "asked",
      "check",
      `return () => { /* ${name} ${size} */ let n = 0; for (const id of asked) if (check(id)) n++; return n }`,
    )(asked, check)
  const times = timeCalls(
    Object.fromEntries(Object.entries(checks).map(([name, check]) => [name, loop(name, check)])),
  )
  const each = Object.entries(times).map(([name, time]) => [name, duration(time / asked.length)])
  rows.push({
    tools: size,
    ...Object.fromEntries(each),
    "CASL / toolcrib": ratio(times.CASL, times.toolcrib),
  })
}
table("grant.can", rows)
