// A server on the official v2 SDK, which speaks both protocol generations.

import { inputRequired, McpServer } from "@modelcontextprotocol/server"
import { z } from "zod"

const text = (value) => ({ content: [{ type: "text", text: value }] })

export function notesServer(record) {
  const server = new McpServer({ name: "notes", version: "1" })
  const region = z.string().meta({ "x-mcp-header": "Region" })
  server.registerTool("search", { inputSchema: z.object({ region }) }, (input) =>
    text(`found ${input.region}`),
  )
  server.registerTool("titles", { outputSchema: z.array(z.string()) }, () => ({
    ...text("a"),
    structuredContent: ["a"],
  }))
  server.registerTool("wipe", {}, () => {
    record("wipe")
    return text("wiped")
  })
  server.registerTool("wait", {}, ({ mcpReq }) => {
    record("waiting")
    return new Promise(() => mcpReq.signal.addEventListener("abort", () => record("cancelled")))
  })
  server.registerTool("ask", {}, ({ mcpReq }) => {
    if (mcpReq.inputResponses) return text(`hello ${mcpReq.inputResponses.who.content.name}`)
    const requestedSchema = { type: "object", properties: { name: { type: "string" } } }
    return inputRequired({
      inputRequests: { who: inputRequired.elicit({ message: "Who?", requestedSchema }) },
    })
  })
  return server
}
