import type { Readable, Writable } from "node:stream"
import type { Intake } from "../intake.js"
import { writeJson } from "../json-text.js"
import { LARGEST_MESSAGE, type Message } from "../message.js"
import { type Receiver, readMessages } from "../message-stream.js"
import type { Secrets } from "../secrets.js"
import { type Ending, ServerProcess } from "../server-process.js"
import type { Definition } from "../tool-list.js"
import type { LocalServer } from "../upstream.js"
import { passStderr } from "./server-log.js"

/** How long a server has to end by itself once its input is closed. */
const GRACE_MS = 500

type Source = Pick<Intake, "pause" | "resume">

/** The proxy's connection to its server. */
export interface Link {
  /** `tool` is the definition of the tool that `message` calls. */
  send(message: Message, tool?: Definition): void
  /** Where its messages come from. */
  readonly source: Source
  readonly ended: Promise<Ending>
  close(): Promise<void>
}

export function stdioLink(server: LocalServer, secrets: Secrets, client: Readable, receiver: Receiver): Link {
  const child = new ServerProcess(server)
  passStderr(child.stderr, secrets)
  readMessages(child.output, receiver)
  return {
    send: writerTo(child.input, () => [client]),
    source: child.output,
    ended: child.ended,
    close: () => child.stop(GRACE_MS),
  }
}

/**
 * Writes messages, and stops reading `sources` while `sink` is far behind. Not sooner, because the end of a
 * paused stream goes unseen.
 */
export function writerTo(sink: Writable, sources: () => readonly Source[]): (message: Message) => void {
  sink.on("drain", () => {
    for (const source of sources()) source.resume()
  })
  return (message) => {
    if (!sink.writable) return
    // Joining the two would copy a large message once more.
    sink.cork()
    sink.write(writeJson(message))
    sink.write("\n")
    sink.uncork()
    if (sink.writableLength > LARGEST_MESSAGE) for (const source of sources()) source.pause()
  }
}
