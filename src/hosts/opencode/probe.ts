import type * as Effect from "effect/Effect"
import type { Project } from "../../project/config.js"
import type { CannotRunError } from "../../project/project-error.js"
import type { Verifier } from "../../review/verify.js"
import { startChatModel } from "../coding/chat-model.js"
import { type Probe, verifierOf } from "../coding/verifier.js"
import type { Host } from "../host.js"
import { offline } from "./offline.js"
import { BUILT_INS, HOST, spell } from "./tools.js"

const PROMPT = "Verify"

const probe: Probe = {
  title: HOST,
  command: HOST,
  builtIns: BUILT_INS,
  spell,
  async session({ home, servers, command, run }) {
    const model = await startChatModel({ [PROMPT]: command ? [{ tool: "bash", input: { command } }] : [] })
    const mcp = Object.entries(servers).map(([name, server]) => [
      name,
      { type: "local", command: [server.command, ...server.args] },
    ])
    try {
      await run(["run", PROMPT], offline(home, model.url, { mcp: Object.fromEntries(mcp) }))
      return model.chat(PROMPT)
    } finally {
      model.close()
    }
  },
}

export function verifier(host: Host, project: Project): Effect.Effect<Verifier, CannotRunError> {
  return verifierOf(host, probe, project)
}
