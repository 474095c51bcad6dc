// A scripted model behind OpenAI's Responses API, for `verify` and the tests.

import { once } from "node:events"
import { createServer } from "node:http"
import type { AddressInfo } from "node:net"
import { json } from "node:stream/consumers"
import type { Setting } from "../coding/owned-settings.js"

interface Tool {
  readonly type: string
  readonly name?: string
  readonly tools?: readonly Tool[]
}

interface Item {
  readonly call_id?: string
  readonly output?: string | readonly { readonly text?: string }[]
  readonly tools?: readonly Tool[]
}

interface Request {
  readonly input: readonly Item[]
  readonly tools?: readonly Tool[]
}

export interface ScriptedModel {
  /** These point Codex at it, and at nothing else. */
  readonly settings: readonly Setting[]
  readonly requests: readonly Request[]
  /** Those of the last request, outside any namespace. */
  tools(): readonly Tool[]
  /** What each call gave, in order. */
  results(): readonly string[]
  close(): void
}

/** Codex's models call tools from a script. This one prints the value of an expression. */
export function scriptCall(expression: string): object {
  return {
    type: "custom_tool_call",
    name: "exec",
    input: `// @exec: {"yield_time_ms": 60000}\ntext(${expression})`,
  }
}

/** Waits for as long as Codex lets it. */
export function shellCall(cmd: string, more: object = {}): object {
  return scriptCall(`await tools.exec_command(${JSON.stringify({ cmd, yield_time_ms: 30_000, ...more })})`)
}

/** Serves on 127.0.0.1, and answers each request with the next of these output items. */
export async function startModel(calls: readonly object[]): Promise<ScriptedModel> {
  const requests: Request[] = []
  const run = crypto.randomUUID()
  const server = createServer(async (request, response) => {
    const body = (await json(request).catch(() => undefined)) as Request | undefined
    if (!request.url?.endsWith("/responses") || !body) return void response.writeHead(404).end()
    const [call, id] = [calls[requests.length], `${run}-${requests.push(body)}`]
    const done = { type: "message", role: "assistant", content: [{ type: "output_text", text: "Done." }] }
    const events = [
      { type: "response.output_item.done", item: call ? { ...call, call_id: id } : done },
      { type: "response.completed", response: { id } },
    ]
    response.writeHead(200, { "content-type": "text/event-stream" })
    response.end(events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join(""))
  })
  await once(server.listen(0, "127.0.0.1"), "listening")
  const base_url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`
  const items = (): readonly Item[] => requests.at(-1)?.input ?? []
  return {
    settings: [
      { path: ["model_provider"], value: "scripted" },
      { path: ["model_providers", "scripted"], value: { name: "scripted", base_url } },
      { path: ["check_for_update_on_startup"], value: false },
      { path: ["analytics", "enabled"], value: false },
      { path: ["features", "plugins"], value: false },
      // Its sandbox makes an empty .git in each folder that it may write, and leaves that if it is killed.
      { path: ["sandbox_workspace_write", "exclude_slash_tmp"], value: true },
    ],
    requests,
    tools: () =>
      [...(requests.at(-1)?.tools ?? []), ...items().flatMap(({ tools = [] }) => tools)].flatMap(
        (tool) => tool.tools ?? tool,
      ),
    results: () =>
      items().flatMap(({ call_id, output }) => {
        if (output === undefined || !call_id?.startsWith(run)) return []
        return typeof output === "string" ? output : (output.at(-1)?.text ?? "")
      }),
    close: () => server.close().closeAllConnections(),
  }
}
