// Compiled, never run: by langchain-types.test.ts.
import { tool } from "langchain"
import { langchainMiddleware } from "toolcrib/langchain"
import type { Grant } from "toolcrib/runtime"
import { z } from "zod"

declare const grant: Grant<"weather" | "news">
const schema = z.object({})
const weather = tool(() => "", { name: "weather", schema })
const news = tool(() => "", { name: "news", schema })
const wether = tool(() => "", { name: "wether", schema })
const hosted = { type: "web_search" }

const right = [weather, news, hosted]
const wrong = [weather, wether]
const mixed = [weather, wether, hosted]

langchainMiddleware(grant, { tools: right })
// @ts-expect-error no such tool
langchainMiddleware(grant, { tools: wrong })
// @ts-expect-error no such tool
langchainMiddleware(grant, { tools: mixed })
// @ts-expect-error no such tool
langchainMiddleware(grant, { tools: [news, ...wrong] })
