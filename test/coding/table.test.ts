import { expect, test } from "vitest"
import { project } from "../support/project.js"
import { documented } from "./same-effects.js"

const HOSTS = ["claude", "gemini", "opencode", "codex", "copilot"]

const generate = (host, agents) =>
  project({
    "toolcrib.config.ts": `import { claudeCode, definePolicy, registry } from "toolcrib"
    const tools = registry([claudeCode])
    const role = tools.role(["Write"])
    export default definePolicy({ registry: tools, hosts: ["${host}"], main: "a", agents: ${agents} })`,
  }).toolcrib(["generate"])

// The shared task checks "Hides", "Refuses" and "Sandboxes" on the real commands. Each host's own tests ask and start subagents there.
test.each(HOSTS)("the docs say whether %s asks", async (host) => {
  const { code, stdout } = await generate(host, "{ a: { role, confirm: role } }")
  const refuses = /needs\s+approval\s+is\s+refused/.test(stdout)
  const asks = code > 0 ? "No: `generate` fails" : refuses ? "No: it refuses the call" : true
  expect(documented(host).Asks).toBe(asks)
})

test.each(HOSTS)("the docs say whether %s starts subagents", async (host) => {
  const { code, stdout } = await generate(host, '{ a: { role, subagents: ["b"] }, b: { role } }')
  expect(code).toBe(0)
  for (const command of [host, `toolcrib run ${host}`])
    expect(documented(command)["Starts subagents"]).toBe(!/no\s+subagents/.test(stdout))
})
