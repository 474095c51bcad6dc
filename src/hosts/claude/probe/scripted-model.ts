import { once } from "node:events"
import { createServer, type ServerResponse } from "node:http"
import type { AddressInfo } from "node:net"
import { json } from "node:stream/consumers"
import type { Block, Conversation, MessagesRequest } from "./conversation.js"

export interface ScriptedModel {
  readonly url: string
  close(): void
}

/** Serves the Messages API on 127.0.0.1, with `script` in place of a model. */
export async function startScriptedModel(script: Conversation, cwd: string): Promise<ScriptedModel> {
  const server = createServer(async (request, response) => {
    const { pathname } = new URL(request.url ?? "", "http://127.0.0.1")
    const body = (await json(request).catch(() => undefined)) as MessagesRequest | undefined
    if (pathname === "/v1/messages/count_tokens") {
      response.writeHead(200, { "content-type": "application/json" }).end('{"input_tokens":1}')
    } else if (pathname === "/v1/messages" && Array.isArray(body?.messages)) {
      const firstReply = body.messages.findIndex((message) => message.role === "assistant")
      const opening = JSON.stringify(firstReply < 0 ? body.messages : body.messages.slice(0, firstReply))
      // A compacted session has lost its opening, and its prompt comes after.
      const prompts = (): string => JSON.stringify(body.messages.filter(({ role }) => role === "user"))
      stream(response, body.model, (script.find(opening) ?? script.find(prompts()))?.answer(body, cwd) ?? [])
    } else response.writeHead(404).end()
  })
  await once(server.listen(0, "127.0.0.1"), "listening")
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close: () => server.close().closeAllConnections(),
  }
}

function stream(response: ServerResponse, model: string, calls: readonly Block[]): void {
  const usage = { input_tokens: 1, output_tokens: 1 }
  const id = `msg_${crypto.randomUUID()}`
  const events = [
    { type: "message_start", message: { id, type: "message", role: "assistant", model, content: [], usage } },
    ...(calls.length > 0 ? calls : [undefined]).flatMap((call, index) => [
      {
        type: "content_block_start",
        index,
        content_block: call ? { ...call, input: {} } : { type: "text", text: "" },
      },
      {
        type: "content_block_delta",
        index,
        delta: call
          ? { type: "input_json_delta", partial_json: JSON.stringify(call.input) }
          : { type: "text_delta", text: "Done." },
      },
      { type: "content_block_stop", index },
    ]),
    { type: "message_delta", delta: { stop_reason: calls.length > 0 ? "tool_use" : "end_turn" }, usage },
    { type: "message_stop" },
  ]
  response.writeHead(200, { "content-type": "text/event-stream" })
  response.end(events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(""))
}
