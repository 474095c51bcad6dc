import type { ModelMessage } from "ai"
import { openSession, parseToolConfig, toolRows } from "toolcrib/hierarchy"
import { z } from "zod"
import { type Chat, continueChat, waitingIn } from "./chat.js"
import { sql } from "./database.js"
import { agents, PLANS } from "./policy.js"
import { withServers } from "./tenant-servers.js"

export class Refused extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message)
  }
}

interface Tenant {
  readonly id: string
  readonly plan: keyof typeof PLANS
  readonly level: object
  readonly servers: Record<string, string>
}

const Servers = z.record(z.string(), z.url({ protocol: /^https?$/ }))
const NewSession = z.strictObject({ contacts: z.array(z.string()) })
const Said = z.union([z.strictObject({ text: z.string() }), z.strictObject({ approve: z.array(z.string()) })])

export async function route(key: string, method: string, path: string, body: unknown): Promise<object> {
  const [tenant] = await sql<Tenant>("select * from tenants where key = $1", key)
  if (!tenant) throw new Refused(401, "unknown key")
  const [, resource, id] = path.split("/")
  const levels = [PLANS[tenant.plan], { ...tenant.level, name: "admin" }]

  return withServers(tenant.servers, async (servers) => {
    switch (`${method} ${resource}`) {
      case "PUT servers": {
        const urls = Servers.parse(body)
        // Throws for a name that no session could be opened with.
        toolRows(agents.support, {
          servers: Object.fromEntries(Object.keys(urls).map((name) => [name, null])),
        })
        await sql("update tenants set servers = $2 where id = $1", tenant.id, urls)
        return urls
      }
      case "GET tools":
        return { rows: toolRows(agents.support, { levels, servers: servers.names }) }
      case "PUT tools": {
        const level = parseToolConfig(body, agents, { servers: servers.names })
        await sql("update tenants set level = $2 where id = $1", tenant.id, level)
        return level
      }
      case "POST sessions": {
        // The tenant comes from the key, never from the request or the model.
        const context = { ...NewSession.parse(body), tenantId: tenant.id }
        const session = openSession(agents.support, { levels, servers: servers.names, context })
        const insert = "insert into sessions (tenant, session) values ($1, $2) returning id"
        const [row] = await sql<object>(insert, tenant.id, session.toJSON())
        return { ...row, tools: session.tools }
      }
      case "POST messages": {
        const [stored] = await sql<Chat>(
          "select * from sessions where id = $1 and tenant = $2",
          id,
          tenant.id,
        )
        if (!stored) throw new Refused(404, "no such session")
        // Stored before the run, so that an approval which is sent twice runs its call once.
        const chat = await append(stored, [messageOf(Said.parse(body), stored)])
        return continueChat(chat, levels, servers, append)
      }
      default:
        throw new Refused(404, "no such route")
    }
  })
}

/** A person answers all the calls that wait, and those that they do not approve are declined. */
function messageOf(said: z.infer<typeof Said>, { messages }: Chat): ModelMessage {
  const waiting = waitingIn(messages).map(({ id }) => id)
  if ("text" in said) {
    if (waiting.length > 0) throw new Refused(409, `these wait for approval: ${waiting.join(", ")}`)
    return { role: "user", content: said.text }
  }
  if (waiting.length === 0 || !said.approve.every((id) => waiting.includes(id)))
    throw new Refused(409, "no such call waits for approval")
  return {
    role: "tool",
    content: waiting.map((approvalId) => ({
      type: "tool-approval-response",
      approvalId,
      approved: said.approve.includes(approvalId),
    })),
  }
}

async function append({ id, messages }: Chat, added: readonly ModelMessage[]): Promise<Chat> {
  const update =
    "update sessions set messages = messages || $3 where id = $1 and jsonb_array_length(messages) = $2 returning *"
  const [chat] = await sql<Chat>(update, id, messages.length, added)
  if (!chat) throw new Refused(409, "another request has changed the session")
  return chat
}
