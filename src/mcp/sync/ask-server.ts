import {
  Client,
  type JSONRPCMessage,
  ProtocolError,
  SdkHttpError,
  type StandardSchemaV1,
  type Transport,
} from "@modelcontextprotocol/client"
import * as Effect from "effect/Effect"
import { CannotRunError } from "../../project/project-error.js"
import { PROJECT_VARIABLE } from "../../registry/project-variable.js"
import { quote } from "../../runtime/text.js"
import { Bearer } from "../oauth/bearer.js"
import type { Secrets } from "../secrets.js"
import { type Definition, listTools } from "../tool-list.js"
import { type LocalServer, mayUseOAuth, type Upstream } from "../transport/connection.js"
import { describeFailure, hangUp, httpTransport } from "../transport/http-transport.js"
import { readJson, writeJson } from "../transport/json-text.js"
import { failure, type Message, reasonOf } from "../transport/message.js"
import type { Receiver } from "../transport/message-stream.js"
import { startServer } from "../transport/server-process.js"

const STDERR_LINES = 10
const LONGEST_LINE = 300

/** The client's own schemas drop the fields that they do not know, which the proxy will see. */
const AS_SENT: StandardSchemaV1 = {
  "~standard": {
    version: 1,
    vendor: "toolcrib",
    validate: (value) => ({ value: readJson(writeJson(value)) }),
  },
}

/** What has been seen of a server's process. */
interface Seen {
  stderr: readonly string[]
  ending?: string
}

/** `how` follows the server's name. `refused`: the server is there, but does not take this handshake. */
type Answer =
  | { readonly tools: readonly Definition[] }
  | { readonly how: string; readonly stderr: readonly string[]; readonly refused: boolean }

/** No process of the server's outlives it. */
export const askServer = Effect.fnUntraced(function* (
  server: Upstream,
  secrets: Secrets,
  seconds: number,
): Effect.fn.Return<readonly Definition[], CannotRunError> {
  const options = { timeout: seconds * 1000, signal: AbortSignal.timeout(seconds * 1000) }
  const late = new Promise<never>((_, reject) => options.signal.addEventListener("abort", reject))
  late.catch(() => {})

  async function list(transport: Transport, mode: "legacy" | "auto", seen: Seen): Promise<Answer> {
    const client = clientFor(mode)
    let connected = false
    const page = async (cursor: string | undefined): Promise<unknown> => {
      if (!client.getServerCapabilities()?.tools) return { tools: [] }
      return client
        .request({ method: "tools/list", params: cursor === undefined ? {} : { cursor } }, AS_SENT, options)
        .catch((error) => Promise.reject(new Error(describeFailure(error))))
    }
    try {
      await Promise.race([client.connect(transport, options), late])
      connected = true
      return { tools: (await Promise.race([listTools(page), late])).tools }
    } catch (error) {
      const how = options.signal.aborted
        ? `did not list its tools within ${seconds} s`
        : (seen.ending ?? (connected ? reasonOf(error) : describeFailure(error)))
      const refused = !connected && (error instanceof ProtocolError || error instanceof SdkHttpError)
      return { how, stderr: seen.stderr, refused }
    }
  }

  const attempt = Effect.fnUntraced(
    function* (mode: "legacy" | "auto") {
      const seen: Seen = { stderr: [] }
      const transport = yield* "url" in server
        ? Effect.acquireRelease(
            Effect.sync(() =>
              httpTransport(server, mayUseOAuth(server) ? new Bearer(server, secrets) : undefined),
            ),
            (http) => Effect.promise(() => hangUp(http)),
          )
        : stdioTransport(server, seen)
      return yield* Effect.promise(() => list(transport, mode, seen))
    },
    Effect.scoped,
    Effect.mapError((error) => new CannotRunError(secrets.hide(error.message))),
  )

  // Nearly every server takes the older handshake, and some hang or exit on the newer one's first request.
  const first = yield* attempt("legacy")
  const second = "refused" in first && first.refused ? yield* attempt("auto") : first
  const answer = "refused" in second && second.refused ? first : second
  if ("tools" in answer) return answer.tools
  const head = `server ${quote(server.name)} ${secrets.hide(answer.how).replace(/\s+/g, " ")}`
  const lines = [head, ...answer.stderr.map((line) => `  | ${secrets.hide(line)}`)]
  return yield* Effect.fail(new CannotRunError(lines.map((line) => line.slice(0, LONGEST_LINE)).join("\n")))
})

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

/** The official one signals only the process that it started, and so leaves a server under npx running. */
const stdioTransport = Effect.fnUntraced(function* (server: LocalServer, seen: Seen) {
  const receiver: Receiver = {
    message: (message) => transport.onmessage?.(message as JSONRPCMessage),
    junk({ id, code, why, isResponse }) {
      if (isResponse && id !== undefined)
        receiver.message(failure(id, code, `its answer was refused, as ${why}`))
    },
  }
  const log = (lines: string): void => {
    // Node ends its report of a crash with a stack, which would push the cause out of view.
    const said = lines.split(/\r?\n/).filter((line) => !/^\s*$|^\s+at /.test(line))
    seen.stderr = [...seen.stderr, ...said].slice(-STDERR_LINES)
  }
  // What sync inherits from an agent's session may name another project.
  const env = { [PROJECT_VARIABLE]: server.cwd, ...server.env }
  const { send, ended } = yield* startServer({ ...server, env }, { receiver, log, graceMs: 0, senders: [] })
  const transport: Transport = {
    async start() {},
    send: async (message) => send(message as Message),
    // The scope ends the server.
    async close() {},
  }
  void ended.then(({ how }) => {
    seen.ending = how
    transport.onclose?.()
  })
  return transport
})
