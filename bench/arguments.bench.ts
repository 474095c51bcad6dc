import assert from "node:assert/strict"
import { createRequire } from "node:module"
import { createMongoAbility, subject } from "@casl/ability"
import { definePolicy, fromContext, mcpServer, oneOf, range, registry, toolset } from "toolcrib"
import { compilePolicy, openSession } from "toolcrib/hierarchy"
import { guard, memoryLedger } from "toolcrib/runtime"
import { fromJson, randomServers } from "./inputs.js"
import { duration, random, ratio, table, timeCalls } from "./measure.js"

const cedar = createRequire(import.meta.url)("@cedar-policy/cedar-wasm/nodejs")
cedar.preparsePolicySet("refunds", {
  staticPolicies: `permit(principal, action, resource == Tool::"refund")
    when { context.tenantId == "t1" && context.amount >= 0 && context.amount <= 1000 };`,
})

const rows = [30, 1000].map((size) => {
  const others = Object.entries(randomServers(size)).map(([name, list]) => mcpServer(name, list))
  const tools = registry([toolset(["refund"]), ...others])
  const limits = {
    refund: { tenantId: oneOf(fromContext("tenantId")), amount: range({ min: 0, max: 1000 }) },
  }
  const sessionUnder = (rules) => {
    const policy = {
      registry: tools,
      context: { tenantId: "string" },
      agents: { a: { role: tools.all, limits } },
      rules,
    }
    return openSession(compilePolicy(definePolicy(policy)).a, { context: { tenantId: "t1" } })
  }
  const session = sessionUnder([])
  const g = guard(sessionUnder([{ atMost: 1e15, of: tools.role(["refund"]) }]), {
    ledger: memoryLedger(),
    onDecision() {},
  })
  const ability = createMongoAbility([
    { action: "call", subject: tools.all.tools.filter((id) => id !== "refund") },
    { action: "call", subject: "refund", conditions: { tenantId: "t1", amount: { $gte: 0, $lte: 1000 } } },
  ])

  // A tenth is refused, half of that for each argument.
  const inputs = fromJson(
    Array.from({ length: 1000 }, (_, at) => ({
      tenantId: at % 20 === 0 ? `t${2 + random(99)}` : "t1",
      amount: random(1000) + (at % 20 === 10 ? 1001 : 0),
    })),
  )
  // CASL is given its subjects ready made, which spares it the time to tag each.
  const subjects = inputs.map((input) => subject("refund", { ...input }))
  const request = {
    principal: { type: "Agent", id: "a" },
    action: { type: "Action", id: "call" },
    resource: { type: "Tool", id: "refund" },
    entities: [],
    preparsedPolicySetId: "refunds",
  }
  const checks = {
    decide: (at) => session.decide("refund", inputs[at]).verdict === "allow",
    CASL: (at) => ability.can("call", subjects[at]),
    admit: (at) => g.admit({ tool: "refund", input: inputs[at] }).now.verdict === "allow",
    Cedar: (at) =>
      cedar.statefulIsAuthorized({ ...request, context: inputs[at] }).response.decision === "allow",
  }
  const jobs = Object.entries(checks).map(([name, check]) => {
    assert.equal(inputs.filter((_, at) => check(at)).length, 900, name)
    let next = 0
    return [name, () => check(next++ % 1000)]
  })
  const times = timeCalls(Object.fromEntries(jobs))
  return {
    tools: size,
    ...Object.fromEntries(Object.entries(times).map(([name, time]) => [name, duration(time)])),
    "CASL / decide": ratio(times.CASL, times.decide),
    "Cedar / admit": ratio(times.Cedar, times.admit),
  }
})
table("Two limited arguments, a tenth refused (admit also has a budget in memory and a sink)", rows)
