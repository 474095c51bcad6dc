// A scripted model behind OpenAI's chat-completions API, for `verify` and the tests.

import { once } from "node:events"
import { createServer, type ServerResponse } from "node:http"
import type { AddressInfo } from "node:net"
import { json } from "node:stream/consumers"

/** One call, by the host's name of the tool. A text is the input of a custom tool, which takes no JSON. */
export interface ChatCall {
  readonly tool: string
  readonly input: object | string
}

interface Message {
  readonly role: string
  readonly content?: unknown
}

interface Named {
  readonly name: string
}

interface ChatRequest {
  readonly model: string
  readonly stream?: boolean
  readonly messages: readonly Message[]
  readonly tools?: readonly { readonly function?: Named; readonly custom?: Named }[]
}

/** What a host sent in one conversation. */
export interface Chat {
  /** The tools of its last request. */
  readonly shown: readonly string[]
  readonly schemaBytes: number
  /** What each call gave, in order. */
  readonly results: readonly string[]
}

export interface ChatModel {
  /** Ends in /v1. */
  readonly url: string
  readonly requests: readonly ChatRequest[]
  /** `undefined` if no conversation began with this prompt. */
  chat(prompt: string): Chat | undefined
  close(): void
}

/**
 * Serves on 127.0.0.1. A conversation whose opening holds a key of `scripts` gets that key's calls, one in each turn,
 * whether their tools are shown or not. A host's request for a title holds the prompt too, so turn those off.
 */
export async function startChatModel(
  scripts: Readonly<Record<string, readonly ChatCall[]>>,
): Promise<ChatModel> {
  const requests: ChatRequest[] = []
  const server = createServer(async (request, response) => {
    const body = (await json(request).catch(() => undefined)) as ChatRequest | undefined
    if (!request.url?.endsWith("/chat/completions") || !Array.isArray(body?.messages))
      return void response.writeHead(404).end()
    requests.push(body)
    const [, calls] = Object.entries(scripts).find(([prompt]) => opensWith(body, prompt)) ?? []
    answer(response, body, calls?.[resultsIn(body).length])
  })
  await once(server.listen(0, "127.0.0.1"), "listening")
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    requests,
    chat(prompt) {
      const last = requests.filter((request) => opensWith(request, prompt)).at(-1)
      const { tools = [] } = last ?? {}
      return (
        last && {
          shown: tools.flatMap((tool) => (tool.function ?? tool.custom)?.name ?? []).sort(),
          schemaBytes: tools.length > 0 ? Buffer.byteLength(JSON.stringify(tools)) : 0,
          results: resultsIn(last),
        }
      )
    },
    close: () => server.close().closeAllConnections(),
  }
}

const textOf = ({ content }: Message): string =>
  typeof content === "string" ? content : JSON.stringify(content ?? "")

const resultsIn = ({ messages }: ChatRequest): string[] =>
  messages.filter(({ role }) => role === "tool").map(textOf)

function opensWith({ messages }: ChatRequest, prompt: string): boolean {
  const firstReply = messages.findIndex(({ role }) => role === "assistant")
  return (firstReply < 0 ? messages : messages.slice(0, firstReply)).some(
    (message) => message.role === "user" && textOf(message).includes(prompt),
  )
}

function answer(response: ServerResponse, { model, stream }: ChatRequest, call: ChatCall | undefined): void {
  const id = crypto.randomUUID()
  const made =
    typeof call?.input === "string"
      ? { type: "custom", custom: { name: call.tool, input: call.input } }
      : { type: "function", function: { name: call?.tool, arguments: JSON.stringify(call?.input) } }
  const message = call
    ? { role: "assistant", content: null, tool_calls: [{ index: 0, id: `call_${id}`, ...made }] }
    : { role: "assistant", content: "Done." }
  const finish_reason = call ? "tool_calls" : "stop"
  const usage = { prompt_tokens: 1, completion_tokens: 1, total_tokens: 2 }
  const reply = (object: string, choice: object): string =>
    JSON.stringify({ id, object, created: 0, model, usage, choices: [{ index: 0, ...choice }] })
  response.writeHead(200, { "content-type": stream ? "text/event-stream" : "application/json" })
  if (!stream) return void response.end(reply("chat.completion", { message, finish_reason }))
  const chunks = [
    { delta: message, finish_reason: null },
    { delta: {}, finish_reason },
  ].map((choice) => reply("chat.completion.chunk", choice))
  response.end([...chunks, "[DONE]"].map((data) => `data: ${data}\n\n`).join(""))
}
