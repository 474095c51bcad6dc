import { type JSONRPCMessage, SdkHttpError } from "@modelcontextprotocol/client"
import { isRecord } from "../../runtime/lists.js"
import { quote } from "../../runtime/text.js"
import { errorResponse } from "../http-errors.js"
import { describeFailure, hangUp, httpTransport } from "../http-transport.js"
import { failure, type Id, INTERNAL_ERROR, isRequest, type Message, versionOf } from "../message.js"
import type { Receiver } from "../message-stream.js"
import type { Ending } from "../server-process.js"
import type { Definition } from "../tool-list.js"
import type { RemoteServer } from "../upstream.js"
import type { Link } from "./link.js"

export async function httpLink(server: RemoteServer, receiver: Receiver): Promise<Link> {
  const transport = httpTransport(server)
  /** Requests with no answer yet. From protocol 2026-07-28 on, one is cancelled by closing its stream. */
  const open = new Map<Id, { readonly method: string; readonly stream: AbortController | undefined }>()
  let end: (ending: Ending) => void
  const ended = new Promise<Ending>((resolve) => {
    end = resolve
  })
  // Each message is a request of its own, so nothing else keeps one from overtaking the handshake.
  let handshake = Promise.resolve()

  function receive(message: Message): void {
    if (message.method === undefined) {
      const version = open.get(message.id as Id)?.method === "initialize" && message.result?.protocolVersion
      if (typeof version === "string") transport.setProtocolVersion(version)
      open.delete(message.id as Id)
    }
    receiver.message(message)
  }

  async function post(message: Message, tool: Definition | undefined): Promise<void> {
    const id = isRequest(message) ? message.id : undefined
    const fail = (how: string, error?: Message["error"]): void => {
      if (id === undefined || !open.has(id)) return
      const ours = failure(id, INTERNAL_ERROR, `Server ${quote(server.name)} ${how}.`)
      receive(error ? { ...ours, error } : ours)
    }
    const stream = id === undefined ? undefined : open.get(id)?.stream
    try {
      await transport.send(message as JSONRPCMessage, {
        requestSignal: stream?.signal,
        headers: stream && Object.fromEntries(mirrored(tool?.inputSchema, message.params?.arguments)),
        onRequestStreamEnd: () => fail("closed the stream with no answer"),
      })
    } catch (error) {
      const how = describeFailure(error)
      const http = error instanceof SdkHttpError ? error : undefined
      // A client chooses its protocol generation by the code of the error in the body.
      fail(how, errorResponse(String(http?.data.text))?.error)
      const sessionLost = http?.status === 404 && transport.sessionId !== undefined
      if (sessionLost || /ECONNREFUSED|ENOTFOUND/.test(how)) end({ clean: false, how })
    }
  }

  transport.onmessage = (message) => receive(message as Message)
  await transport.start()
  return {
    send(message, tool) {
      if (isRequest(message)) {
        const stream = versionOf(message) === undefined ? undefined : new AbortController()
        open.set(message.id, { method: message.method, stream })
      } else if (message.method === "notifications/cancelled") {
        const id = message.params?.requestId as Id
        const stream = open.get(id)?.stream
        open.delete(id)
        if (stream) return stream.abort()
      }
      const cancelled = (): boolean => isRequest(message) && !open.has(message.id)
      const posted = handshake.then(() => (cancelled() ? undefined : post(message, tool)))
      if (message.method === "initialize" || message.method === "notifications/initialized")
        handshake = posted
    },
    ended,
    close: () => hangUp(transport),
  }
}

/** The arguments that a schema marks with `x-mcp-header`. A client on stdio sends no headers for them. */
function mirrored(schema: unknown, value: unknown): [string, string][] {
  if (!isRecord(schema) || value === undefined || value === null) return []
  if (isRecord(value)) {
    const properties = isRecord(schema.properties) ? Object.entries(schema.properties) : []
    return properties.flatMap(([name, inner]) =>
      Object.hasOwn(value, name) ? mirrored(inner, value[name]) : [],
    )
  }
  const header = schema["x-mcp-header"]
  if (typeof header !== "string" || Array.isArray(value)) return []
  const text = String(value)
  const plain = /^[\t -~]+$/.test(text) && text === text.trim() && !/^=\?base64\?.*\?=$/.test(text)
  return [[`Mcp-Param-${header}`, plain ? text : `=?base64?${Buffer.from(text).toString("base64")}?=`]]
}
