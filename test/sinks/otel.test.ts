import { AsyncLocalStorage } from "node:async_hooks"
import { context, ROOT_CONTEXT, SpanKind, SpanStatusCode, trace } from "@opentelemetry/api"
import { BasicTracerProvider, InMemorySpanExporter, SimpleSpanProcessor } from "@opentelemetry/sdk-trace-base"
import { definePolicy, registry, toolset } from "toolcrib"
import { compilePolicy } from "toolcrib/hierarchy"
import { fileLedger } from "toolcrib/ledgers"
import { guard } from "toolcrib/runtime"
import { otelSink } from "toolcrib/sinks"
import { expect, onTestFinished, test } from "vitest"
import { temporaryFolder } from "../support/project.js"
import { ALLOWED, OBSERVED, REFUSED } from "./events.js"

/** Registers the SDK, and gives a function for the spans that it has exported. */
function startSdk() {
  const exporter = new InMemorySpanExporter()
  const provider = new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] })
  const storage = new AsyncLocalStorage()
  trace.setGlobalTracerProvider(provider)
  context.setGlobalContextManager({
    active: () => storage.getStore() ?? ROOT_CONTEXT,
    with: (active, run, self, ...args) => storage.run(active, () => run.apply(self, args)),
    disable: () => storage.disable(),
  })
  onTestFinished(() => {
    trace.disable()
    context.disable()
  })
  return () => provider.forceFlush().then(() => exporter.getFinishedSpans())
}

test("a decision is an execute_tool span under the active one, even if the SDK starts after the sink", async () => {
  const sink = otelSink(trace)
  const exported = startSdk()
  trace.getTracer("app").startActiveSpan("invoke_agent support", (span) => {
    sink(ALLOWED)
    span.end()
  })
  const [span, parent] = await exported()
  expect(span).toMatchObject({
    name: "execute_tool refund",
    kind: SpanKind.INTERNAL,
    instrumentationScope: { name: "toolcrib" },
    parentSpanContext: parent.spanContext(),
  })
  expect(span.attributes).toEqual({
    "gen_ai.operation.name": "execute_tool",
    "gen_ai.tool.name": "refund",
    "gen_ai.agent.name": "support",
    "toolcrib.verdict": "allow",
    "toolcrib.code": "granted",
    "toolcrib.enforced": true,
  })
})

test.each([
  ["an allowed call", ALLOWED, SpanStatusCode.UNSET, undefined],
  ["a question", { ...ALLOWED, verdict: "confirm", code: "needs-approval" }, SpanStatusCode.UNSET, undefined],
  ["a denial that was only observed", OBSERVED, SpanStatusCode.UNSET, undefined],
  ["a refusal", REFUSED, SpanStatusCode.ERROR, "limit"],
])("only a refusal is an error: %s", async (_, event, code, type) => {
  const exported = startSdk()
  otelSink(trace)(event)
  const [{ status, attributes }] = await exported()
  expect([status, attributes["error.type"]]).toEqual([{ code }, type])
})

test("arguments, and the reason that quotes them, are recorded only on request", async () => {
  const exported = startSdk()
  otelSink(trace)(REFUSED)
  otelSink(trace, { recordArguments: true })({ ...REFUSED, input: { amount: 5000 } })
  const [plain, full] = await exported()
  expect(JSON.stringify([plain.attributes, plain.status])).not.toContain("5000")
  expect(full.attributes).toMatchObject({
    "gen_ai.tool.call.arguments": '{"amount":5000}',
    "toolcrib.reason": REFUSED.reason,
  })
})

test("without the API it says what to pass", () => {
  expect(() => otelSink()).toThrow('expected `trace` of "@opentelemetry/api"')
})

test("a guard's decisions arrive under their own parents, though they waited in turn for a ledger", async () => {
  const exported = startSdk()
  const tools = registry([toolset({ refund: { args: [] } })])
  const rules = [{ atMost: 1, of: tools.all }]
  const agents = compilePolicy(
    definePolicy({ registry: tools, agents: { support: { role: tools.all } }, rules }),
  )
  const ledger = fileLedger(`${temporaryFolder()}/ledger.json`)
  const g = guard(agents.support, { ledger, onDecision: otelSink(trace) })
  const step = async (span) => {
    await g.admit({ tool: "refund" })
    return span.spanContext().spanId
  }
  const parents = await Promise.all(
    ["a", "b"].map((name) => trace.getTracer("app").startActiveSpan(name, step)),
  )
  const seen = (await exported()).map((span) => [
    span.parentSpanContext.spanId,
    span.attributes["toolcrib.code"],
  ])
  expect(seen).toEqual([
    [parents[0], "granted"],
    [parents[1], "budget"],
  ])
})
