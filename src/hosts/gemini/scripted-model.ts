// A scripted model behind the Gemini API, for `verify` and the tests.

import { once } from "node:events"
import { createServer } from "node:http"
import type { AddressInfo } from "node:net"
import { json } from "node:stream/consumers"
import type { Chat, ChatCall } from "../coding/chat-model.js"

interface Request {
  readonly contents?: readonly {
    readonly parts?: readonly { readonly functionResponse?: { response: unknown } }[]
  }[]
  readonly tools?: readonly { readonly functionDeclarations?: readonly { readonly name: string }[] }[]
}

export interface ScriptedModel {
  /** Points Gemini at it. */
  readonly env: Readonly<Record<string, string>>
  readonly requests: readonly Request[]
  chat(): Chat | undefined
  close(): void
}

/** The user's settings for a session with it, in which Gemini calls nobody else. */
export const OFFLINE = {
  security: { auth: { selectedType: "gemini-api-key" } },
  general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
  privacy: { usageStatisticsEnabled: false },
  telemetry: { enabled: false },
  model: { name: "gemini-2.5-pro", disableLoopDetection: true },
}

const resultsIn = ({ contents = [] }: Request): string[] =>
  contents.flatMap(({ parts = [] }) =>
    parts.flatMap(({ functionResponse }) =>
      functionResponse ? JSON.stringify(functionResponse.response) : [],
    ),
  )

/** Serves on 127.0.0.1. It makes one of the calls in each turn, whether its tool is shown or not. */
export async function startModel(calls: readonly ChatCall[]): Promise<ScriptedModel> {
  const requests: Request[] = []
  const server = createServer(async (request, response) => {
    const body = (await json(request).catch(() => undefined)) as Request | undefined
    if (!body || !request.url?.includes(":streamGenerateContent")) return void response.writeHead(404).end()
    requests.push(body)
    const call = calls[resultsIn(body).length]
    const parts = [call ? { functionCall: { name: call.tool, args: call.input } } : { text: "Done." }]
    const reply = { candidates: [{ content: { role: "model", parts }, finishReason: "STOP" }] }
    response.writeHead(200, { "content-type": "text/event-stream" }).end(`data: ${JSON.stringify(reply)}\n\n`)
  })
  await once(server.listen(0, "127.0.0.1"), "listening")
  const { port } = server.address() as AddressInfo
  return {
    env: {
      GOOGLE_GEMINI_BASE_URL: `http://127.0.0.1:${port}`,
      GEMINI_API_KEY: "dummy",
      GEMINI_CLI_NO_RELAUNCH: "true",
    },
    requests,
    chat() {
      const last = requests.at(-1)
      const tools = last?.tools?.flatMap(({ functionDeclarations = [] }) => functionDeclarations) ?? []
      return (
        last && {
          shown: tools.map(({ name }) => name).sort(),
          schemaBytes: tools.length > 0 ? Buffer.byteLength(JSON.stringify(tools)) : 0,
          results: resultsIn(last),
        }
      )
    },
    close: () => server.close().closeAllConnections(),
  }
}
