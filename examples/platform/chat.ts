import { generateText, type ModelMessage, stepCountIs } from "ai"
import { aiSdkTools, guardCallbacks } from "toolcrib/ai-sdk"
import { restoreSession } from "toolcrib/hierarchy"
import { postgresLedger } from "toolcrib/ledgers"
import { guard } from "toolcrib/runtime"
import { postgres } from "./database.js"
import { agents } from "./policy.js"
import { scriptedModel } from "./scripted-model.js"
import type { TenantServers } from "./tenant-servers.js"
import { supportTools } from "./tools.js"

export interface Chat {
  readonly id: string
  readonly tenant: string
  readonly session: unknown
  readonly messages: readonly ModelMessage[]
}

type Append = (chat: Chat, added: readonly ModelMessage[]) => Promise<Chat>

/** Runs until the model is done or a person must answer. It needs only what is stored, so any process can do it. */
export async function continueChat(chat: Chat, levels: unknown[], servers: TenantServers, append: Append) {
  const session = restoreSession(agents, chat.session, { levels, servers: servers.names })
  const guarded = guard(session, {
    ledger: postgresLedger(postgres, chat.id),
    onDecision: ({ tool, verdict, code }) => console.log(`${chat.id} ${tool} ${verdict} ${code}`),
  })
  const tools = aiSdkTools(guarded, { tools: supportTools, servers: servers.tools })
  let stored = chat
  const store = async (responses: readonly ModelMessage[]): Promise<undefined> => {
    stored = await append(stored, responses.slice(stored.messages.length - chat.messages.length))
  }
  const { text, responseMessages } = await generateText({
    model: process.env.MODEL ?? scriptedModel(),
    instructions: `You are the support agent of tenant ${chat.tenant}.`,
    messages: [...chat.messages],
    tools,
    ...guardCallbacks(tools),
    // A request to the model may fail, and the results of the calls that have run must outlive it.
    prepareStep: ({ responseMessages }) => store(responseMessages),
    stopWhen: stepCountIs(10),
  })
  await store(responseMessages)
  return { text, waiting: waitingIn(stored.messages) }
}

/** The calls that wait for a person. */
export function waitingIn(messages: readonly ModelMessage[]) {
  const parts = messages.flatMap(({ content }) => (typeof content === "string" ? [] : [...content]))
  const answered = parts.flatMap((part) => (part.type === "tool-approval-response" ? part.approvalId : []))
  const calls = parts.filter((part) => part.type === "tool-call")
  return parts.flatMap((part) => {
    if (part.type !== "tool-approval-request" || answered.includes(part.approvalId)) return []
    const call = calls.findLast(({ toolCallId }) => toolCallId === part.toolCallId)
    return { id: part.approvalId, tool: call?.toolName, input: call?.input }
  })
}
