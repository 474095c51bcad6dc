// Codex skips a hook that nobody has trusted, without a word. But it starts no session whose required server fails.
// This is that server. It has no tools.

import { createInterface } from "node:readline"
import { Gate } from "../coding/gate.js"
import { setupOf } from "./app-server.js"
import { environmentOf } from "./noisy-shell.js"
import { objectionTo } from "./objections.js"
import { HELD_VARIABLE, PROJECT_HOOK, START_CHECK } from "./settings.js"

async function objection(folder: string): Promise<string | undefined> {
  if (process.env[HELD_VARIABLE])
    return `${HELD_VARIABLE} turns off the hooks that enforce the policy. Unset it.`
  const gate = new Gate(folder)
  return objectionTo(
    await setupOf(process.cwd(), process.env),
    gate.grantOf(String(gate.main)),
    PROJECT_HOOK,
    environmentOf(process.ppid),
  )
}

export async function serve(folder: string): Promise<void> {
  const why = await objection(folder).catch((error: Error) => error.message)
  for await (const line of createInterface(process.stdin)) {
    const { id, method, params } = JSON.parse(line)
    const serverInfo = { name: START_CHECK, version: "1" }
    // Codex shows the text of an error in the list of tools, and not of one in the handshake.
    const answers: Record<string, object> = {
      initialize: {
        result: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo },
      },
      "tools/list":
        why === undefined
          ? { result: { tools: [] } }
          : { error: { code: -32603, message: `toolcrib: ${why}` } },
      ping: { result: {} },
    }
    const answer = answers[method] ?? { error: { code: -32601, message: "Method not found" } }
    if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...answer }))
  }
}
