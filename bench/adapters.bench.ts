// A run of two steps and one call in each framework: given all tools through the adapter, against given only the
// granted ones and no adapter. The model answers in the same process, so the framework's own work is the whole cost.

import assert from "node:assert/strict"
import { createOpenAI } from "@ai-sdk/openai"
import { ChatOpenAI } from "@langchain/openai"
import * as openaiAgents from "@openai/agents"
import * as ai from "ai"
import * as langchain from "langchain"
import OpenAI from "openai"
import { aiSdkTools } from "toolcrib/ai-sdk"
import { langchainMiddleware } from "toolcrib/langchain"
import { openaiAgentsTools } from "toolcrib/openai-agents"
import type { Grant } from "toolcrib/runtime"
import { duration, ratio, table, timeRuns } from "./measure.js"
import { offeredTools } from "./offered-tools.js"

for (const name of Object.keys(process.env))
  if (/^(LANGSMITH|LANGCHAIN)_/.test(name)) delete process.env[name]
openaiAgents.setTracingDisabled(true)

let shown: string[] = []
let calls = 0
const execute = (): string => String(++calls)

async function fetch(_: unknown, init?: RequestInit): Promise<Response> {
  const { tools, messages } = JSON.parse(init?.body as string)
  shown = tools.map((tool: OpenAI.ChatCompletionFunctionTool) => tool.function.name)
  const { name, parameters } = tools[0].function
  const input = JSON.stringify(Object.fromEntries(parameters.required.map((key: string) => [key, ""])))
  const answered = messages.at(-1).role === "tool"
  const tool_calls = [{ id: "call", type: "function", function: { name, arguments: input } }]
  const message = { role: "assistant", ...(answered ? { content: "done" } : { content: null, tool_calls }) }
  return Response.json({
    id: `reply_${messages.length}`,
    choices: [{ index: 0, message, finish_reason: answered ? "stop" : "tool_calls" }],
  })
}

const client = { apiKey: "unused", baseURL: "http://127.0.0.1", fetch }
type Offered = ReturnType<typeof offeredTools>["offered"]

/** Each sets up an agent, with an adapter if it gets a grant, and gives a function that runs it once. */
const FRAMEWORKS: Record<string, (offered: Offered, grant?: () => Grant) => () => Promise<unknown>> = {
  "AI SDK": (offered, grant) => {
    const given = Object.fromEntries(
      offered.map(({ name, description, schema }) => [
        name,
        ai.tool({ description, inputSchema: ai.jsonSchema(schema), execute }),
      ]),
    )
    const tools = grant ? aiSdkTools(grant, { tools: given }) : given
    const model = createOpenAI(client).chat("scripted")
    return () => ai.generateText({ model, tools, prompt: "Go.", stopWhen: ai.stepCountIs(2) })
  },
  "OpenAI Agents": (offered, grant) => {
    const given = Object.fromEntries(
      offered.map(({ schema, ...tool }) => [
        tool.name,
        openaiAgents.tool({ ...tool, parameters: { ...schema, additionalProperties: false }, execute }),
      ]),
    )
    const tools = grant ? openaiAgentsTools(grant, { tools: given }) : Object.values(given)
    const agent = new openaiAgents.Agent({
      name: "agent",
      tools,
      model: new openaiAgents.OpenAIChatCompletionsModel(new OpenAI(client), "scripted"),
    })
    const runner = new openaiAgents.Runner({ tracingDisabled: true })
    return () => runner.run(agent, "Go.")
  },
  LangChain: (offered, grant) => {
    const tools = offered.map((tool) => langchain.tool(execute, tool))
    const model = new ChatOpenAI({ model: "scripted", apiKey: client.apiKey, configuration: client })
    const agent = grant
      ? langchain.createAgent({ model, middleware: [langchainMiddleware(grant, { tools })] })
      : langchain.createAgent({ model, tools })
    return () => agent.invoke({ messages: "Go." })
  },
}

const rows: Record<string, string | number>[] = []
for (const count of [30, 1000]) {
  const { offered, agents, held, expected } = offeredTools(count)
  for (const [framework, setUp] of Object.entries(FRAMEWORKS)) {
    const jobs = {
      adapter: setUp(offered, () => agents.half),
      alone: setUp(offered.filter(({ name }) => held.has(name))),
    }
    for (const job of Object.values(jobs)) {
      calls = 0
      await job()
      assert.deepEqual({ shown, calls }, { shown: expected, calls: 1 })
    }
    // One short run is within the scheduler's noise, and the first ones are not compiled yet.
    const runs = Math.ceil(1500 / count) + 3
    const repeated = (job: () => Promise<unknown>) => async () => {
      for (let run = 0; run < runs; run++) await job()
    }
    const times = await timeRuns({ adapter: repeated(jobs.adapter), alone: repeated(jobs.alone) })
    rows.push({
      tools: count,
      framework,
      "with the adapter": duration(times.adapter / runs),
      without: duration(times.alone / runs),
      ratio: ratio(times.adapter, times.alone),
    })
  }
}
table("A run of two steps and one call, with half of the tools granted", rows)
