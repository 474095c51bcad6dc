import { Intake } from "../intake.js"
import { isRequest, type Message, type Request } from "../message.js"
import type { Receiver } from "../message-stream.js"
import type { Ending } from "../server-process.js"
import type { RemoteServer } from "../upstream.js"
import { HttpSession } from "./http-session.js"
import type { Link } from "./link.js"

const MOST_TRIES = 3

/**
 * Opens a new session when the server has ended one, as the protocol demands. The new one may have other tools,
 * so a call that is still due goes back to `callAgain`.
 */
export function httpLink(server: RemoteServer, receiver: Receiver, callAgain: (call: Request) => void): Link {
  const intake = new Intake()
  /** The messages that made the session what it is, in their order. */
  const setup = new Map<string, Message>()
  const tries = new WeakMap<Message, number>()
  let end: (ending: Ending) => void
  const ended = new Promise<Ending>((resolve) => {
    end = resolve
  })
  let current = open()

  function open(): HttpSession {
    const session: HttpSession = new HttpSession(server, intake, {
      message: receiver.message,
      unreachable: (how) => end({ clean: false, how }),
      expired(message) {
        if (session === current) {
          current = open()
          current.replace(session, [...setup.values()])
          receiver.message({ jsonrpc: "2.0", method: "notifications/tools/list_changed" })
        }
        // Any other message was about the old session, or is in the setup.
        if (!isRequest(message)) return true
        const tried = (tries.get(message) ?? 0) + 1
        tries.set(message, tried)
        if (tried === MOST_TRIES) return false
        if (message.method === "tools/call") callAgain(message)
        else current.send(message)
        return true
      },
    })
    return session
  }

  function note(message: Message): void {
    const { method = "", params } = message
    if (["initialize", "notifications/initialized", "logging/setLevel"].includes(method))
      setup.set(method, message)
    else if (method === "resources/subscribe") setup.set(`resource ${JSON.stringify(params?.uri)}`, message)
    else if (method === "resources/unsubscribe") setup.delete(`resource ${JSON.stringify(params?.uri)}`)
  }

  return {
    send(message, tool) {
      note(message)
      current.send(message, tool)
    },
    source: intake,
    ended,
    close: () => current.close(),
  }
}
