import { createRequire } from "node:module"
import type Anthropic from "@anthropic-ai/sdk"
import { Client } from "@modelcontextprotocol/client"
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio"

export interface RunnableTool {
  readonly definition: Anthropic.Tool
  run(input: Record<string, unknown>): unknown
}

export function draftTools(drafts: Map<unknown, unknown>): RunnableTool[] {
  const strings = (...required: string[]): Anthropic.Tool.InputSchema => ({
    type: "object",
    properties: Object.fromEntries(required.map((name) => [name, { type: "string" }])),
    required,
  })
  return [
    {
      definition: { name: "read_draft", description: "Reads a draft.", input_schema: strings("name") },
      run: ({ name }) => drafts.get(name),
    },
    {
      definition: {
        name: "write_draft",
        description: "Writes a draft.",
        input_schema: strings("name", "text"),
      },
      run: ({ name, text }) => drafts.set(name, text) && "Written.",
    },
  ]
}

/** Starts the official memory server, which keeps its graph in `file`. */
export async function connectMemory(file: string): Promise<Client> {
  const script = createRequire(import.meta.url).resolve("@modelcontextprotocol/server-memory/dist/index.js")
  const client = new Client({ name: "modes", version: "1.0.0" })
  const env = { MEMORY_FILE_PATH: file }
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args: [script], env, stderr: "ignore" }),
  )
  return client
}

/** All of a server's tools, under their spellings. */
export async function serverTools(server: string, client: Client): Promise<RunnableTool[]> {
  const { tools } = await client.listTools()
  return tools.map(({ name, description, inputSchema }) => ({
    definition: { name: `mcp__${server}__${name}`, description, input_schema: inputSchema },
    run: async (input) => (await client.callTool({ name, arguments: input })).content,
  }))
}
