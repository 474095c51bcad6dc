// Each framework as a service uses it: every request builds its agent anew, and only stored text outlives one.

import "./clean-environment.js"
import { deserialize, serialize } from "node:v8"
import { Command, MemorySaver } from "@langchain/langgraph"
import * as openaiAgents from "@openai/agents"
import * as ai from "ai"
import * as langchain from "langchain"
import { aiSdkTools, guardCallbacks } from "toolcrib/ai-sdk"
import { langchainMiddleware } from "toolcrib/langchain"
import { openaiAgentsTools, restoreRun, toolErrorFormatter } from "toolcrib/openai-agents"
import { aiSdkProvider, langchainModel, mapValues, openaiRunner } from "./hosts.js"

// A tool is { schema, run, asks? }, where `asks` is the application's own approval. `paused` is { stored, answers }.
const converted = ({ tools, servers = {}, ...options }, make) => ({
  ...options,
  tools: make(tools),
  servers: mapValues(servers, (own) => own && make(own)),
})

const aiSdk = (generate) => async (provider, guard, options, paused) => {
  const make = (all) =>
    mapValues(all, ({ schema, run, asks }) =>
      ai.tool({ inputSchema: schema, execute: run, needsApproval: asks }),
    )
  const tools = aiSdkTools(guard, converted(options, make))
  const messages = paused ? JSON.parse(paused.stored) : [{ role: "user", content: "go" }]
  const requestsIn = (all) =>
    all
      .findLast(({ role }) => role === "assistant")
      .content.filter(({ type }) => type === "tool-approval-request")
  if (paused) {
    const content = requestsIn(messages).map(({ approvalId }, at) => ({
      type: "tool-approval-response",
      approvalId,
      approved: paused.answers[at],
    }))
    messages.push({ role: "tool", content })
  }
  const model = aiSdkProvider(provider).chat("scripted")
  const result = await generate(
    { model, tools, ...guardCallbacks(tools), stopWhen: ai.stepCountIs(9) },
    messages,
  )
  messages.push(...((await result.responseMessages) ?? (await result.response).messages))
  return { waiting: requestsIn(messages).length, stored: JSON.stringify(messages) }
}

/** Each runs until the model stops or a person must answer, and gives how many calls wait and what to store. */
export const RESUMABLE = {
  "AI SDK streamText": aiSdk((settings, messages) => ai.streamText({ ...settings, messages })),
  "AI SDK ToolLoopAgent": aiSdk((settings, messages) =>
    new ai.ToolLoopAgent(settings).generate({ messages }),
  ),
  "OpenAI Agents": async (provider, guard, options, paused) => {
    const make = (all) =>
      Object.entries(all).map(([name, { schema, run, asks }]) =>
        openaiAgents.tool({ name, description: name, parameters: schema, execute: run, needsApproval: asks }),
      )
    const agent = new openaiAgents.Agent({
      name: "agent",
      tools: openaiAgentsTools(guard, converted(options, make)),
    })
    const state = paused && (await restoreRun(agent, paused.stored))
    for (const [at, item] of state?.getInterruptions().entries() ?? [])
      paused.answers[at] ? state.approve(item) : state.reject(item, { message: "Not this one." })
    const settings = { toolErrorFormatter, toolExecution: { preApprovalInputGuardrails: true } }
    const result = await openaiRunner(provider, settings).run(agent, state ?? "go")
    return { waiting: result.interruptions.length, stored: result.state.toString() }
  },
  LangChain: async (provider, guard, options, paused) => {
    const make = (all) =>
      Object.entries(all).map(([name, { schema, run }]) =>
        langchain.tool(run, { name, description: name, schema }),
      )
    const interruptOn = mapValues(options.tools, ({ asks }) => Boolean(asks))
    const own = Object.values(interruptOn).includes(true)
      ? [langchain.humanInTheLoopMiddleware({ interruptOn })]
      : []
    const checkpointer = Object.assign(new MemorySaver(), paused && deserialize(paused.stored))
    const middleware = [...own, langchainMiddleware(guard, converted(options, make))]
    const agent = langchain.createAgent({ model: langchainModel(provider), middleware, checkpointer })
    const decisions = paused?.answers.map((yes) => ({ type: yes ? "approve" : "reject" }))
    const input = paused ? new Command({ resume: { decisions } }) : { messages: "go" }
    const result = await agent.invoke(input, { configurable: { thread_id: "1" }, recursionLimit: 50 })
    const { storage, writes } = checkpointer
    return {
      waiting: result.__interrupt__?.[0].value.actionRequests.length ?? 0,
      stored: serialize({ storage, writes }),
    }
  },
}
