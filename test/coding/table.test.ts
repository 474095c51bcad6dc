import { expect, test } from "vitest"
import { project } from "../support/project.js"
import { documented } from "./same-effects.js"

// The shared task checks the table's other columns on the real commands.
test.each(["claude", "gemini", "opencode", "codex", "copilot"])(
  "the docs say whether %s can be given confirm",
  async (host) => {
    const user = project({
      "toolcrib.config.ts": `import { claudeCode, definePolicy, registry } from "toolcrib"
      const tools = registry([claudeCode])
      const role = tools.role(["Write"])
      export default definePolicy({ registry: tools, hosts: ["${host}"], main: "a", agents: { a: { role, confirm: role } } })`,
    })
    const { code } = await user.toolcrib(["generate"])
    expect(code).toBe(String(documented(host).Asks).includes("`generate` fails") ? 1 : 0)
  },
)
