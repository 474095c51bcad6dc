import { mkdirSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { startChatModel } from "../coding/chat-model.js"
import type { Probe } from "../coding/verifier.js"
import { BUILT_INS, spell } from "./tools.js"

const PROMPT = "Verify the grant."

export const probe: Probe = {
  title: "Copilot CLI",
  command: "copilot",
  builtIns: BUILT_INS,
  spell,
  async session({ home, servers, command, run }) {
    const mcpServers = Object.entries(servers).map(([name, server]) => [name, { ...server, tools: ["*"] }])
    mkdirSync(join(home, ".copilot"))
    writeFileSync(
      join(home, ".copilot/mcp-config.json"),
      JSON.stringify({ mcpServers: Object.fromEntries(mcpServers) }),
    )
    const calls = command === undefined ? [] : [{ tool: "bash", input: { command, description: "Verify" } }]
    const model = await startChatModel({ [PROMPT]: calls })
    try {
      await run(["--allow-all-tools", "-p", PROMPT], {
        COPILOT_OFFLINE: "true",
        COPILOT_AUTO_UPDATE: "false",
        COPILOT_PROVIDER_BASE_URL: model.url,
        COPILOT_MODEL: "scripted",
      })
      return model.chat(PROMPT)
    } finally {
      model.close()
    }
  },
}
