// An MCP server with two tools. Each call leaves a line in the file that its first argument names.
import { appendFileSync } from "node:fs"
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js"
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js"
import { z } from "zod"

const server = new McpServer({ name: "notes", version: "1.0.0" })
for (const name of ["read_note", "delete_note"]) {
  server.registerTool(
    name,
    { description: `The shown ${name}.`, inputSchema: { id: z.string() } },
    ({ id }) => {
      appendFileSync(process.argv[2], `${name} ${id}\n`)
      return { content: [{ type: "text", text: "done" }] }
    },
  )
}
await server.connect(new StdioServerTransport())
