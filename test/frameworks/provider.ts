import { createServer } from "node:http"
import { json } from "node:stream/consumers"
import { onTestFinished } from "vitest"

const argumentsOf = (input) => (typeof input === "string" ? input : JSON.stringify(input))

// A turn is a list of [name, input] calls, or a function that gives one once the request has arrived. In the
// Responses format a call may also be a whole output item. After the last turn the model says "done".
const FORMATS = {
  "/chat/completions": (calls) => ({
    id: crypto.randomUUID(),
    object: "chat.completion",
    created: 1,
    model: "scripted",
    choices: [
      {
        index: 0,
        finish_reason: calls.length ? "tool_calls" : "stop",
        message: {
          role: "assistant",
          content: calls.length ? null : "done",
          tool_calls: calls.length
            ? calls.map(({ id, name, input }, index) => ({
                index,
                id,
                type: "function",
                function: { name, arguments: argumentsOf(input) },
              }))
            : undefined,
        },
      },
    ],
  }),
  "/responses": (calls) => ({
    id: `resp_${crypto.randomUUID()}`,
    object: "response",
    created_at: 1,
    model: "scripted",
    status: "completed",
    usage: { input_tokens: 1, output_tokens: 1, total_tokens: 2 },
    output: calls.length
      ? calls.map(({ id, name, input, item }) => ({
          id: `item_${id}`,
          call_id: id,
          status: "completed",
          ...(item ?? { type: "function_call", name, arguments: argumentsOf(input) }),
        }))
      : [
          {
            type: "message",
            id: "msg",
            role: "assistant",
            status: "completed",
            content: [{ type: "output_text", text: "done", annotations: [] }],
          },
        ],
  }),
  "/messages": (calls) => ({
    id: "msg",
    type: "message",
    role: "assistant",
    content: calls.length
      ? calls.map(({ id, name, input }) => ({ type: "tool_use", id, name, input }))
      : [{ type: "text", text: "done" }],
  }),
  ":generateContent": (calls) => ({
    candidates: [
      {
        content: {
          role: "model",
          parts: calls.length
            ? calls.map(({ name, input }) => ({ functionCall: { name, args: input } }))
            : [{ text: "done" }],
        },
      },
    ],
  }),
}

/** A model on 127.0.0.1 that plays `turns` in the format of whichever client calls, and keeps the requests. */
export async function scriptedProvider(turns = []) {
  const requests = []
  const server = createServer(async (request, response) => {
    const body = await json(request)
    const step = requests.push(body) - 1
    const turn = typeof turns[step] === "function" ? turns[step]() : (turns[step] ?? [])
    const calls = turn.map((call, at) => {
      const id = call[2] ?? `call_${step}_${at}`
      return Array.isArray(call) ? { id, name: call[0], input: call[1] ?? { path: "a" } } : { id, item: call }
    })
    const reply = Object.entries(FORMATS).find(([ending]) => request.url.endsWith(ending))[1](calls)
    response.setHeader("content-type", body.stream ? "text/event-stream" : "application/json")
    if (!body.stream) return response.end(JSON.stringify(reply))
    const choices = reply.choices.map(({ message, ...choice }) => ({ ...choice, delta: message }))
    response.end(`data: ${JSON.stringify({ ...reply, choices })}\n\ndata: [DONE]\n\n`)
  })
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve))
  onTestFinished(() => {
    server.closeAllConnections()
    server.close()
  })
  return {
    baseURL: `http://127.0.0.1:${server.address().port}`,
    requests,
    /** The names of the tools in each request. */
    shown: () => requests.map((request) => toolsIn(request).map(({ name, type }) => name ?? type)),
    /** Each tool of the first request, and how it is reached. */
    routes: () =>
      toolsIn(requests[0]).map(({ name, type, defer_loading, allowed_callers }) => ({
        ...(name ? { name } : { type }),
        defer_loading,
        allowed_callers,
      })),
    /** Everything but the tools of the last request, as text. */
    told: () => JSON.stringify({ ...requests.at(-1), tools: undefined }),
  }
}

export function toolsIn(request) {
  return (request.tools ?? [])
    .flatMap((tool) => tool.functionDeclarations ?? tool.function ?? tool)
    .map((tool) => ({ ...tool, schema: tool.parameters ?? tool.input_schema ?? tool.parametersJsonSchema }))
}
