import { mkdirSync, writeFileSync } from "node:fs"
import { dirname, join } from "node:path"
import type { Probe } from "../coding/verifier.js"
import { BUILT_INS, HOST, SHELL, spell } from "./names.js"
import { OFFLINE, startModel } from "./scripted-model.js"
import { SETTINGS } from "./skipped-hook.js"

export const probe: Probe = {
  title: "Gemini CLI",
  command: HOST,
  builtIns: BUILT_INS,
  spell,
  async session({ home, servers, command, run }) {
    const file = join(home, SETTINGS)
    mkdirSync(dirname(file))
    writeFileSync(file, JSON.stringify({ ...OFFLINE, mcpServers: servers }))
    const model = await startModel(command ? [{ tool: SHELL, input: { command } }] : [])
    try {
      // With nobody to ask, Gemini hides the tools that would need it.
      await run(["--yolo", "-p", "Verify"], { ...model.env, GEMINI_CLI_TRUST_WORKSPACE: "true" })
      return model.chat()
    } finally {
      model.close()
    }
  },
}
