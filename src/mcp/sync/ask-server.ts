import {
  Client,
  type JSONRPCMessage,
  ProtocolError,
  SdkHttpError,
  type StandardSchemaV1,
  type Transport,
} from "@modelcontextprotocol/client"
import { describeFailure, hangUp, httpTransport } from "../http-transport.js"
import { readJson, writeJson } from "../json-text.js"
import { failure } from "../message.js"
import { readMessages } from "../message-stream.js"
import { type Ending, ServerProcess } from "../server-process.js"
import { listTools, type ToolList } from "../tool-list.js"
import type { LocalServer, Upstream } from "../upstream.js"

const STDERR_KEPT = 64 * 1024

/** The client's own schemas drop the fields that they do not know, which the proxy will see. */
const AS_SENT: StandardSchemaV1 = {
  "~standard": {
    version: 1,
    vendor: "toolcrib",
    validate: (value) => ({ value: readJson(writeJson(value)) }),
  },
}

/** A server's tools, or else what happened, in words that follow its name, and the end of its stderr. */
export type Answer = ToolList | { readonly tools?: undefined; readonly how: string; readonly stderr: string }

interface Connection {
  readonly transport: Transport
  stderr: string
  ending?: Ending
  close(): Promise<void>
}

/** No process of the server's outlives it. It rejects only where `ServerProcess` throws. */
export async function askServer(server: Upstream, seconds: number): Promise<Answer> {
  const deadline = AbortSignal.timeout(seconds * 1000)
  const late = new Promise<never>((_, reject) => deadline.addEventListener("abort", reject))
  late.catch(() => {})
  // Nearly every server takes the older handshake, and some hang or exit on the newer one's first request.
  const first = await attempt("legacy")
  if (!first.refused) return first.answer
  const second = await attempt("auto")
  return second.answer.tools || !second.refused ? second.answer : first.answer

  async function attempt(mode: "legacy" | "auto"): Promise<{ answer: Answer; refused?: boolean }> {
    const connection = "url" in server ? remote(server) : local(server)
    const client = clientFor(mode)
    const options = { timeout: seconds * 1000, signal: deadline }
    let connected = false
    const page = async (cursor: string | undefined): Promise<unknown> => {
      if (!client.getServerCapabilities()?.tools) return { tools: [] }
      return client
        .request({ method: "tools/list", params: cursor === undefined ? {} : { cursor } }, AS_SENT, options)
        .catch(explain)
    }
    try {
      await Promise.race([client.connect(connection.transport, options), late])
      connected = true
      return { answer: await Promise.race([listTools(page), late]) }
    } catch (error) {
      const how = deadline.aborted
        ? `did not list its tools within ${seconds} s`
        : (connection.ending?.how ?? (connected ? (error as Error).message : describeFailure(error)))
      const refused = !connected && (error instanceof ProtocolError || error instanceof SdkHttpError)
      return { answer: { how, stderr: connection.stderr }, refused }
    } finally {
      await connection.close()
    }
  }
}

function explain(error: unknown): never {
  throw new Error(describeFailure(error))
}

/** Some servers list a tool only for a client that can do what the tool needs, so this one claims it all. */
function clientFor(mode: "legacy" | "auto"): Client {
  const capabilities = { roots: {}, sampling: {}, elicitation: { form: {}, url: {} } }
  const client = new Client(
    { name: "toolcrib", version: "1" },
    { capabilities, versionNegotiation: { mode } },
  )
  client.setRequestHandler("roots/list", () => ({ roots: [] }))
  return client
}

function remote(server: Exclude<Upstream, LocalServer>): Connection {
  const transport = httpTransport(server)
  return { transport, stderr: "", close: () => hangUp(transport) }
}

/** The official stdio transport signals only the process that it started, and so leaves a server under npx running. */
function local(server: LocalServer): Connection {
  // What sync inherits from a session of Claude Code may name another project.
  const child = new ServerProcess({ ...server, env: { CLAUDE_PROJECT_DIR: server.cwd, ...server.env } })
  const transport: Transport = {
    start: async () =>
      readMessages(child.output, {
        message: (message) => transport.onmessage?.(message as JSONRPCMessage),
        junk({ id, code, why, isResponse }) {
          if (isResponse && id !== undefined)
            transport.onmessage?.(failure(id, code, `its answer was refused, as ${why}`) as JSONRPCMessage)
        },
      }),
    send: async (message) => void child.input.write(`${writeJson(message)}\n`),
    close: () => child.stop(0),
  }
  const connection: Connection = { transport, stderr: "", close: transport.close }
  child.stderr.setEncoding("utf8").on("data", (text: string) => {
    const all = connection.stderr + text
    // From the start of a line: half a secret would not be recognised as one.
    connection.stderr = all.length > STDERR_KEPT ? all.slice(-STDERR_KEPT).replace(/^.*/, "") : all
  })
  void child.ended.then((ending) => {
    connection.ending = ending
    transport.onclose?.()
  })
  return connection
}
