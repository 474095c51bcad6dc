import "./clean-environment.js"
import { createOpenAI } from "@ai-sdk/openai"
import Anthropic from "@anthropic-ai/sdk"
import { GoogleGenAI } from "@google/genai"
import { ChatOpenAI } from "@langchain/openai"
import * as openaiAgents from "@openai/agents"
import * as ai from "ai"
import manifest from "ai/package.json"
import * as langchain from "langchain"
import OpenAI from "openai"
import { advertiser, grantedTo } from "toolcrib/advertise"
import { aiSdkTools } from "toolcrib/ai-sdk"
import { langchainMiddleware } from "toolcrib/langchain"
import { openaiAgentsTools, toolErrorFormatter } from "toolcrib/openai-agents"
import { guard } from "toolcrib/runtime"
import { vi } from "vitest"
import { z } from "zod"
import { agents } from "../advertise/policy.js"

export const IS_AI_6 = manifest.version.startsWith("6.")

const apiKey = "dummy"
const model = "scripted"
const parameters = { type: "object", properties: { path: { type: "string" } }, required: ["path"] }
export const input = z.object({ path: z.string() })

export const aiSdkProvider = ({ baseURL }) => createOpenAI({ baseURL, apiKey })
export const langchainModel = ({ baseURL }, more = {}) =>
  new ChatOpenAI({ model, apiKey, configuration: { baseURL }, maxRetries: 0, ...more })
export const openaiRunner = ({ baseURL }, more = {}) =>
  new openaiAgents.Runner({
    model: new openaiAgents.OpenAIResponsesModel(new OpenAI({ baseURL, apiKey, maxRetries: 0 }), model),
    tracingDisabled: true,
    toolNotFoundBehavior: "return_error_to_model",
    ...more,
  })

/** A guard, and what it has been told. `seen()` has each call's tool, verdict and outcome. */
export function spiedGuard(grant, options = {}) {
  const spied = guard(grant, options)
  const [admit, settle, preview] = ["admit", "settle", "preview"].map((name) => vi.spyOn(spied, name))
  const seen = () => ({
    admitted: admit.mock.calls.map(([{ tool }], at) => `${tool} ${admit.mock.settledResults[at].value.code}`),
    settled: settle.mock.calls.map(([{ tool }, { ok }]) => `${tool} ${ok}`),
  })
  return { guard: spied, seen, preview }
}

export const mapValues = (record, change) =>
  Object.fromEntries(Object.entries(record).map(([key, value]) => [key, change(value, key)]))

/** `tools` and each of `servers` map a name to a handler. `make` turns such a record into the framework's tools. */
const converted = ({ tools = {}, servers = {}, ...options }, make, makeServer = make) => ({
  ...options,
  tools: make(tools),
  servers: mapValues(servers, (handlers) => makeServer(handlers)),
})

const aiSdk = (call) => async (provider, grant, options) => {
  const make = (handlers) =>
    mapValues(handlers, (execute, name) =>
      ai.tool({ description: `About ${name}.`, inputSchema: input, execute }),
    )
  const tools = aiSdkTools(grant, converted(options, make))
  return await call({ model: aiSdkProvider(provider).chat(model), tools, stopWhen: ai.stepCountIs(9) })
}

/** Each runs a whole conversation and gives the model's last words. */
export const ADAPTERS = {
  "AI SDK generateText": aiSdk(
    async (settings) => (await ai.generateText({ ...settings, prompt: "go" })).text,
  ),
  "AI SDK streamText": aiSdk((settings) => ai.streamText({ ...settings, prompt: "go" }).text),
  "AI SDK ToolLoopAgent": aiSdk(
    async (settings) => (await new ai.ToolLoopAgent(settings).generate({ prompt: "go" })).text,
  ),
  "OpenAI Agents": async (provider, grant, options) => {
    const make = (handlers) =>
      mapValues(handlers, (execute, name) =>
        openaiAgents.tool({ name, description: `About ${name}.`, parameters: input, execute }),
      )
    const tools = openaiAgentsTools(
      grant,
      converted(options, make, (handlers) => Object.values(make(handlers))),
    )
    const agent = new openaiAgents.Agent({ name: "agent", tools })
    return (await openaiRunner(provider, { toolErrorFormatter }).run(agent, "go")).finalOutput
  },
  LangChain: async (provider, grant, options) => {
    const make = (handlers) =>
      Object.entries(handlers).map(([name, run]) =>
        langchain.tool(run, { name, description: `About ${name}.`, schema: input }),
      )
    const middleware = [langchainMiddleware(grant, converted(options, make))]
    const agent = langchain.createAgent({ model: langchainModel(provider), middleware })
    return (await agent.invoke({ messages: "go" })).messages.at(-1).text
  },
}

/** A hand-written loop. `send` makes one request, with the results so far as the user's words. */
const loop =
  (send) =>
  async (provider, source, { tools = {}, servers = {}, steps = [], onRemove }) => {
    const grant = typeof source === "function" ? source : () => source
    const advertise = advertiser(agents, [grantedTo(grant), ...steps], { onRemove })
    const offered = [
      ...Object.entries(tools).map(([name, run]) => ({ name, run, description: `About ${name}.` })),
      ...Object.entries(servers).flatMap(([server, own]) =>
        Object.entries(own).map(([name, run]) => ({
          name: `mcp__${server}__${name}`,
          run,
          description: `About ${name}.`,
        })),
      ),
    ]
    let said = "go"
    for (;;) {
      const described = offered.map(({ name, description }) => ({ name, description }))
      const { calls, text } = await send(provider, advertise, described, said)
      if (calls.length === 0) return text
      for (const { name, args } of calls) {
        const { verdict, reason } = grant().decide(name, args)
        said += verdict === "allow" ? offered.find((tool) => tool.name === name).run(args) : reason
      }
    }
  }

const withArguments = (call) => ({ name: call.name, args: JSON.parse(call.arguments) })

export const FORMATS = {
  "OpenAI Chat": loop(async ({ baseURL }, advertise, tools, content) => {
    const request = {
      model,
      messages: [{ role: "user", content }],
      tool_choice: "auto",
      tools: tools.map((tool) => ({ type: "function", function: { ...tool, parameters } })),
    }
    const { choices } = await new OpenAI({ baseURL, apiKey }).chat.completions.create(
      advertise.openaiChat(request),
    )
    const { tool_calls = [], content: text } = choices[0].message
    return { text, calls: tool_calls.map((call) => withArguments(call.function)) }
  }),
  "OpenAI Responses": loop(async ({ baseURL }, advertise, tools, input) => {
    const request = {
      model,
      input,
      tool_choice: "auto",
      tools: tools.map((tool) => ({ type: "function", ...tool, parameters })),
    }
    const reply = await new OpenAI({ baseURL, apiKey }).responses.create(advertise.openaiResponses(request))
    return {
      text: reply.output_text,
      calls: reply.output.filter(({ type }) => type === "function_call").map(withArguments),
    }
  }),
  Anthropic: loop(async ({ baseURL }, advertise, tools, content) => {
    const request = {
      model,
      max_tokens: 9,
      messages: [{ role: "user", content }],
      tool_choice: { type: "auto" },
      tools: tools.map((tool) => ({ ...tool, input_schema: parameters })),
    }
    const reply = await new Anthropic({ baseURL, apiKey }).messages.create(advertise.anthropic(request))
    return {
      text: reply.content[0].text,
      calls: reply.content
        .filter(({ type }) => type === "tool_use")
        .map(({ name, input }) => ({ name, args: input })),
    }
  }),
  Gemini: loop(async ({ baseURL }, advertise, tools, contents) => {
    const config = {
      tools: [{ functionDeclarations: tools.map((tool) => ({ ...tool, parametersJsonSchema: parameters })) }],
      toolConfig: { functionCallingConfig: { mode: "AUTO" } },
    }
    const client = new GoogleGenAI({ apiKey, httpOptions: { baseUrl: baseURL } })
    const reply = await client.models.generateContent(advertise.gemini({ model, contents, config }))
    return { text: reply.candidates[0].content.parts[0].text, calls: reply.functionCalls ?? [] }
  }),
}
