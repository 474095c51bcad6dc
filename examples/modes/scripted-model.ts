import { createServer } from "node:http"
import type { AddressInfo } from "node:net"
import { json } from "node:stream/consumers"

const CALLS = [
  ["read_draft", { name: "release-notes" }],
  ["write_draft", { name: "release-notes", text: "Version 2 is out." }],
  ["write_draft", { name: "licence", text: "" }],
  ["mcp__memory__create_entities", { entities: [{ name: "v2", entityType: "release", observations: [] }] }],
  ["mcp__memory__delete_entities", { entityNames: ["v2"] }],
] as const

/** Stands in for the Messages API. Its model makes the same calls whatever it was shown, then stops. */
export async function scriptedModel(): Promise<{ baseURL: string; close(): void }> {
  const server = createServer(async (request, response) => {
    const { messages } = (await json(request)) as { messages: unknown[] }
    const calls = CALLS.map(([name, input], at) => ({ type: "tool_use", id: `call_${at}`, name, input }))
    const content = messages.length === 1 ? calls : [{ type: "text", text: "Done." }]
    response.setHeader("content-type", "application/json")
    response.end(JSON.stringify({ type: "message", role: "assistant", content }))
  })
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve))
  return {
    baseURL: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close: () => server.close(),
  }
}
