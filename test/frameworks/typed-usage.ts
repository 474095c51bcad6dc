// Compiled, never run: by each supported TypeScript in types.test.ts.
import { openai } from "@ai-sdk/openai"
import type Anthropic from "@anthropic-ai/sdk"
import type { GoogleGenAI } from "@google/genai"
import * as openaiAgents from "@openai/agents"
import * as ai from "ai"
import * as langchain from "langchain"
import type OpenAI from "openai"
import { definePolicy, mcpServer, registry, toolset } from "toolcrib"
import { advertiser, grantedTo, rewrite, type Step } from "toolcrib/advertise"
import { aiSdkTools, guardCallbacks } from "toolcrib/ai-sdk"
import { compilePolicy } from "toolcrib/hierarchy"
import { langchainMiddleware } from "toolcrib/langchain"
import { openaiAgentsTools, toolErrorFormatter } from "toolcrib/openai-agents"
import { type Grant, guard } from "toolcrib/runtime"
import { z } from "zod"

type Same<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false
declare function same<A, B>(verdict: Same<A, B>): void

const tools = registry([toolset(["weather", "web_search"]), mcpServer("notes", ["search"])])
const agents = compilePolicy(definePolicy({ registry: tools, agents: { helper: { role: tools.all } } }))
const held = guard(agents.helper)
const schema = z.object({ city: z.string() })

export async function providers(chat: OpenAI, claude: Anthropic, google: GoogleGenAI): Promise<void> {
  type Run = { readonly grant: Grant; readonly user: string }
  const run: Run = { grant: agents.helper, user: "u1" }
  const apart = rewrite("weather", { description: "" })
  const firstTen: Step = (all) => all.slice(0, 10)
  const advertise = advertiser(
    agents,
    [
      grantedTo((run: Run) => run.grant),
      rewrite("notes.search", (tool, run: Run) => ({ description: `${tool.description} ${run.user}` })),
      (all) => all.slice(1),
      (all, { user }: Run) => all.filter(({ name }) => name !== "weather" || user === ""),
      apart,
      firstTen,
    ],
    { names: { find: "notes.search" }, onRemove: (_, { user }) => user },
  )
  const model = "m"
  const completion = await chat.chat.completions.create(
    advertise.openaiChat(
      {
        model,
        messages: [{ role: "user", content: "" }],
        tools: [{ type: "function", function: { name: "weather" } }],
      },
      run,
    ),
  )
  same<typeof completion.choices, OpenAI.ChatCompletion["choices"]>(true)
  const stream = await chat.responses.create(
    advertise.openaiResponses({ model, stream: true, tools: [{ type: "web_search" }] }, run),
  )
  for await (const event of stream) event.type
  const request: Anthropic.MessageCreateParamsNonStreaming = { model, max_tokens: 1, messages: [] }
  const advertised = advertise.anthropic(request, run)
  same<typeof advertised, typeof request>(true)
  await claude.messages.create(
    advertise.anthropic({ model, max_tokens: 1, messages: [{ role: "user", content: "" }] }, run),
  )
  await google.models.generateContent(
    advertise.gemini({ model, contents: "", config: { tools: [{ googleSearch: {} }] } }, run),
  )
  advertiser(agents, [grantedTo(agents.helper)]).anthropic(request)
  advertiser(agents, [grantedTo(held), grantedTo(() => held)]).anthropic(request)

  // @ts-expect-error the steps need a run
  advertise.anthropic(request)
  // @ts-expect-error no such tool
  advertiser(agents, [rewrite("notes.serch", {})])
  // @ts-expect-error no such tool
  advertiser(agents, [grantedTo(agents.helper), rewrite("notes.serch", {})])
  // @ts-expect-error no such tool
  advertiser(agents, [], { names: { find: "notes.serch" } })
}

export async function aiSdk(loaded: ai.ToolSet): Promise<void> {
  const weather = ai.tool({ inputSchema: schema, execute: () => 21 })
  const guarded = aiSdkTools(() => agents.helper, {
    tools: {
      weather,
      web_search: openai.tools.webSearch(),
      hosted: openai.tools.mcp({ serverLabel: "notes" }),
    },
    servers: { notes: { search: weather } },
    steps: [rewrite("weather", (_, grant) => ({ description: grant.name }))],
    approve: ({ tool }) => tool === "weather",
  })
  same<typeof guarded.mcp__notes__search, typeof weather>(true)
  same<keyof typeof guarded, "weather" | "web_search" | "hosted" | "mcp__notes__search">(true)
  const { staticToolResults } = await ai.generateText({
    model: "m",
    prompt: "",
    tools: guarded,
    ...guardCallbacks(guarded),
  })
  for (const result of staticToolResults) {
    if (result.toolName === "weather")
      same<[typeof result.input, typeof result.output], [{ city: string }, number]>(true)
  }
  new ai.ToolLoopAgent({ model: "m", tools: guarded, ...guardCallbacks(guarded) })
  ai.streamText({
    model: "m",
    prompt: "",
    tools: aiSdkTools(agents.helper, { tools: { weather }, servers: { notes: loaded } }),
  })

  const long = aiSdkTools(agents.helper, {
    servers: { notes: { search: weather, a_name_that_is_too_long_once_the_server_is_before_it_x: weather } },
  })
  same<keyof typeof long, `mcp__${string}`>(true)

  // @ts-expect-error no such tool
  aiSdkTools(agents.helper, { tools: { weather, wether: weather } })
  // @ts-expect-error no such tool
  aiSdkTools(agents.helper, { tools: { wether: ai.tool({ inputSchema: schema }) } })
  // @ts-expect-error no such tool
  aiSdkTools(agents.helper, { tools: { wether: {} as ai.Tool } })
  aiSdkTools(held, { tools: { weather } })
  // @ts-expect-error no such tool
  aiSdkTools(held, { tools: { wether: weather } })
  // @ts-expect-error no such server
  aiSdkTools(agents.helper, { servers: { nots: loaded } })
  // @ts-expect-error no such tool
  aiSdkTools(agents.helper, { steps: [rewrite("wether", {})] })
}

export async function agentsSdk(): Promise<void> {
  type Context = { readonly user: string }
  const weather = openaiAgents.tool<typeof schema, Context>({
    name: "weather",
    description: "",
    parameters: schema,
    execute: () => "",
  })
  const hosted = openaiAgents.hostedMcpTool({ serverLabel: "notes" })
  const servers = { notes: await openaiAgents.getAllMcpTools([]) }
  new openaiAgents.Agent<Context>({
    name: "a",
    tools: openaiAgentsTools(agents.helper, { tools: { weather, hosted }, servers }),
  })
  const own = openaiAgentsTools(agents.helper, { tools: { weather } })
  same<typeof own, (typeof weather)[]>(true)
  const listed = openaiAgentsTools(agents.helper, { tools: [weather] })
  same<typeof listed, (typeof weather)[]>(true)
  new openaiAgents.Agent<Context>({
    name: "a",
    tools: openaiAgentsTools(agents.helper, { tools: [weather, hosted] }),
  })

  // @ts-expect-error no such tool
  openaiAgentsTools(agents.helper, { tools: { weather, wether: weather } })
  openaiAgentsTools(held, { tools: { weather } })
  new openaiAgents.Runner({ toolErrorFormatter })
  // @ts-expect-error no such tool
  openaiAgentsTools(held, { tools: { wether: weather } })
  // @ts-expect-error no such server
  openaiAgentsTools(agents.helper, { servers: { nots: [] } })
}

export function langChain(loaded: langchain.DynamicStructuredTool[]): void {
  const weather = langchain.tool(() => 21, { name: "weather", schema })
  const wether = langchain.tool(() => 21, { name: "wether", schema })
  const middleware = langchainMiddleware(agents.helper, {
    tools: [weather, { type: "web_search" }],
    servers: { notes: loaded },
  })
  same<NonNullable<typeof middleware.tools>[0], typeof weather>(true)
  langchain
    .createAgent({ model: "m", middleware: [langchain.todoListMiddleware(), middleware] })
    .invoke({ messages: "" })
  langchain.createAgent({
    model: "m",
    tools: [weather],
    middleware: [langchainMiddleware(() => agents.helper)],
  })
  langchainMiddleware(agents.helper, { tools: loaded })

  // @ts-expect-error no such tool
  langchainMiddleware(agents.helper, { tools: [weather, wether] })
  langchainMiddleware(held, { tools: [weather] })
  // @ts-expect-error no such tool
  langchainMiddleware(held, { tools: [wether] })
  // @ts-expect-error no such server
  langchainMiddleware(agents.helper, { servers: { nots: loaded } })
}
