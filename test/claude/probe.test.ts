import { probeClaude } from "toolcrib/testing"
import { expect, test, vi } from "vitest"
import { bash } from "../support/claude.js"

test("nothing of the caller's environment reaches Claude, even when the options spread it", async () => {
  vi.stubEnv("CALLERS_SECRET", "SECRET-CANARY")
  const env = { ...process.env, ANTHROPIC_AUTH_TOKEN: "TOKEN-CANARY", CALLERS_OWN: "kept" }
  const result = await probeClaude({ allowedTools: ["Bash"], env }, { calls: [bash("env")] })
  vi.unstubAllEnvs()
  expect(result.calls[0].result).toContain("CALLERS_OWN=kept")
  expect(result.calls[0].result).not.toContain("CANARY")
})

test("a run that outlasts its time is an error, not an empty result", async () => {
  const hooks = { PreToolUse: [{ hooks: [() => new Promise(() => {})] }] }
  await expect(probeClaude({ hooks }, { calls: [bash("ls")], timeoutMs: 1500 })).rejects.toMatchObject({
    _tag: "ProbeError",
    message: expect.stringContaining("more than 1500 ms"),
  })
})

test("a file outside the probe's folder is refused", async () => {
  await expect(probeClaude({}, { files: { "../../../x": "" } })).rejects.toThrow("outside the probe's folder")
})
