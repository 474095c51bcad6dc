import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client"
import { jsonSchema, type ToolSet, tool } from "ai"

/** Each of a tenant's MCP servers, as tools and as their names. One that is down is `null`. */
export interface TenantServers {
  readonly tools: Record<string, ToolSet | null>
  readonly names: Record<string, string[] | null>
}

async function toolsOf(client: Client, url: string): Promise<ToolSet> {
  // A tenant chooses this address, so a real service must keep the request off its own network.
  await client.connect(new StreamableHTTPClientTransport(new URL(url)), { timeout: 5000 })
  const { tools } = await client.listTools(undefined, { timeout: 5000 })
  return Object.fromEntries(
    tools.map(({ name, description, inputSchema }) => [
      name,
      tool({
        description,
        inputSchema: jsonSchema<Record<string, unknown>>(inputSchema as object),
        execute: (input) => client.callTool({ name, arguments: input }),
      }),
    ]),
  )
}

/** Keeps the servers connected while `use` runs. */
export async function withServers<Result>(
  urls: Record<string, string>,
  use: (servers: TenantServers) => Promise<Result>,
): Promise<Result> {
  const servers: TenantServers = { tools: {}, names: {} }
  const clients = await Promise.all(
    Object.entries(urls).map(async ([server, url]) => {
      const client = new Client({ name: "support", version: "1" })
      const tools = await toolsOf(client, url).catch(() => null)
      servers.tools[server] = tools
      servers.names[server] = tools && Object.keys(tools)
      return client
    }),
  )
  return use(servers).finally(() => Promise.allSettled(clients.map((client) => client.close())))
}
